package explore

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/capi-sim/simctl/fixtures"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/cloud/builtin"
	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// builtIn returns a copy of a built-in definition, under another name.
func builtIn(t *testing.T, name string) (*cloud.Definition, scenario.Format) {
	t.Helper()
	data, err := fixtures.FS.ReadFile("providers/" + name + ".yaml")
	if err != nil {
		t.Fatal(err)
	}
	clouds := builtin.Clouds
	documents, _ := yamlfile.Parse(name, data, yamlfile.Authored)
	definition, problems := cloud.Parse(documents[0], clouds)
	if problems != nil {
		t.Fatal(problems)
	}
	definition.Name = "copy"
	format := cloud.Format(steps.Vocabulary, clouds)
	format.Providers = map[string]scenario.Provider{"copy": definition.Describe(nil)}
	return definition, format
}

// lint writes a sequence out, and fails unless a user could run the text.
func lint(t *testing.T, q sequence, format scenario.Format) []byte {
	t.Helper()
	generated := q.script("name", "prefix")
	s, err := Reread(generated.Scenario, format)
	if err != nil {
		t.Fatal(err)
	}
	text, _ := generated.YAML()
	if last := s.Steps[len(s.Steps)-1].Expect(); last == nil || !last.At.Has("contract") && !q.mode.withMachines {
		t.Fatalf("the last change is not checked:\n%s", text)
	}
	return text
}

func TestSequencesAndTheirReductionsAreValidAndRepeatable(t *testing.T) {
	files, _ := fixtures.FS.ReadDir("providers")
	for _, file := range files {
		name := strings.TrimSuffix(file.Name(), ".yaml")
		definition, providers := builtIn(t, name)
		if definition.Plugin.Explore == nil {
			continue
		}
		m, distinct := modeOf(definition), map[string]bool{}
		const runs = 120
		for run := 1; run <= runs; run++ {
			q := generate(m, 7, run)
			text := lint(t, q, providers)
			if again, _ := generate(m, 7, run).script("name", "prefix").YAML(); !bytes.Equal(text, again) {
				t.Fatalf("run %d gave\n%s\nand then\n%s", run, text, again)
			}
			if distinct[string(text)] = true; run%10 == 0 {
				for _, candidate := range (&shrinker{best: q}).candidates() {
					lint(t, candidate.sequence, providers)
				}
			}
		}
		if len(distinct) < runs-2 {
			t.Errorf("%s: only %d of %d sequences differ", name, len(distinct), runs)
		}
	}
}

// A rare sequence comes to a state that allows no operation, as run 19 of seed 104 does for the supervisor.
func TestEverySequenceEndsAndCanFail(t *testing.T) {
	for _, name := range []string{"capv-supervisor", "capv-govmomi", "capx", "capo"} {
		definition, format := builtIn(t, name)
		m := modeOf(definition)
		lint(t, generate(m, 104, 19), format)
		for _, m := range []*mode{m, m.forMachines()} {
			for run := 1; run <= 2000; run++ {
				if len(generate(m, 104, run).operations) == 0 {
					t.Errorf("%s: run %d is empty", name, run)
				}
			}
		}
	}
}

// flaw says how a pretended provider fails the check that ends some steps, if it does.
type flaw func(s *scenario.Scenario, steps []scenario.Step) *result.Failure

func (f flaw) execute(ctx context.Context, scenarios []*scenario.Scenario, _ bool, finished func(result.Scenario)) error {
	for _, s := range scenarios {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		r := result.Scenario{Name: s.Name, Status: result.Passed, Timeline: []result.Entry{{Text: "what befell " + s.Name}}}
		for i, step := range s.Steps {
			if e := step.Expect(); e != nil && e.Claims[0].Key == "contract" {
				if r.Failure = f(s, s.Steps[:i]); r.Failure != nil {
					r.Status, r.Steps = result.Failed, append(r.Steps, result.Step{Status: result.Failed})
					break
				}
			}
			r.Steps = append(r.Steps, result.Step{Status: result.Passed})
		}
		finished(r)
	}
	return nil
}

