package steps

import (
	"context"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/run/extension"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim/rest"
)

// Call describes a call to a simulator or to the runtime extension.
type Call struct {
	Method  string `json:"method,omitempty" doc:"A method, a route or a hook, as the report's timeline shows it. The default is any."`
	Target  string `json:"target,omitempty" doc:"What the call acted on begins with this."`
	User    string `json:"user,omitempty" doc:"The login that made the call."`
	Zone    string `json:"zone,omitempty" doc:"The call named something of this zone's: its cluster, pool, datastore, subnet or VM, for example."`
	Refused bool   `json:"refused,omitempty" doc:"The call was refused. Without this, it succeeded or, in noCalls, did either."`
}

// Calls claims that simulators got calls, in order, with any others between them.
type Calls []Call

func (c Calls) checks(substitute func(string) string) []judge.Call {
	calls := make([]judge.Call, len(c))
	for i, call := range c {
		calls[i] = judge.Call{Method: call.Method, Target: substitute(call.Target), User: substitute(call.User), Zone: call.Zone, Refused: call.Refused}
	}
	return calls
}

// Describe implements scenario.Claim.
func (c *Calls) Describe(*scenario.Expect) string {
	var parts []string
	for _, call := range *c {
		described := judge.Call{Method: call.Method, Zone: call.Zone}
		if call.Method == "" {
			described.Target, described.User = call.Target, call.User
		}
		parts = append(parts, described.String())
	}
	return "the calls should include " + strings.Join(parts, ", then ")
}

// Validate implements scenario.Claim.
func (c *Calls) Validate(v *scenario.Validator, e *scenario.Expect) { c.validate(v, e, "calls") }

func (c Calls) validate(v *scenario.Validator, e *scenario.Expect, key string) {
	at := e.At.Field(key)
	if len(c) == 0 || slices.Contains(c, Call{}) || e.Cluster != "" || e.Object != nil {
		v.Addf(at, "%s needs at least one call, such as {method: CloneVM_Task}, and neither cluster nor object", key)
	}
	for _, call := range c {
		if call.Zone != "" {
			v.Supports(at, v.Provider.VMs, "the zone of a call")
			v.CloudZone(at, call.Zone)
		}
		lookups := call.Zone != "" || call.Method == ""
		v.Needs.Lookups = v.Needs.Lookups || lookups
		// In a shared account, a read or a refused call may touch nothing that says whose it is.
		if v.Cloud.ClaimCluster != nil && (key == "noCalls" || call.Method == "" || call.Refused || rest.Reads(call.Method)) {
			v.Needs.Exclusive = true
		}
		if call.Method == "" || slices.Contains(extension.Hooks(), call.Method) || v.Provider.Name == "" {
			continue
		}
		if hook := yamlfile.NearMiss(call.Method, extension.Hooks()); hook != "" || v.Cloud.Method == nil {
			v.Addf(at, "unknown hook %q; %s", call.Method, yamlfile.Suggest(call.Method, extension.Hooks()))
		} else if err := v.Cloud.Method(call.Method, call.Refused || lookups); err != nil {
			v.Addf(at, "%v", err)
		}
	}
}

func (c *Calls) condition(_ context.Context, in *Context, _ *scenario.Expect) (judge.Condition, error) {
	return judge.Calls(c.checks(in.Objects.Variables().Text)), nil
}

// NoCalls claims that simulators got none of some calls.
type NoCalls Calls

// Describe implements scenario.Claim.
func (n *NoCalls) Describe(*scenario.Expect) string {
	var parts []string
	for _, call := range Calls(*n).checks(strings.Clone) {
		if call.Refused {
			parts = append(parts, "refused "+call.String())
		} else {
			parts = append(parts, call.String())
		}
	}
	return "there should be no " + strings.Join(parts, ", and no ")
}

// Validate implements scenario.Claim.
func (n *NoCalls) Validate(v *scenario.Validator, e *scenario.Expect) {
	Calls(*n).validate(v, e, "noCalls")
	// In an account that scenarios share, a call that names nothing is no one's.
	v.Needs.Exclusive = v.Needs.Exclusive || v.Cloud.ClaimCluster != nil
}

func (n *NoCalls) condition(_ context.Context, c *Context, e *scenario.Expect) (judge.Condition, error) {
	return judge.NoCalls{Calls: Calls(*n).checks(c.Objects.Variables().Text), FromNow: e.Always}, nil
}
