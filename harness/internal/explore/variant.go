package explore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/model"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// ownPrefix stands in a fact for the prefix of a script's names.
const ownPrefix = "\x00"

// baseline is a clean run, which variants must end like.
type baseline struct {
	// header is the scenario without its steps.
	header scenario.Scenario
	model  model.Model
	// steps gives them, with a prefix for the names that scenarios in one environment cannot share, if it has a use for one.
	steps func(prefix string) []scenario.Step
	// survey is what two runs agreed on, or nil. IDs and whatever else is left to chance are not in it.
	survey *result.Survey
	// seen counts the crash points of one run, equivalent ones included.
	seen int
	// within is the time that a variant has to reach the state, after its last change.
	within time.Duration
}

// variant is a baseline, disturbed in a way that should leave no trace.
type variant struct {
	*baseline
	// causes name the disturbances.
	causes []string
	// write adds the steps, of which end is to follow the last change.
	write func(s *script, end []scenario.Step)
}

// single reports whether it has one disturbance at most. A road's first cause is only where it starts.
func (v *variant) single() bool { return len(v.causes) <= 2 }

// script claims the facts, if there are any.
func (v *variant) script(name, prefix string, facts map[string]string, strict bool) *script {
	header := v.header
	header.Name = name
	s := &script{Scenario: &header, variant: v, strict: strict, prefix: prefix, faults: map[int]string{}}
	var end []scenario.Step
	if len(facts) > 0 {
		state := steps.State(rename(facts, ownPrefix, prefix))
		end = append(end, scenario.NewStep("expect", &scenario.Expect{Claims: yamlfile.Added{{Key: "state", Value: &state}}, Within: scenario.Duration(v.within)}))
	}
	v.write(s, end)
	return s
}

// undisturbed is the variant with nothing done to it.
func (b *baseline) undisturbed() *variant {
	return &variant{baseline: b, write: func(s *script, end []scenario.Step) { s.Steps = slices.Concat(b.steps(s.prefix), end) }}
}

func rename(facts map[string]string, from, to string) map[string]string {
	renamed := map[string]string{}
	for name, value := range facts {
		renamed[strings.ReplaceAll(name, from, to)] = strings.ReplaceAll(value, from, to)
	}
	return renamed
}

// survey runs each baseline twice. One that does not pass is an error of the report.
func (e *explorer) survey(ctx context.Context, baselines []*baseline, what scenario.Survey) error {
	var scripts []*script
	for i, b := range baselines {
		for _, twin := range []string{"a", "b"} {
			name := fmt.Sprintf("clean-%d%s", i+1, twin)
			s := b.undisturbed().script(name, name, nil, false)
			s.Survey, scripts = what, append(scripts, s)
		}
	}
	e.begin("making clean runs", len(scripts))
	first := map[*baseline]*result.Survey{}
	err := e.run(ctx, scripts, false, func(s *script, r result.Scenario, f *failure) {
		b := s.variant.baseline
		if f != nil {
			e.report.Errors = append(e.report.Errors, fmt.Sprintf("%s fails undisturbed, so nothing can be compared with it: %s", b.header.Name, r.Failure.Message))
			return
		}
		b.within = max(b.within, patience(r))
		r.Survey.State = rename(r.Survey.State, s.prefix, ownPrefix)
		if other := first[b]; other != nil {
			b.survey, b.seen = agreed(other, r.Survey), len(other.CrashPoints)
		}
		first[b] = r.Survey
	})
	if err != nil {
		return err
	}
	return context.Cause(ctx)
}

// patience allows twice what a run took after its last change, and more.
func patience(r result.Scenario) time.Duration {
	seconds := 0.0
	for i := len(r.Steps) - 1; i >= 0 && r.Steps[i].Verb == "expect"; i-- {
		seconds += r.Steps[i].DurationSeconds
	}
	return scenario.DefaultWithin + time.Duration(2*seconds*float64(time.Second)).Round(10*time.Second)
}

// agreed returns the facts that both have, and one of each crash point that both have.
func agreed(a, b *result.Survey) *result.Survey {
	both := &result.Survey{State: maps.Clone(a.State)}
	maps.DeleteFunc(both.State, func(name, value string) bool { return b.State[name] != value })
	for _, p := range a.CrashPoints {
		if slices.Contains(b.CrashPoints, p) && !slices.Contains(both.CrashPoints, p) {
			both.CrashPoints = append(both.CrashPoints, p)
		}
	}
	return both
}

// disputed returns the facts that a run of a variant got wrong.
func (s *script) disputed(r result.Scenario) map[string]string {
	facts := map[string]string{}
	for name, want := range s.variant.survey.State {
		if slices.ContainsFunc(r.Failure.Observed, func(row result.Observation) bool { return row.Subject == strings.ReplaceAll(name, ownPrefix, s.prefix) }) {
			facts[name] = want
		}
	}
	return facts
}

// control withdraws each finding whose claim fails without the disturbance too. Its clean runs agreed by chance, or on a passing state.
func (e *explorer) control(ctx context.Context) error {
	var scripts []*script
	groups := map[*script]*group{}
	for _, g := range e.groups {
		if f := g.best; f != nil && f.variant != nil {
			name := fmt.Sprint("control-", len(scripts)+1)
			s := f.variant.undisturbed().script(name, name, f.facts, false)
			scripts, groups[s] = append(scripts, s), g
		}
	}
	if scripts == nil {
		return nil
	}
	e.begin("trying the findings undisturbed", len(scripts))
	return e.run(ctx, scripts, false, func(s *script, _ result.Scenario, f *failure) {
		if g := groups[s]; f != nil {
			g.best, g.confirmed = nil, false
		}
	})
}
