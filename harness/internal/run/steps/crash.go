package steps

import (
	"context"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/env/apiproxy"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/run/managers"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Crash sets a crash point: once a write or a call has taken effect, the provider's manager is killed before it gets the answer, and started again.
type Crash struct {
	Write    string `json:"write,omitempty" doc:"A verb, a resource and, if it matters, the fields of a patch, such as: patch machines/status status.conditions,status.phase."`
	Call     string `json:"call,omitempty" doc:"A method or route of the cloud, such as CreateVM."`
	Optional bool   `json:"optional,omitempty" doc:"The point need not be reached, and its restart may cure a known bug. Otherwise one that never is reached is an error."`

	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (c *Crash) Summary() string { return "crash after " + c.Write + c.Call }

// Validate implements scenario.Action.
func (c *Crash) Validate(v *scenario.Validator) {
	v.Needs.Intercept(v.Provider.Family)
	switch words := strings.Split(c.Write, " "); {
	case (c.Write == "") == (c.Call == ""):
		v.Addf(c.At, "a crash needs exactly one of write and call")
	case c.Call != "" && v.Cloud.Method == nil:
		v.Supports(c.At.Field("call"), false, "a crash after a call, which needs a simulated cloud")
	case c.Call != "":
		if err := v.Cloud.Method(c.Call, false); err != nil {
			v.Addf(c.At.Field("call"), "%v", err)
		}
	case len(words) < 2 || len(words) > 3 || !slices.Contains(apiproxy.Verbs, words[0]) || words[1] != strings.ToLower(words[1]):
		v.Addf(c.At.Field("write"), "%q is not a write; give one of %s, and a resource in the plural, such as: patch machines/status", c.Write, strings.Join(apiproxy.Verbs, ", "))
	}
	if Moves(v.Scenario) {
		v.Addf(c.At, "a crash point cannot follow a cluster that moves; remove it, or the move")
	}
}

// Moves reports whether a scenario goes on in another management cluster.
func Moves(s *scenario.Scenario) bool {
	return slices.ContainsFunc(s.Steps, func(step scenario.Step) bool { return yamlfile.Find[*Move](step.Verbs) != nil })
}

// Traits implements Verb.
func (*Crash) Traits() Traits { return Traits{NoIdleWait: true, CountsEffects: true} }

// Run implements Verb.
func (c *Crash) Run(_ context.Context, in *Context) error {
	fault := &history.Fault{Summary: c.Write + c.Call, Step: in.Step, Line: c.At.Line, Optional: c.Optional}
	return in.Managers.SetCrash(managers.CrashPoint{Write: c.Write, Call: c.Call, Fault: fault, Hits: in.effects()})
}
