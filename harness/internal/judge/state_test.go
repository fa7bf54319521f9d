package judge_test

import (
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/judge"
)

const cleanState = `
{kind: Infra, metadata: {name: web-abcde, namespace: ns, finalizers: [a, b], labels: {cluster.x-k8s.io/cluster-name: web}},
 status: {observedGeneration: 1, ready: true, domains: [{name: x}, {name: z}],
  conditions: [{type: Ready, status: "True", message: hello, lastTransitionTime: "2020-01-01T00:00:00Z"}], since: "2020-01-01T00:00:00Z"}}
---
{kind: CloudVM, metadata: {name: id-1}}
---
{kind: CloudSubnet, metadata: {name: east}}`

func TestStateTellsWhatDiffersFromACleanRun(t *testing.T) {
	view := func(edits ...string) history.View {
		var versions []history.Version
		for text := range strings.SplitSeq(strings.NewReplacer(edits...).Replace(cleanState), "---") {
			var object history.Object
			if err := yaml.Unmarshal([]byte(text), &object); err != nil {
				t.Fatal(err)
			}
			versions = append(versions, history.Version{Key: object.Key(), Object: object})
		}
		return history.NewRecord(time.Time{}, versions).Latest()
	}
	state := judge.State{Namespace: "ns", InfrastructureKind: "Infra", Described: []history.Scope{{Kind: "Infra", Namespace: "ns"}}, Cloud: []string{"CloudVM", "CloudSubnet", "CloudVPC"}}
	if state.Eval(view()).OK {
		t.Error("a claim of no facts is true")
	}
	state.Want = state.Facts(view())
	for fact := range state.Want {
		if !judge.IsFact(fact) {
			t.Errorf("%q could not be written in a file", fact)
		}
	}
	for want, edits := range map[string][]string{
		"":                                  {"abcde", "fghij", "2020", "2021", "hello", "bye", "Generation: 1", "Generation: 7, idle: false", "id-1", "id-2", "a, b", "b, a", "x}, {name: z", "z}, {name: x"},
		"CloudVM count":                     {"id-1}}", "id-1}}\n---\n{kind: CloudVM, metadata: {name: id-2}}"},
		"CloudVPC count, CloudVPC names":    {"id-1}}", "id-1}}\n---\n{kind: CloudVPC, metadata: {name: leaked}}"},
		"CloudSubnet names":                 {"east", "west"},
		"Infra web metadata.finalizers":     {"a, b", "a"},
		"Infra web status":                  {"ready: true", "ready: true, failure: stale"},
		"Infra web status.conditions":       {"conditions: [", "conditions: [{type: Stale, status: 'False'}, "},
		"Infra web status.conditions.Ready": {`"True"`, `"False"`},
	} {
		finding := state.Eval(view(edits...))
		var got []string
		for _, row := range finding.Rows {
			got = append(got, row.Subject)
		}
		if strings.Join(got, ", ") != want || finding.OK != (want == "") {
			t.Errorf("got %+v, want %q", finding, want)
		}
	}
}
