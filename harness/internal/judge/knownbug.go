package judge

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// knownBugPassed judges an expectation that is marked as a known bug, and was met.
func (j *Judge) knownBugPassed(e expectation, r *history.Record) error {
	switch {
	// The marker is not about this crash, and a restart cures a missing watch.
	case slices.ContainsFunc(r.Latest().Events(history.ManagerStopped), func(stop history.Event) bool { return stop.Fault != nil && stop.Fault.Optional }):
	case j.header.Supplied || j.header.Fixed:
		j.step.Status = result.Fixed
	default:
		return verdictError{&result.Failure{
			Blame: result.BlameProvider, Message: e.Summary + ": this is marked as a known bug, and it passed",
			Why: []string{fmt.Sprintf("The marker %q is stale for the pinned provider; remove it.", e.KnownBug)},
		}}
	}
	return nil
}

// matchKnownBug returns the failure of an expectation, unless it is the wrong result that its instead states.
func (j *Judge) matchKnownBug(e, instead expectation, w Window, r *history.Record, failure *result.Failure) error {
	right, wrong := e.condition, instead.condition
	excusesNothing := func(why string) error {
		observed := observedClaim(right, r.Latest())
		for _, namespace := range namespaces(r) {
			observed = strings.ReplaceAll(observed, namespace, scenario.NamespaceVariable)
		}
		return withCause(failure, result.BlameInput, fmt.Sprintf("the knownBug excuses nothing, since %s; if this failure is the bug, write instead: %s", why, observed))
	}
	if wrong == nil {
		return excusesNothing("it has no instead")
	}
	switch finding, before := wrong.Eval(r.Latest()), r.At(w.Sent); {
	case finding.Mistake != nil:
		return withCause(failure, result.BlameInput, "instead: "+finding.Mistake.Error())
	case !finding.OK:
		if mistake := j.misspelling(instead, r); mistake != nil {
			return withCause(failure, result.BlameInput, mistake.Error())
		}
		failure.Why = append(failure.Why, "This is not the known bug, under which "+instead.Summary+".")
		return verdictError{failure}
	case alwaysTrue(wrong, r.Latest()):
		return excusesNothing("its instead is true whatever the state of the object")
	case wrong.Eval(before).OK && (right.Eval(before).OK || !sameSubject(right, wrong)):
		return excusesNothing(fmt.Sprintf("its instead was already true before %q, and does not contradict the expectation", j.baseline.Text))
	}
	return nil
}

// sameSubject reports whether an instead is about what its expectation is about, as it is if a change simply had no effect.
func sameSubject(right, wrong Condition) bool {
	_, ofDomains := right.(FailureDomains)
	if s, ok := wrong.(Satisfies); ok && ofDomains {
		return strings.Contains(s.Expression.Source, "failureDomains")
	}
	return slices.Equal(right.Scopes(), wrong.Scopes())
}

// alwaysTrue reports whether a condition that is true says no more than that its objects exist.
func alwaysTrue(c Condition, view history.View) bool {
	s, ok := c.(Satisfies)
	if !ok || s.Count != 0 && s.Scope.Name == "" {
		return false
	}
	objects, _ := s.Objects(view)
	both := Expression{Source: fmt.Sprintf("(%s\n) && (%s\n)", s.Expression.Source, cmp.Or(s.Where, &Expression{Source: "true"}).Source)}
	predicate, err := both.compile()
	return err == nil && predicate.AlwaysTrue(context.Background(), objects[0])
}

// observedClaim writes, as YAML, a claim that states how an expectation failed.
func observedClaim(c Condition, view history.View) string {
	switch c := c.(type) {
	case FailureDomains:
		infrastructure, cluster := c.Keys(view)
		if c.Want = capi.DomainNames(view.Get(infrastructure)); c.Eval(view).OK {
			return "{failureDomains: " + flow(append([]string{}, c.Want...)) + "}"
		}
		// It is not provisioned, or the Cluster has not followed.
		listed := &Expression{Source: "self.status.initialization.infrastructureProvisioned && has(self.status.failureDomains)"}
		return fmt.Sprintf("{object: {kind: Cluster, name: %q}, %s}", cluster.Name, observedFields(listed, view.Get(cluster)))
	case Satisfies:
		objects, _ := c.Objects(view)
		if i := slices.IndexFunc(objects, func(o history.Object) bool { truth, _ := c.Expression.Eval(o); return !truth }); i >= 0 {
			return "{" + observedFields(c.Expression, objects[i]) + "}"
		} else if len(objects) > 0 {
			return fmt.Sprintf(`{cel: "true", count: %d}`, len(objects))
		}
		return "{absent: true}"
	case Absent:
		if objects, _ := c.Objects(view); len(objects) > 0 {
			return "{" + observedFields(&Expression{Source: "has(self.metadata.finalizers)"}, objects[0]) + "}"
		}
	case VMs:
		zones := map[string]int{}
		for _, vm := range view.VMs() {
			zones[vm.Zone]++
		}
		if c.Zones == nil || zones[""] > 0 {
			return fmt.Sprintf("{vms: {count: %d}}", len(view.VMs()))
		}
		return "{vms: {zones: " + flow(zones) + "}}"
	case Calls:
		if i := slices.IndexFunc(c, func(call Call) bool { return NoCalls{Calls: []Call{call}}.Eval(view).OK }); i >= 0 {
			return "{noCalls: [" + flow(c[i]) + "]}"
		}
	case NoCalls:
		if i := slices.IndexFunc(c.Calls, func(call Call) bool { return Calls{call}.Eval(view).OK }); i >= 0 {
			return "{calls: [" + flow(c.Calls[i]) + "]}"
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
func observedFields(e *Expression, object history.Object) string {
	predicate, err := e.compile()
	if err != nil || object == nil {
		return "absent: true"
	}
	return fmt.Sprintf("cel: %q", predicate.Observed(e.view(object)))
}

// flow writes a value on one line of YAML.
func flow(value any) string {
	data, _ := json.Marshal(value) // It is plain data.
	return string(data)
}
