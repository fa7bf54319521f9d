package steps

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

func TestOwnTemplates(t *testing.T) {
	const cluster = "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata:\n  name: ${CLUSTER_NAME}\n  namespace: prod\n"
	dir := t.TempDir()
	for name, text := range map[string]string{
		"plain.yaml":                cluster + "spec: {a: ${CLOUDS}, b: ${PORT:=1}}\n${MORE:=#}\n",
		"windows.yaml":              "\ufeff" + strings.ReplaceAll(cluster, "\n", "\r\n"),
		"zone.yaml":                 "apiVersion: v1\nkind: Place\nmetadata: {name: '${SITE}-1'}\n",
		"broken.yaml":               cluster + "spec:\n\ta: b\n",
		"nameless.yaml":             cluster + "---\napiVersion: v1\nkind: Secret\n",
		"dollar.yaml":               cluster + "spec: ${a b}\n",
		"empty.yaml":                "# nothing\n",
		"flavor/kustomization.yaml": "resources: [../zone.yaml]\n",
		"remote/kustomization.yaml": "resources: [https://example.invalid/a.yaml]\n",
		"lost/kustomization.yaml":   "resources: [nowhere.yaml]\n",
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	format := scenario.Format{Vocabularies: []scenario.Vocabulary{Vocabulary}, Providers: map[string]scenario.Provider{"p": {Name: "p", ZoneKinds: []string{"Place"}, ZonesClusterScoped: true}}}
	for _, test := range []struct {
		steps, problem string
		alone          bool
	}{
		{steps: "applyTemplate: {file: plain.yaml, cluster: web}"},
		{steps: "generate: {file: windows.yaml, cluster: web, classes: {c: plain.yaml}}"},
		{steps: "applyTemplate: {file: flavor, variables: {SITE: east}}, deleteZones: {names: [east-1]}", alone: true},
		{steps: "applyTemplate: {file: flavor/kustomization.yaml}", alone: true},
		{steps: "applyTemplate: {file: zone.yaml, variables: {SITE: east}}, deleteZones: {names: [west-1]}", problem: "no earlier step creates zone", alone: true},
		{steps: "applyTemplate: {file: plain.yaml}", problem: "give its name as cluster"},
		{steps: "applyTemplate: {file: plain.yaml, path: a}", problem: "exactly one of"},
		{steps: "applyTemplate: {file: missing.yaml}", problem: "relative to this file"},
		{steps: "generate: {file: plain.yaml, cluster: web, classes: {c: missing.yaml}}", problem: "relative to this file"},
		{steps: "applyTemplate: {file: broken.yaml}", problem: "broken.yaml:7"},
		{steps: "applyTemplate: {file: nameless.yaml}", problem: "nameless.yaml:7"},
		{steps: "applyTemplate: {file: dollar.yaml}", problem: "cannot be substituted"},
		{steps: "applyTemplate: {file: empty.yaml}", problem: "has no objects"},
		{steps: "applyTemplate: {file: remote}", problem: "fetches nothing"},
		{steps: "applyTemplate: {file: lost}", problem: "nowhere.yaml"},
	} {
		text := "{apiVersion: simctl/v1, kind: Scenario, name: t, provider: p, steps: [{" + strings.ReplaceAll(test.steps, ", deleteZones", "}, {deleteZones") +
			"}, {expect: {object: {kind: Secret, name: s}, cel: 'true'}}]}"
		documents, problems := yamlfile.Parse(filepath.Join(dir, "s.yaml"), []byte(text), yamlfile.Authored)
		var s scenario.Scenario
		problems = append(problems, yamlfile.Decode(documents[0], &s, format.Keys()...)...)
		problems = append(problems, format.Validate(&s)...)
		if (len(problems) == 0) != (test.problem == "") || !strings.Contains(fmt.Sprint(problems.Err()), test.problem) || s.Needs.Exclusive != test.alone {
			t.Errorf("%s: got %v and %+v, want %q", test.steps, problems, s.Needs, test.problem)
		}
	}
}
