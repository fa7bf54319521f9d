package steps

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/extension"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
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

func (c Calls) checks(substitute func(string) string) []check.Call {
	calls := make([]check.Call, len(c))
	for i, call := range c {
		calls[i] = check.Call{Method: call.Method, Target: substitute(call.Target), User: substitute(call.User), Zone: call.Zone, Refused: call.Refused}
	}
	return calls
}

// Describe implements scenario.Claim.
func (c *Calls) Describe(*scenario.Expect) string {
	var parts []string
	for _, call := range *c {
		described := check.Call{Method: call.Method, Zone: call.Zone}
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
		if v.Cloud.ClaimCluster != nil && (key == "noCalls" || call.Method == "" || call.Refused || cloud.IsRead(call.Method)) {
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

func (c *Calls) condition(_ context.Context, x *Execution, _ *scenario.Expect) (check.Condition, error) {
	return check.Calls(c.checks(x.variables().Text)), nil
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

func (n *NoCalls) condition(_ context.Context, x *Execution, e *scenario.Expect) (check.Condition, error) {
	c := check.NoCalls{Calls: Calls(*n).checks(x.variables().Text)}
	if e.Always {
		c.Since = time.Now()
	}
	return c, nil
}

// checkSilence looks into calls that were never made: if their user or target is in no call at all, that may be a slip.
func (x *Execution) checkSilence(c check.NoCalls) error {
	record, _ := x.history.Snapshot()
	var targets, users []string
	for _, e := range record.Latest().Events(history.Call) {
		targets, users = append(targets, e.Target), append(users, e.User)
	}
	for _, call := range c.Calls {
		if call.User != "" && !slices.Contains(users, call.User) {
			if err := misspelt("call by", []string{call.User}, users); err != nil {
				return result.Blamed(result.BlameInput, err)
			}
			x.warn("%s made no call at all, so this may prove nothing: no %s", call.User, call)
		}
		if call.Target != "" && !slices.ContainsFunc(targets, func(t string) bool { return strings.HasPrefix(t, call.Target) }) {
			x.warn("no call at all acted on %s, so this may prove nothing: no %s", call.Target, call)
		}
	}
	return nil
}
