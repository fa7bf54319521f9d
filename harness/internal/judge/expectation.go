package judge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// expectation is one of the record's, with its condition.
type expectation struct {
	*history.Expectation
	condition Condition
}

// met is an expectation that became true at some moment.
type met struct {
	expectation
	at time.Time
}

// always is an expectation that must stay true, and has until some moment.
type always struct {
	expectation
	until time.Time
}

func (j *Judge) expecting(r *history.Record, event history.Event) error {
	e, err := j.read(event.Expectation, event.At)
	if err != nil {
		return err
	}
	w := wait{condition: j.remembering("", e.condition), toDeadline: e.KnownBug != ""}
	w.Window = Window{Sent: j.baseline.Span.From, Accepted: j.baseline.Span.To, Start: event.At, Within: e.Within, Holds: e.Holds}
	if e.OfVerb {
		w.Sent, w.Accepted = event.At, event.At
	} else {
		// A hold beside a fault times a delay itself.
		w.untilIdle = e.Holds == 0 || activeFaults(r.Cut(event.At)) == nil
	}
	var instead expectation
	if e.Instead != nil {
		if instead, err = j.read(e.Instead, event.At); err != nil {
			return err
		}
		w.alsoReads = instead.condition.Scopes()
	}
	out, err := j.await(r, w)
	switch {
	case err != nil:
		return err
	case out.Outcome != Met:
		return j.unmet(e, instead, w.Window, out)
	case e.OfVerb || j.step == nil:
		return nil
	}
	return j.wasMet(e, w.Window, out)
}

func (j *Judge) wasMet(e expectation, w Window, out waited) error {
	j.met = append(j.met, met{e, out.At})
	if contract, ok := e.condition.(Contract); ok {
		j.reasons = append(j.reasons, contract.reasons(out.record.Latest())...)
	}
	if j.step.AlreadyTrue = out.AlreadyTrue; !out.AlreadyTrue {
		j.step.ConvergenceSeconds = new(out.Convergence.Seconds())
		j.marks = append(j.marks, history.Event{At: out.At, Type: history.Converged, Text: e.Summary})
	}
	if e.KnownBug != "" {
		if err := j.knownBugPassed(e, out.record); err != nil {
			return err
		}
	}
	if e.Always {
		j.always = append(j.always, &always{e, history.Latest(out.At, w.Start)})
		return nil
	}
	return j.checkEmptiness(e, out.record)
}

// unmet works out whose fault a failed expectation is, and whether its known bug excuses it.
func (j *Judge) unmet(e, instead expectation, w Window, out waited) error {
	j.marks = append(j.marks, history.Event{At: out.At, Type: history.Deadline, Text: e.Summary})
	failure := j.diagnose(e, w, out)
	if blame, cause := j.cause(e, out); cause != "" {
		return withCause(failure, blame, cause)
	}
	switch {
	case e.Optional && j.step != nil:
		j.step.Status, j.step.Evidence = result.Unmet, failure
		return nil
	case e.KnownBug == "" || j.step == nil:
		return verdictError{failure}
	case j.header.Fixed:
		failure.Why = append(failure.Why, "This known bug is listed as fixed, and it is back: "+strings.TrimSpace(e.KnownBug))
		return verdictError{failure}
	}
	if err := j.matchKnownBug(e, instead, w, out.record, failure); err != nil {
		return err
	}
	failure.Line, j.knownBugs = j.step.Line, append(j.knownBugs, e.Cluster)
	j.step.Status, j.step.Evidence = result.KnownBug, failure
	return nil
}

// withCause puts a cause in front of a failure, in place of the hints that would point at the provider.
func withCause(failure *result.Failure, blame result.Blame, cause string) error {
	failure.Blame, failure.Message, failure.Why, failure.Cause = blame, cause+"\n"+failure.Message, nil, cause
	return verdictError{failure}
}

// brokenAlways returns an expectation that had to stay true and has not. A stall excuses none, since no time bound is involved.
func (j *Judge) brokenAlways(r *history.Record) (*always, Verdict) {
	for _, a := range j.always {
		verdict := FirstBreak(a.condition, r, a.until)
		if a.until = verdict.At; verdict.Outcome == Broken {
			return a, verdict
		}
	}
	return nil, Verdict{}
}

// keepAlways returns the failure of a brokenAlways, once.
func (j *Judge) keepAlways(r *history.Record) error {
	a, verdict := j.brokenAlways(r)
	if a == nil {
		return nil
	}
	j.always = slices.DeleteFunc(j.always, func(other *always) bool { return other == a })
	if mistake := verdict.Finding.Mistake; mistake != nil {
		return blamed(result.BlameInput, a.Line, mistake.Error())
	}
	j.marks = append(j.marks, history.Event{At: verdict.At, Type: history.Deadline, Text: a.Summary})
	w := Window{Sent: j.baseline.Span.From, Accepted: j.baseline.Span.To, Start: verdict.At}
	failure := j.diagnose(a.expectation, w, waited{Verdict: verdict, record: r})
	failure.Line = a.Line
	failure.Message = fmt.Sprintf("%s at every moment since line %d; it broke after %q", a.Statement, a.Line, j.baseline.Text)
	return verdictError{failure}
}
