package harness

import (
	"reflect"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/explore"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario/catalog"
)

// A finding at a crash point is its scenario, written out again in another folder.
func TestAnyScenarioCanBeWrittenOutAgain(t *testing.T) {
	for _, query := range []catalog.Query{{Suite: "all"}, {Args: []string{"../examples/templates/scenario.yaml"}}} {
		set, err := load(query)
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range set.Scenarios() {
			steps.Anchor(s)
			again, err := explore.Reread(s, set.Format)
			if err != nil {
				t.Fatal(err)
			}
			for i := range s.Steps {
				if got, want := again.Steps[i].Action().Summary(), s.Steps[i].Action().Summary(); got != want {
					t.Errorf("%s: got %q, want %q", s.Name, got, want)
				}
			}
			if again.Needs.Kubeadm != s.Needs.Kubeadm || !reflect.DeepEqual(again.Needs.Claims, s.Needs.Claims) {
				t.Errorf("%s: got %+v, want %+v", s.Name, again.Needs, s.Needs)
			}
		}
	}
}

func TestExploreRefusesBadInputBeforeItBuilds(t *testing.T) {
	for want, o := range map[string]ExploreOptions{
		`"crashes"`:           {By: "crash", Provider: "capx"},
		"only --by crashes":   {Scenarios: []string{"zone-lifecycle"}, Runs: 1},
		"no built-in":         {By: "crashes", Scenarios: []string{"nothing"}},
		`provider "capibm"`:   {Provider: "capibm", Runs: 1},
		`provider "whatever"`: {By: "crashes", Provider: "whatever"},
	} {
		if _, err := Explore(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) || ExitCode(err) != 2 {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
