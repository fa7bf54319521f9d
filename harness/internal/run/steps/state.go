package steps

import (
	"context"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/scenario"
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
		if !judge.IsFact(fact) || value == "" {
			v.Addf(e.At.Field("state"), "%q is not a fact with a value; write KIND count, KIND names or KIND NAME PATH", fact)
		}
	}
}

func (s *State) condition(_ context.Context, c *Context, _ *scenario.Expect) (judge.Condition, error) {
	state := c.State()
	state.Want = *s
	return state, nil
}

// State returns the condition that has the facts of the scenario's objects and cloud, and wants none.
func (c *Context) State() judge.State {
	state := judge.State{Namespace: c.Objects.Base, InfrastructureKind: c.Objects.Definition.InfrastructureKind(), Cloud: c.Objects.Definition.Plugin.Kinds}
	for _, scope := range c.Objects.Defaults {
		if role := c.Objects.Definition.Recorded().Role(scope.Kind); role == history.ZoneRole || role == history.InfrastructureRole {
			state.Described = append(state.Described, scope)
		} else {
			state.Counted = append(state.Counted, scope)
		}
	}
	return state
}
