package openstack

import (
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/cloud/cloudtest"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

func TestValidateZonesOfACloud(t *testing.T) {
	kinds := []string{history.ZoneKind}
	format := cloud.Format(steps.Vocabulary, []*cloud.Plugin{Plugin})
	format.Providers = map[string]scenario.Provider{
		"cloud": {Name: "cloud", ZoneKinds: kinds, Cloud: name, CloudKinds: kinds, ZonesClusterScoped: true},
		"crd":   {Name: "crd", ZoneKinds: kinds},
	}
	for _, test := range []struct{ provider, step, problem string }{
		{"cloud", "patch: {object: {kind: CloudZone, name: a}, merge: {spec: {available: false}}}", ""},
		{"cloud", "patch: {object: {kind: CloudZone, name: b}, merge: {spec: {available: false}}}", `no earlier step creates CloudZone "b"`},
		{"cloud", "patch: {object: {kind: CloudZone, name: a}, merge: {spec: {available: 'no'}}}", "whether it is available"},
		{"cloud", "patch: {object: {kind: CloudZone, name: a}, merge: {spec: {available: true, size: 1}}}", "whether it is available"},
		{"cloud", "addZones: {names: [b], patches: {CloudZone: {available: false}}}", "whether it is available"},
		{"cloud", "addZones: {names: [a]}", "already created"},
		{"cloud", "addZones: {names: [b], labels: {site: east}}", "no labels"},
		{"cloud", "addZones: {names: [b], namespace: other}", "no namespace"},
		{"cloud", "deleteZones: {names: [a], hold: true}", "no hold"},
		{"cloud", "releaseZones: {names: [a]}", "releaseZones"},
		{"cloud", "delete: {object: {kind: CloudZone, name: a}, rejected: never}", "remove rejected"},
		// A provider's own kind of that name is like any other.
		{"crd", "patch: {object: {kind: CloudZone, name: a}, merge: {spec: {size: 1}}, rejected: never}", ""},
	} {
		text := "apiVersion: simctl/v1\nkind: Scenario\nname: test\nprovider: " + test.provider + "\nsteps:\n  - addZones: {names: [a]}\n  - " + test.step +
			"\n  - expect: {object: {kind: CloudZone, name: a}, cel: self.spec.available}"
		documents, _ := yamlfile.Parse("s.yaml", []byte(text), yamlfile.Authored)
		var s scenario.Scenario
		switch problems := append(yamlfile.Decode(documents[0], &s, format.Keys()...), format.Validate(&s)...); {
		case test.problem == "" && len(problems) == 0:
			if s.Needs.Exclusive || s.Needs.Disposable || s.Needs.Claims != nil {
				t.Errorf("%s: it cannot share an environment: %+v", test.step, s.Needs)
			}
		case test.problem == "" || len(problems) != 1 || problems[0].At.Line != 7 || !strings.Contains(problems[0].Message, test.problem):
			t.Errorf("%s: got %v, want %q", test.step, problems, test.problem)
		}
	}
}

func TestValidateOwnWords(t *testing.T) {
	for step, want := range map[string]string{
		"openstack: {}":                      "needs volumeZones",
		"openstack: {volumeZones: ['']}":     "is empty",
		"fault: {serverError: {prefix: ''}}": "prefix is empty",
	} {
		_, problems := cloudtest.Validate(t, Plugin, scenario.Provider{}, step, "expect: {calls: [{method: CreatePort}]}")
		if len(problems) != 1 || problems[0].At.Line != 6 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("%s: got %v, want %q", step, problems, want)
		}
	}
}
