package vsphere_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/vmware/govmomi"

	"github.com/capi-sim/simctl/fixtures"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/cloud/cloudtest"
	"github.com/capi-sim/simctl/harness/internal/cloud/vsphere"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim/vcenter"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(t *testing.T, text []byte) yamlfile.Document {
	t.Helper()
	docs, problems := yamlfile.Parse("test.yaml", text, yamlfile.Authored)
	if problems != nil {
		t.Fatal(problems)
	}
	return docs[0]
}

func definition(t *testing.T, name string) *cloud.Definition {
	t.Helper()
	d, problems := cloud.Parse(parse(t, must(fixtures.FS.ReadFile("providers/"+name+".yaml"))), []*cloud.Plugin{vsphere.Plugin})
	if problems != nil {
		t.Fatal(problems)
	}
	return d
}

func open(t *testing.T, recorded *history.History) *cloud.Cloud {
	t.Helper()
	return cloudtest.Start(t, vsphere.Plugin, definition(t, "capv-govmomi").Driver(nil), "", recorded)
}

func TestDefinitionsAgreeWithTheDriver(t *testing.T) {
	site := open(t, &history.History{})
	variables := site.Variables.With(
		must(site.AddZone(t.Context(), "a", nil)),
		must(site.AddCluster("web", nil)),
		cloud.Variables{"NAME": "a", "SELECTOR": nil},
	)
	for _, name := range []string{"capv-supervisor", "capv-govmomi"} {
		d := definition(t, name)
		if want := fmt.Sprintf("username: %s\npassword: %s\n", vcenter.Username, vcenter.Password); d.Files["credentials.yaml"] != want {
			t.Errorf("%s gives the manager %q, want %q", name, d.Files["credentials.yaml"], want)
		}
		for _, template := range slices.Concat(d.ZoneObjects(), d.SharedZoneObjects(), d.Cluster, []scenario.Object{d.MachineTemplate}) {
			if text := string(must(json.Marshal(variables.Object(template)))); strings.Contains(text, "${") {
				t.Errorf("%s uses a variable that nothing sets: %s", name, text)
			}
		}
	}
}

func TestCallsAreRecordedWithoutSuccessfulLookups(t *testing.T) {
	var recorded history.History
	site := open(t, &recorded)
	address := &url.URL{Scheme: "https", Host: site.Settings()["GOVC_URL"], Path: "/sdk", User: url.UserPassword(vcenter.Username, vcenter.Password)}
	end := must((&vsphere.VCenterFault{Outage: true}).Inject(site, new(atomic.Int64)))
	if _, err := govmomi.NewClient(t.Context(), address, true); err == nil {
		t.Error("vCenter answered in an outage")
	}
	end()
	must(govmomi.NewClient(t.Context(), address, true))

	record, _ := recorded.Snapshot()
	var calls []string
	for _, event := range record.Events {
		calls = append(calls, event.Text+"|"+event.User+"|"+event.Error)
	}
	if want := []string{"RetrieveServiceContent||Service Unavailable", "Login|" + vcenter.Username + "|"}; !slices.Equal(calls, want) {
		t.Errorf("recorded %q, want %q", calls, want)
	}
}

func TestVCenterStepsAreValidated(t *testing.T) {
	format := cloud.Format(steps.Vocabulary, []*cloud.Plugin{vsphere.Plugin})
	format.Providers = map[string]scenario.Provider{}
	for _, name := range []string{"capv-supervisor", "capv-govmomi"} {
		format.Providers[name] = definition(t, name).Describe(nil)
	}
	for _, test := range []struct{ mode, step, want string }{
		{"govmomi", "vcenter: {detachTag: east}", ""},
		{"govmomi", "fault: {vcenter: {fail: CloneVM_Task, times: 1}}", ""},
		{"govmomi", "fault: {vcenter: {fail: Login}}", ""},
		{"govmomi", "fault: {vcenter: {fail: GET cis/tagging/tag}}", ""},
		{"govmomi", "vcenter: {detachTag: eats}", `no earlier step creates zone "eats"`},
		{"govmomi", "vcenter: {}", "exactly one of"},
		{"govmomi", "vcenter: {removePool: east, dropSessions: true}", "exactly one of"},
		{"govmomi", "vcenter: {setUser: {name: alice, password: ''}}", "a name and a password"},
		{"govmomi", "fault: {vcenter: {outage: true, latency: 1s}}", "exactly one of"},
		{"govmomi", "fault: {vcenter: {outage: true, times: 0}}", "at least 1"},
		{"govmomi", "fault: {vcenter: {fail: CloneVM}}", "CloneVM_Task"},
		{"govmomi", "addZones: {names: [b], vcenter: {datacenter: a/b}}", "not a valid datacenter"},
		{"govmomi", "addAvailabilityZones: {names: [a]}", "does not support addAvailabilityZones"},
		{"supervisor", "addAvailabilityZones: {names: [a]}", ""},
		{"supervisor", "addAvailabilityZones: {names: [a, a]}", "already created"},
		{"supervisor", "move: {}", "does not support move"},
		{"supervisor", "fault: {vcenter: {outage: true}}", "does not support"},
		{"supervisor", "addZones: {names: [b], vcenter: {untagged: true}}", "does not support"},
	} {
		text := fmt.Sprintf("{apiVersion: simctl/v1, kind: Scenario, name: s, provider: capv-%s, steps: "+
			"[{addZones: {names: [east]}}, {%s}, {expect: {calls: [{method: Login}]}}]}", test.mode, test.step)
		var s scenario.Scenario
		problems := append(yamlfile.Decode(parse(t, []byte(text)), &s, format.Keys()...), format.Validate(&s)...)
		if got := fmt.Sprint(problems); (test.want == "") != (len(problems) == 0) || !strings.Contains(got, test.want) {
			t.Errorf("%s: got %s, want %q", test.step, got, test.want)
		}
	}
}
