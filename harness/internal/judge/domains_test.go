package judge

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/history"
)

// viewOfJSON is a world of objects in namespace n, each given as KIND NAME JSON.
func viewOfJSON(t *testing.T, objects ...string) history.View {
	t.Helper()
	var versions []history.Version
	for _, text := range objects {
		parts := strings.SplitN(text, " ", 3)
		object := history.Object{}
		if err := json.Unmarshal([]byte(parts[2]), &object); err != nil {
			t.Fatal(err)
		}
		object["kind"], object["metadata"] = parts[0], map[string]any{"name": parts[1], "namespace": "n"}
		versions = append(versions, history.Version{Key: object.Key(), At: second(0), Object: object})
	}
	return history.NewRecord(second(1), versions).Latest()
}

func TestFailureDomains(t *testing.T) {
	const (
		infra   = `Infra web {"status": {"initialization": {"provisioned": true}, "failureDomains": [{"name": "b"}, {"name": "a"}]}}`
		cluster = `Cluster web {"status": {"initialization": {"infrastructureProvisioned": true}, "failureDomains": [{"name": "a"}, {"name": "b"}]}}`
	)
	for want, objects := range map[string][]string{
		"|":                             {infra, cluster},
		"does not exist|does not exist": {},
		"not provisioned|":              {strings.Replace(infra, "true", "false", 1), cluster},
		"|missing: b; unexpected: c":    {infra, strings.Replace(cluster, `"b"`, `"c"`, 1)},
		"lists a name twice|":           {strings.Replace(infra, `[`, `[{"name": "a"}, `, 1), cluster},
		"missing: b|":                   {`Infra web {"status": {"ready": true, "failureDomains": {"a": {}}}}`, cluster},
	} {
		got := FailureDomains{Namespace: "n", Cluster: "web", InfrastructureKind: "Infra", Want: []string{"a", "b"}}.Eval(viewOfJSON(t, objects...))
		if notes := got.Rows[0].Note + "|" + got.Rows[1].Note; notes != want || got.OK != (want == "|") {
			t.Errorf("got %q (%v), want %q", notes, got.OK, want)
		}
	}
	if (FailureDomains{Namespace: "n", Cluster: "web", InfrastructureKind: "Infra"}).Eval(viewOfJSON(t, "Infra web {}", "Cluster web {}")).OK {
		t.Error("an empty list passed before provisioning")
	}
}

func TestReferences(t *testing.T) {
	c := Satisfies{
		Choice:     Choice{Scope: history.Scope{Kind: "Plane", Namespace: "n"}, From: &Choice{Scope: history.Scope{Kind: "Cluster", Namespace: "n"}}, Path: []string{"ref"}},
		Expression: &Expression{Source: "true"},
	}
	for ref, want := range map[string]bool{
		`"p"`: true, `{"name": "p", "kind": "Plane"}`: true,
		`{"name": "q"}`: false, `{"name": "p", "kind": "Other"}`: false, `{"name": "p", "namespace": "m"}`: false, `null`: false,
	} {
		if got := c.Eval(viewOfJSON(t, `Cluster good {"ref": "p"}`, `Cluster web {"ref": `+ref+`}`, "Plane p {}")); got.OK != want {
			t.Errorf("%s: got %+v", ref, got)
		}
	}
}

func TestCallsMustFirstComeInOrder(t *testing.T) {
	for calls, want := range map[string]bool{"join on": true, "x join x on": true, "on join": false, "on join on": false, "join": false, "!join on": false} {
		var events []history.Event
		for _, call := range strings.Fields(calls) {
			method, failed := strings.CutPrefix(call, "!")
			e := history.Event{At: second(0), Type: history.Call, Text: method}
			if failed {
				e.Error = "refused"
			}
			events = append(events, e)
		}
		if got := (Calls{{Method: "join"}, {Method: "on"}}).Eval(history.NewRecord(second(1), nil, events...).Latest()); got.OK != want {
			t.Errorf("%s: got %+v", calls, got)
		}
	}
}
