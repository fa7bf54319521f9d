package steps

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// State claims that some facts about the scenario's objects and cloud have these values.
type State map[string]string

// Describe implements scenario.Claim.
func (*State) Describe(*scenario.Expect) string { return "the state should be that of a clean run" }

// Validate implements scenario.Claim.
func (s *State) Validate(v *scenario.Validator, e *scenario.Expect) {
	if len(*s) == 0 || e.Cluster != "" || e.Object != nil || e.Namespace != "" {
		v.Addf(e.At.Field("state"), "state needs facts, such as {CloudVM count: \"2\"}, and no cluster, object or namespace")
	}
	for fact, value := range *s {
		if !check.IsFact(fact) || value == "" {
			v.Addf(e.At.Field("state"), "%q is not a fact with a value; write KIND count, KIND names or KIND NAME PATH", fact)
		}
	}
}

func (s *State) condition(_ context.Context, x *Execution, _ *scenario.Expect) (check.Condition, error) {
	state := x.state()
	state.Want = *s
	return state, nil
}

func (x *Execution) state() check.State {
	state := check.State{Namespace: x.base, InfrastructureKind: x.Definition.InfrastructureKind(), Cloud: x.Definition.Plugin.Kinds}
	for _, scope := range x.defaults {
		if hop := x.hop(scope.Kind); hop == "zone" || hop == "infrastructure" {
			state.Described = append(state.Described, scope)
		} else {
			state.Counted = append(state.Counted, scope)
		}
	}
	return state
}

// surveyStep tells the crash points that follow which run of changes they belong to.
func (x *Execution) surveyStep(step *scenario.Step) {
	all := x.Scenario.Steps
	for i := range all {
		if &all[i] == step && step.Expect() == nil && (i == 0 || all[i-1].Expect() != nil) {
			x.crashes.enter(i)
		}
	}
}

// surveyEnd notes the state in which the steps have left things. What follows belongs to no step.
func (x *Execution) surveyEnd(view history.View, outcome *result.Scenario) {
	if x.crashes.enter(len(x.Scenario.Steps)); x.Scenario.Survey.State {
		outcome.Survey = &result.Survey{State: x.state().Facts(view)}
	}
}

// Anchor makes the files that a valid scenario names absolute, so that it can be written to another folder.
func Anchor(s *scenario.Scenario) {
	for step := range slices.Values(s.Steps) {
		if verb, ok := step.Action().(interface{ anchor() }); ok {
			verb.anchor()
		}
	}
}

func (a *Apply) anchor()    { a.File = anchored(a.At, a.File) }
func (t *Template) anchor() { t.File = anchored(t.At, t.File) }

func anchored(at yamlfile.Position, file string) string {
	if path, err := filepath.Abs(beside(at, file)); err == nil && file != "" {
		return path
	}
	return file
}