func breach(defect string) *result.Failure {
	return &result.Failure{Blame: result.BlameProvider, Observed: []result.Observation{{Note: "wrong", Guarantee: judge.DomainsConverge, Defect: defect}}}
}

// onRelease fails once a zone has been released.
func onRelease(defect string) flaw {
	return func(_ *scenario.Scenario, steps []scenario.Step) *result.Failure {
		if slices.ContainsFunc(steps, func(s scenario.Step) bool { return s.Verb() == "releaseZones" }) {
			return breach(defect)
		}
		return nil
	}
}

func options(t *testing.T, runs int, limit time.Duration) Options {
	t.Helper()
	definition, _ := builtIn(t, "capv-govmomi")
	return Options{Provider: "copy", Definitions: map[string]*cloud.Definition{"copy": definition}, Flags: func(string) []string { return []string{"--provider-file", "my copy.yaml"} }, Seed: 1, Runs: runs, For: limit}
}

func explore(t *testing.T, includeKnown bool, f flaw) *Report {
	t.Helper()
	o := options(t, 80, 0)
	o.IncludeKnown = includeKnown
	report, err := Run(t.Context(), o, f.execute)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestNewFailuresShrinkToOneConfirmedScenario(t *testing.T) {
	report := explore(t, false, onRelease(""))
	if err := report.Save(t.TempDir()); err != nil {
		t.Fatal(err)
	}
	total := 0
	for _, f := range report.Findings {
		total += len(f.Runs)
		saved, _ := os.ReadFile(f.File)
		// A cluster, and a zone that is added, held and released.
		if changes := f.Steps - strings.Count(f.Scenario, "- expect:"); changes != 4 || !f.Confirmed || string(saved) != f.Scenario ||
			f.Rerun != "simctl run "+f.File+" --provider-file 'my copy.yaml'" {
			t.Errorf("got %+v", f)
		}
	}
	if len(report.Findings) != 1 || total != report.Sequences-report.Passed || total < 5 || report.ExitCode() != 1 {
		t.Errorf("got %+v", report)
	}
}

func TestKnownDefectsAreReportedApartUnlessIncluded(t *testing.T) {
	if r := explore(t, false, onRelease("some-defect")); len(r.Known) != 1 || len(r.Findings) != 0 || r.Known[0].Name != "some-defect" || r.ExitCode() != 0 {
		t.Errorf("filtered: got %+v", r)
	}
	if r := explore(t, true, onRelease("some-defect")); len(r.Known) != 0 || len(r.Findings) != 1 || r.Findings[0].Steps > 8 || r.ExitCode() != 1 {
		t.Errorf("included: got %+v", r)
	}
}

func TestOneDefectIsOneFindingWhateverShowsIt(t *testing.T) {
	// A missing watch shows after any change to a zone, and a zone that stays is something else.
	r := explore(t, false, func(_ *scenario.Scenario, steps []scenario.Step) *result.Failure {
		f := breach("")
		switch last := steps[len(steps)-1]; last.Verb() {
		case "addZones":
		case "patch":
			f.Observed = append(f.Observed, result.Observation{Note: "wrong", Guarantee: judge.ConditionsAgree})
		case "releaseZones":
			f.Observed[0].Guarantee = judge.ConditionsAgree
		case "deleteZones":
			f.Observed[0].Guarantee = judge.DeletionsFinish
		default:
			return nil
		}
		return f
	})
	if err := r.Save(t.TempDir()); err != nil || len(r.Findings) != 2 || r.Findings[0].Symptom != judge.DeletionsFinish || len(r.Findings[1].Also) < 3 {
		t.Fatalf("got %+v, %v", r, err)
	}
	if also := r.Findings[1].Also[0]; !strings.Contains(read(t, also.File), also.Name) {
		t.Errorf("got %+v", also)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestARunInWhichNothingPassedIsNoPass(t *testing.T) {
	r := explore(t, false, func(*scenario.Scenario, []scenario.Step) *result.Failure { return breach("some-defect") })
	if len(r.Known) != 1 || r.ExitCode() != 3 {
		t.Errorf("got %+v", r)
	}
}

func TestTheSummaryCountsOnlyWhatWasExercised(t *testing.T) {
	r, err := Run(t.Context(), options(t, 80, 0), func(_ context.Context, scenarios []*scenario.Scenario, _ bool, finished func(result.Scenario)) error {
		for _, s := range scenarios {
			finished(result.Scenario{Name: s.Name, Status: result.Passed, Steps: slices.Repeat([]result.Step{{Status: result.Passed}}, len(s.Steps)),
				Reasons: []string{"Selected"}, Rules: []result.Rule{{Name: "judged", Status: result.Passed}, {Name: "skipped", Status: result.Skipped}}})
		}
		return nil
	})
	var text strings.Builder
	if err = errors.Join(err, r.WriteText(&text)); err != nil || r.Exercised.Faults["lost-sessions"] == 0 {
		t.Fatalf("got %+v, %v", r, err)
	}
	for _, want := range []string{"outage 0", "judged 80, skipped 0", "Selected 80"} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("%q is not in:\n%s", want, &text)
		}
	}
}

func TestAKnownDefectDoesNotExcuseAnotherBreach(t *testing.T) {
	r := explore(t, false, func(*scenario.Scenario, []scenario.Step) *result.Failure {
		f := breach("some-defect")
		f.Observed = append(f.Observed, breach("").Observed...)
		return f
	})
	if len(r.Known) != 0 || len(r.Findings) != 1 || r.Findings[0].Steps != 2 {
		t.Errorf("got %+v", r)
	}
}

func TestAFailureThatDoesNotRepeatStillFails(t *testing.T) {
	once := func(f *result.Failure) flaw {
		return func(s *scenario.Scenario, _ []scenario.Step) *result.Failure {
			if s.Name == "explore-1-3" {
				return f
			}
			return nil
		}
	}
	r := explore(t, false, once(breach("")))
	var text strings.Builder
	if err := errors.Join(r.WriteText(&text), r.Save(t.TempDir())); err != nil || len(r.Unrepeated) != 1 || r.ExitCode() != 1 {
		t.Fatalf("got %+v, %v", r, err)
	}
	for _, history := range []string{text.String(), read(t, r.Unrepeated[0].History+"/report.html")} {
		if !strings.Contains(history, "what befell explore-1-3") {
			t.Errorf("its history is not in:\n%s", history)
		}
	}
	for guarantee, want := range map[string]int{"domains-stay": 1, judge.SameState: 3} {
		f := &result.Failure{Blame: result.BlameProvider, Observed: []result.Observation{{Subject: "VSphereCluster web", Guarantee: guarantee}}}
		if r := explore(t, false, once(f)); r.Passed == 0 || r.ExitCode() != want {
			t.Errorf("%s, broken once: got %+v", guarantee, r)
		}
	}
	if r := explore(t, false, once(&result.Failure{Blame: result.BlameProvider, Crashed: true})); len(r.Findings) != 1 || r.Findings[0].Confirmed || r.ExitCode() != 1 {
		t.Errorf("got %+v", r)
	}
	if r := explore(t, false, once(&result.Failure{Blame: result.BlameEnvironment, Message: "etcd exited"})); len(r.Errors) != 1 || r.ExitCode() != 3 {
		t.Errorf("got %+v", r)
	}
}

func TestIncludeKnownExcusesNoStandingRule(t *testing.T) {
	for _, include := range []bool{false, true} {
		r := explore(t, include, func(s *scenario.Scenario, _ []scenario.Step) *result.Failure {
			if s.Fixed { // Only then does the judge fail a rule that a known defect breaks.
				return breach("")
			}
			return nil
		})
		if (r.ExitCode() == 1) != include {
			t.Errorf("with --include-known=%t: got %+v", include, r)
		}
	}
}

func TestAFindingMustFailItsLastReplay(t *testing.T) {
	r := explore(t, false, func(s *scenario.Scenario, steps []scenario.Step) *result.Failure {
		if s.Description != "" { // Only the scenario that is handed over has one.
			return nil
		}
		return onRelease("")(s, steps)
	})
	if len(r.Findings) != 0 || len(r.Unrepeated) == 0 {
		t.Errorf("got %+v", r)
	}
}

func TestScenariosThatNeverRanAreNoPass(t *testing.T) {
	idle := func(context.Context, []*scenario.Scenario, bool, func(result.Scenario)) error { return nil }
	if r, err := Run(t.Context(), options(t, 3, 0), idle); err == nil || r.ExitCode() == 0 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestForEndsTheSearchButNotTheShrinking(t *testing.T) {
	r, err := Run(t.Context(), options(t, 0, time.Millisecond), flaw(func(*scenario.Scenario, []scenario.Step) *result.Failure { return breach("") }).execute)
	if err != nil || r.Interrupted || len(r.Findings) == 0 || !r.Findings[0].Confirmed {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestInterruptKeepsWhatWasFound(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r, err := Run(ctx, options(t, 9, 0), flaw(func(*scenario.Scenario, []scenario.Step) *result.Failure { cancel(); return breach("") }).execute)
	if !errors.Is(err, context.Canceled) || len(r.Unrepeated) != 1 || r.ExitCode() != 3 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func withMachines(t *testing.T, name string) (*mode, scenario.Format) {
	t.Helper()
	definition, format := builtIn(t, name)
	return modeOf(definition).forMachines(), format
}

func TestSequencesWithMachinesAreValidAndDoAllThatTheyCan(t *testing.T) {
	for _, name := range []string{"capv-supervisor", "capv-govmomi", "capx"} {
		m, format := withMachines(t, name)
		var all []byte
		for run := 1; run <= 40; run++ {
			q := generate(m, 7, run)
			if last := q.script("name", "prefix"); last.state.phases[web] != absent {
				t.Errorf("run %d leaves its cluster", run)
			}
			if all = append(all, lint(t, q, format)...); run%8 == 0 {
				for _, candidate := range (&shrinker{best: q}).candidates() {
					lint(t, candidate.sequence, format)
				}
			}
		}
		for _, want := range []string{"scale:", "rollout:", "replaced: true", "deleteZones:", "outage:", "disconnected: true", "failureDomain:", deletionHook} {
			if !bytes.Contains(all, []byte(want)) {
				t.Errorf("%s: no sequence has %s", name, want)
			}
		}
	}
}

func TestNoMachineIsAskedForWhereItCannotStart(t *testing.T) {
	m, _ := withMachines(t, "capx")
	first, second := target{class: zone, number: 1}, target{class: zone, number: 2}
	start := []operation{{verb: add, target: first}, {verb: add, target: second}, {verb: add, target: web, settings: settings{workers: "1", pin: "1"}}}
	more := operation{verb: edit, target: web, settings: settings{workers: "2"}, hurried: true}
	for name, c := range map[string]struct {
		then    []operation
		allowed bool
	}{
		"another zone has gone":      {[]operation{{verb: remove, target: second}, more}, true},
		"its zone has gone":          {[]operation{{verb: remove, target: first}, more}, false},
		"its zone goes as it starts": {[]operation{more, {verb: remove, target: first}}, false},
		"it starts during an outage": {[]operation{{verb: roll, target: web, fault: zoneDown}}, false},
		"it is deleted as it starts": {[]operation{more, {verb: remove, target: web}}, true},
		"it goes with its zone down": {[]operation{{verb: remove, target: web, fault: zoneDown}}, true},
	} {
		all := slices.Concat(start, c.then)
		if kept := (sequence{mode: m}).with(all).operations; (len(kept) == len(all)) != c.allowed {
			t.Errorf("%s: got %+v", name, kept)
		}
	}
}
