package steps

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// matchesKnownBug returns the failure of an expectation, unless it is the wrong result that its instead states.
func (x *Execution) matchesKnownBug(ctx context.Context, e *scenario.Expect, right check.Condition, w check.Window, failure *result.Failure) error {
	blameInput := func(cause string) error {
		failure.Blame, failure.Message, failure.Why = result.BlameInput, cause+"\n"+failure.Message, nil
		return &unmetError{failure}
	}
	excusesNothing := func(why string) error {
		record, _ := x.history.Snapshot()
		return blameInput(fmt.Sprintf("the knownBug excuses nothing, since %s; if this failure is the bug, write instead: %s", why, x.observedClaim(e, right, record.Latest())))
	}
	if e.Instead == nil {
		return excusesNothing("it has no instead")
	}
	wrong, err := x.condition(ctx, e.Instead)
	if err == nil {
		err = x.catchUp(ctx, wrong.Scopes())
	}
	if err != nil {
		return err
	}
	record, _ := x.history.Snapshot()
	switch finding, before := wrong.Eval(record.Latest()), record.At(w.Sent); {
	case finding.Mistake != nil:
		return blameInput("instead: " + finding.Mistake.Error())
	case !finding.OK:
		if slip := x.slip(ctx, e.Instead, record); slip != "" {
			return blameInput(slip)
		}
		failure.Why = append(failure.Why, "This is not the known bug, under which "+e.Instead.Summary()+".")
		return &unmetError{failure}
	case x.alwaysTrue(ctx, e.Instead, wrong, record.Latest()):
		return excusesNothing("its instead is true whatever the state of the object")
	case wrong.Eval(before).OK && (right.Eval(before).OK || !sameSubject(e, right, wrong)):
		return excusesNothing(fmt.Sprintf("its instead was already true before %q, and does not contradict the expectation", x.last.summary))
	}
	return nil
}

// sameSubject reports whether an instead is about what its expectation is about, as it is if a change simply had no effect.
func sameSubject(e *scenario.Expect, right, wrong check.Condition) bool {
	if source, ok := e.Instead.Claim().(*CEL); ok && e.At.Has("failureDomains") {
		return strings.Contains(string(*source), "failureDomains")
	}
	return slices.Equal(right.Scopes(), wrong.Scopes())
}

// alwaysTrue reports whether a claim that is true says no more than that its objects exist.
func (x *Execution) alwaysTrue(ctx context.Context, e *scenario.Expect, c check.Condition, view history.View) bool {
	s, ok := c.(check.Satisfies)
	if !ok || s.Count != 0 && e.Object.Name == "" {
		return false
	}
	objects, _ := s.Objects(view)
	predicate, err := x.compile(fmt.Sprintf("(%s\n) && (%s\n)", *e.Claim().(*CEL), cmp.Or(e.Object.Where, "true")))
	return err == nil && predicate.AlwaysTrue(ctx, objects[0])
}

// observedClaim writes, as YAML, a claim that states how an expectation failed.
func (x *Execution) observedClaim(e *scenario.Expect, c check.Condition, view history.View) string {
	switch c := c.(type) {
	case check.FailureDomains:
		infrastructure, cluster := c.Keys(view)
		if c.Want = capi.DomainNames(view.Get(infrastructure)); c.Eval(view).OK {
			return "{failureDomains: " + flow(append([]string{}, c.Want...)) + "}"
		}
		// It is not provisioned, or the Cluster has not followed.
		ref := &scenario.ObjectRef{Kind: cluster.Kind, Name: cluster.Name}
		return fmt.Sprintf("{object: {kind: Cluster, name: %q}, %s}", ref.Name, x.observedFields(ref, view.Get(cluster), "self.status.initialization.infrastructureProvisioned && has(self.status.failureDomains)"))
	case check.Satisfies:
		objects, _ := c.Objects(view)
		if i := slices.IndexFunc(objects, func(o history.Object) bool { truth, _ := c.Predicate(o); return !truth }); i >= 0 {
			return "{" + x.observedFields(e.Object, objects[i], string(*e.Claim().(*CEL))) + "}"
		} else if len(objects) > 0 {
			return fmt.Sprintf(`{cel: "true", count: %d}`, len(objects))
		}
		return "{absent: true}"
	case check.Absent:
		if objects, _ := c.Objects(view); len(objects) > 0 {
			return "{" + x.observedFields(e.Object, objects[0], "has(self.metadata.finalizers)") + "}"
		}
	case check.VMs:
		zones := map[string]int{}
		for _, vm := range view.VMs() {
			zones[vm.Zone]++
		}
		if c.Zones == nil || zones[""] > 0 {
			return fmt.Sprintf("{vms: {count: %d}}", len(view.VMs()))
		}
		return "{vms: {zones: " + flow(zones) + "}}"
	case check.Calls:
		if i := slices.IndexFunc(c, func(call check.Call) bool { return check.NoCalls{Calls: []check.Call{call}}.Eval(view).OK }); i >= 0 {
			return "{noCalls: [" + flow((*e.Claim().(*Calls))[i]) + "]}"
		}
	case check.NoCalls:
		if i := slices.IndexFunc(c.Calls, func(call check.Call) bool { return check.Calls{call}.Eval(view).OK }); i >= 0 {
			return "{calls: [" + flow((*e.Claim().(*NoCalls))[i]) + "]}"
		}
	}
	for _, row := range c.Eval(view).Rows {
		if row.Note != "" {
			return fmt.Sprintf("a claim that is true only of this: %s, %s (%s)", row.Subject, row.State, row.Note)
		}
	}
	return "a claim that is true only of what is shown below"
}

// observedFields writes a claim of what an object has in the fields that an expression reads.
func (x *Execution) observedFields(ref *scenario.ObjectRef, object history.Object, source string) string {
	predicate, err := x.compile(source)
	if err != nil || object == nil {
		return "absent: true"
	}
	return fmt.Sprintf("cel: %q", strings.ReplaceAll(predicate.Observed(x.view(ref, object)), x.base, scenario.NamespaceVariable))
}

// flow writes a value on one line of YAML.
func flow(value any) string {
	data, _ := json.Marshal(value) // It is plain data.
	return string(data)
}
