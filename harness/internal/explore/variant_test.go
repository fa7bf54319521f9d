package explore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/model"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// world pretends to be a provider. It changes the facts of a clean run as a scenario would, and reports whether the scenario's disturbance took effect.
type world func(s *scenario.Scenario, facts map[string]string) bool

func (w world) executor(t *testing.T, format scenario.Format) Executor {
	runs := 0
	return func(_ context.Context, scenarios []*scenario.Scenario, _ bool, finished func(result.Scenario)) error {
		for _, generated := range scenarios {
			s, err := Reread(generated, format)
			if err != nil {
				t.Fatal(err)
			}
			runs++
			facts := map[string]string{"CloudVM count": "1", "Infra web status.ready": "true", "Infra web status.id": fmt.Sprint(runs)}
			effects := oneIf(w(s, facts))
			r := result.Scenario{Name: s.Name, Status: result.Passed, Survey: &result.Survey{State: facts, CrashPoints: []result.CrashPoint{
				{Call: "CreateVM"}, {Call: "CreateVM"}, {Call: "PowerOnVM"}, {Write: "patch infras/status status.ready"}, {Step: 2, Call: "DeleteVM"}, {Write: fmt.Sprint("create chance", runs)},
			}}}
			for _, step := range s.Steps {
				outcome := result.Step{Status: result.Passed, Effects: effects}
				if e := step.Expect(); e != nil && e.At.Has("contract") && facts["stuck"] != "" {
					r.Status, outcome.Status = result.Failed, result.Failed
					r.Failure = &result.Failure{Blame: result.BlameProvider, Observed: []result.Observation{{Subject: "Cluster web", State: "stuck", Note: "wrong", Fact: result.Fact{Kind: "Cluster", Path: "status.reason", Value: facts["stuck"]}}}}
				} else if e != nil && e.At.Has("state") {
					want := *yamlfile.Find[*steps.State](e.Claims)
					for _, name := range slices.Sorted(maps.Keys(want)) {
						if facts[name] != want[name] {
							r.Status, outcome.Status = result.Failed, result.Failed
							r.Failure = &result.Failure{Blame: result.BlameProvider, Observed: []result.Observation{{Subject: name, State: facts[name], Note: "wrong", Guarantee: judge.SameState,
								Fact: result.Fact{Kind: strings.Fields(name)[0], Path: strings.Fields(name)[1], Value: facts[name]}}}}
						}
					}
				}
				r.Steps = append(r.Steps, outcome)
			}
			finished(r)
		}
		return nil
	}
}

func crashOf(s *scenario.Scenario) string {
	for _, step := range s.Steps {
		if crash, ok := step.Action().(*steps.Crash); ok {
			return crash.Call + crash.Write
		}
	}
	return ""
}

func byCrashes(t *testing.T, w world, traces ...model.Trace) *Report {
	t.Helper()
	definition, format := builtIn(t, "capx")
	definition.Model = model.Model{{Traces: traces}}
	own := &scenario.Scenario{APIVersion: scenario.APIVersion, Kind: scenario.Kind, Name: "own", Provider: "copy", Steps: []scenario.Step{
		scenario.NewStep("addCluster", &steps.AddCluster{Name: "web"}),
		scenario.NewStep("expect", &scenario.Expect{Claims: yamlfile.Added{{Key: "contract", Value: &steps.Contract{}}}}),
	}}
	r, err := Run(t.Context(), Options{By: Crashes, Scenarios: []*scenario.Scenario{own}, Definitions: map[string]*cloud.Definition{"copy": definition}}, w.executor(t, format))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func doubling(s *scenario.Scenario, facts map[string]string) bool {
	if point := crashOf(s); point == "CreateVM" || point == "PowerOnVM" {
		facts["CloudVM count"] = "2"
	}
	return true
}

func TestEachDistinctCrashPointIsTriedOnce(t *testing.T) {
	var tried []string
	r := byCrashes(t, func(s *scenario.Scenario, _ map[string]string) bool {
		var verbs []string
		for _, step := range s.Steps {
			verbs = append(verbs, step.Verb())
		}
		if crashOf(s) != "" {
			tried = append(tried, crashOf(s)+": "+strings.Join(verbs, " "))
		}
		return crashOf(s) != "PowerOnVM"
	})
	want := []string{"CreateVM: crash addCluster expect expect", "DeleteVM: addCluster expect expect crash", "PowerOnVM: crash addCluster expect expect",
		"patch infras/status status.ready: crash addCluster expect expect"}
	if slices.Sort(tried); !slices.Equal(tried, want) || *r.CrashPoints != (CrashPoints{Seen: 6, Distinct: 4}) || r.Passed != 3 || r.Idle != 1 || r.ExitCode() != 0 {
		t.Errorf("tried %q, and got %+v", tried, r)
	}
	if r := byCrashes(t, func(*scenario.Scenario, map[string]string) bool { return false }); r.ExitCode() != 3 {
		t.Errorf("no crash point was reached, and got %+v", r)
	}
}

func TestACrashFindingNamesItsPointAndOnlyWhatDiffered(t *testing.T) {
	r := byCrashes(t, doubling)
	if len(r.Findings) != 1 || len(r.Findings[0].Also) != 1 || !r.Findings[0].Confirmed || r.ExitCode() != 1 {
		t.Fatalf("got %+v", r)
	}
	if text := r.Findings[0].Scenario; !regexp.MustCompile(`(?s)crash: \{call: \w+VM\}.*state: \{CloudVM count: "1"\}`).MatchString(text) {
		t.Errorf("got\n%s", text)
	}
}

func TestAFindingsCrashIsOptionalOnlyBesideAKnownBug(t *testing.T) {
	for marker, want := range map[string]bool{"": false, "a missing watch": true} {
		b := &baseline{steps: func(string) []scenario.Step {
			return []scenario.Step{scenario.NewStep("expect", &scenario.Expect{KnownBug: marker})}
		}}
		s := b.crashAt(result.CrashPoint{Call: "CreateVM"}).script("finding", "", nil, true)
		if crash, ok := s.Steps[0].Action().(*steps.Crash); !ok || crash.Optional != want {
			t.Errorf("with the marker %q: got %+v", marker, crash)
		}
	}
}

func TestADifferenceThatNeedsNoCrashIsNoFinding(t *testing.T) {
	r := byCrashes(t, func(s *scenario.Scenario, facts map[string]string) bool {
		if !s.Survey.State {
			facts["CloudVM count"] = "2"
		}
		return true
	})
	if len(r.Findings) != 0 || len(r.Unrepeated) != 1 || r.ExitCode() != 3 {
		t.Errorf("got %+v", r)
	}
}

func TestATraceExcusesOnlyItsCauseAndItsFacts(t *testing.T) {
	trace := func(cause, count string) model.Trace {
		return model.Trace{Defect: &model.Defect{ID: "known"}, Cause: "crash after .*" + cause, Shows: result.Fact{Kind: "CloudVM", Path: "count", Value: count}}
	}
	for _, c := range []struct {
		trace        model.Trace
		known, found int
	}{{trace("VM", "2"), 1, 0}, {trace("CreateVM", "2"), 1, 1}, {trace("VM", "3"), 0, 1}} {
		if r := byCrashes(t, doubling, c.trace); len(r.Known) != c.known || len(r.Findings) != c.found {
			t.Errorf("with %v: got %+v", c.trace, r)
		}
	}
}

func TestATraceExcusesAScenariosOwnClaimByItsFact(t *testing.T) {
	trace := model.Trace{Defect: &model.Defect{ID: "known"}, Cause: "crash after CreateVM", Shows: result.Fact{Kind: "Cluster", Path: "status.reason", Value: "no provider ID"}}
	for note, known := range map[string]int{"no provider ID": 1, "no address": 0} {
		r := byCrashes(t, func(s *scenario.Scenario, facts map[string]string) bool {
			if crashOf(s) == "CreateVM" {
				facts["stuck"] = note
			}
			return true
		}, trace)
		if len(r.Known) != known || len(r.Findings) != 1-known {
			t.Errorf("with %q: got %+v", note, r)
		}
	}
}

func byRoads(t *testing.T, name string, w world) *Report {
	t.Helper()
	definition, format := builtIn(t, name)
	r, err := Run(t.Context(), Options{By: Roads, Provider: "copy", Runs: 30, Definitions: map[string]*cloud.Definition{"copy": definition}}, w.executor(t, format))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// follower keeps the zones and the list that a scenario's steps leave, as a faultless provider would.
func follower(s *scenario.Scenario, facts map[string]string) bool {
	sites, listed := map[string]any{}, []string{}
	for _, step := range s.Steps {
		switch a := step.Action().(type) {
		case *steps.AddZones:
			sites[a.Names[0]] = a.Labels["site"]
		case *steps.DeleteZones:
			delete(sites, a.Names[0])
		case *steps.AddCluster:
			listed = *cmp.Or(a.Zones, &listed)
		case *steps.Patch:
			merge := history.Object(a.Merge)
			if label, ok := merge.Label("site"); ok {
				sites[a.Object.Name] = label
			} else if _, ok := merge.Map("spec")["controlPlaneFailureDomains"]; ok {
				listed = nil
				for _, ref := range merge.Items("spec", "controlPlaneFailureDomains") {
					listed = append(listed, ref.Text("name"))
				}
			} else if _, ok := merge.Map("spec")["controlPlaneAvailabilityZones"]; ok {
				listed = merge.Texts("spec", "controlPlaneAvailabilityZones")
			}
		}
	}
	facts["Zone names"], facts["Infra web spec.zones"] = fmt.Sprint(sites), fmt.Sprint(listed)
	return true
}

func TestEveryRoadIsValidAndEndsAtItsDestination(t *testing.T) {
	for _, name := range []string{"capv-supervisor", "capv-govmomi", "capx", "capibm", "capo"} {
		if r := byRoads(t, name, follower); r.Passed != 30 || len(r.Exercised.Faults) == 0 {
			t.Errorf("%s: %d passed, with the faults %v", name, r.Passed, r.Exercised.Faults)
		}
	}
}

func TestABadValueThatSticksIsFoundByTheShortestRoad(t *testing.T) {
	r := byRoads(t, "capv-govmomi", func(s *scenario.Scenario, facts map[string]string) bool {
		for _, step := range s.Steps {
			if detour, ok := step.Action().(*steps.Detour); ok && strings.HasSuffix(detour.Path, "folder") {
				facts["Infra web status.ready"] = "false"
			} else if ok && address.MatchString(detour.Path) {
				t.Errorf("%s is an address", detour.Path)
			}
		}
		return true
	})
	if len(r.Findings) != 1 || strings.Count(r.Findings[0].Scenario, "detour:") != 1 || strings.Contains(r.Findings[0].Scenario, "patch:") {
		t.Errorf("got %+v", r)
	}
}
