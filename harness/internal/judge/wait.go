package judge

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
)

const (
	// recovery is how much longer a bound is after a crash, for the restart and the retries of those that called the manager meanwhile.
	recovery = 30 * time.Second
	// mostOvertime bounds how long a missed bound is looked into, beyond three times its own length.
	mostOvertime = time.Minute
)

// wait is a condition that has some time to be true.
type wait struct {
	condition Condition
	Window
	// alsoReads are scopes that must be complete too, if it fails.
	alsoReads []history.Scope
	// untilIdle asks that what was true before the change is still true once the managers have reacted.
	untilIdle bool
	// toDeadline is set if a failure is to be looked into only then, even if it is certain earlier.
	toDeadline bool
}

// waited is the end of a wait.
type waited struct {
	Verdict
	// record ends when the wait did.
	record *history.Record
	// lateness says how the machine made it fail, if it did.
	lateness string
}

// await judges a wait on the record up to its end. That end is itself recorded, so that what follows cannot change the verdict.
func (j *Judge) await(r *history.Record, w wait) (waited, error) {
	end, over := firstAfter(r, w.Start, history.Decided)
	if over {
		r = r.Cut(end.Span.To)
	}
	var out waited
	var err error
	if broken, _ := j.brokenAlways(r); broken == nil {
		out, err = j.decide(r, w)
	}
	switch request, undecided := errors.AsType[*Request](err); {
	case undecided && over:
		return out, blamed(result.BlameEnvironment, 0, request.Error())
	case undecided:
		return out, err
	case !over:
		return out, &Request{Action: Decide, Until: r.Until}
	}
	if j.step != nil {
		j.step.DurationSeconds = r.Until.Sub(j.began).Seconds()
	}
	out.record = r
	return out, j.keepAlways(r)
}

// decide returns the verdict on a wait. One that rests on something not having happened stands only
// once the record is known to be complete, and the managers to be answering.
func (j *Judge) decide(r *history.Record, w wait) (waited, error) {
	w.Stalls = stalls(r, w.Accepted)
	if w.Within > 0 && slices.ContainsFunc(r.Latest().Events(history.ManagerStopped), func(e history.Event) bool { return e.Fault != nil }) {
		w.Within += recovery
	}
	scopes := slices.Concat(w.condition.Scopes(), w.alsoReads)
	verdict := w.Judge(w.condition, r, !w.toDeadline)
	switch _, wasIdle := firstIdle(r, verdict.Decided); {
	case verdict.Outcome == Undecided:
		return waited{}, &Request{Action: Wait, Until: verdict.At}
	case verdict.Outcome == Met && verdict.AlreadyTrue && w.untilIdle && !wasIdle:
		return waited{}, &Request{Action: WaitForIdle, From: w.Accepted, Until: w.Accepted.Add(w.Within), Scopes: scopes}
	case verdict.Outcome == Met && w.Holds == 0:
		return waited{Verdict: verdict}, nil
	}
	synced, err := j.synced(r, verdict.Decided, scopes)
	switch {
	case err != nil, verdict.Outcome == Met, verdict.Finding.Final, verdict.Finding.Mistake != nil:
		return waited{Verdict: verdict}, err
	case verdict.Outcome == Broken && w.Within == 0:
		return waited{Verdict: verdict, lateness: w.movedHold(verdict.At)}, nil
	}
	lateness, err := j.overtime(r, w, synced)
	return waited{Verdict: verdict, lateness: lateness}, err
}

// firstIdle returns when the managers had first been waited for after a moment, if they have been.
func firstIdle(r *history.Record, since time.Time) (time.Time, bool) {
	for _, e := range r.EventsAfter(since) {
		if e.Type == history.Synced && e.Sync.Waited {
			return e.At, true
		}
	}
	return time.Time{}, false
}

// movedHold describes the stall but for which a hold would have been over before it broke, if there is one.
// A stall explains lateness, and never a wrong state within the time that the scenario gave.
func (w Window) movedHold(broke time.Time) string {
	lost := contention{From: w.Accepted, To: broke, Stalls: w.Stalls}
	past := broke.Sub(w.Start.Add(w.Holds - w.Stalls.Between(w.Accepted, w.Start)))
	if past <= 0 || lost.stalled() == 0 || past > lost.stalled()+history.InFlight {
		return ""
	}
	return lost.String()
}

// overtime says how the machine made a wait fail, if it did. The managers get the time that they lost: if the
// condition is true by then it is the machine's fault, and otherwise the provider's. Neither is a pass.
func (j *Judge) overtime(r *history.Record, w wait, synced history.Event) (string, error) {
	bound := w.Deadline().Sub(w.Accepted)
	for w.Within = bound; ; {
		lost := contention{From: w.Accepted, To: synced.At, Stalls: stalls(r.Cut(synced.At), w.Accepted), Sync: *synced.Sync}
		// A stall that began when the time was up made nothing late. A probe notices one only a little after it begins.
		lost.Stalls = slices.DeleteFunc(lost.Stalls, func(s history.Span) bool { return s.From.After(w.Deadline().Add(history.InFlight)) })
		switch {
		case lost.total() <= w.Within-bound+max(bound/20, history.InFlight):
			return "", nil
		case lost.total() > mostOvertime+3*bound:
			return lost.String(), nil
		}
		w.Within = bound + lost.total()
		verdict := w.Judge(w.condition, r, false)
		switch verdict.Outcome {
		case Met:
			return fmt.Sprintf("it took %.1fs, but %s", verdict.Convergence.Seconds(), lost), nil
		case Undecided:
			return "", &Request{Action: Wait, Until: verdict.At}
		}
		var err error
		if synced, err = j.synced(r, verdict.Decided, w.condition.Scopes()); err != nil {
			return "", err
		}
	}
}

// stalls returns those that ended after a moment.
func stalls(r *history.Record, since time.Time) (spans history.Spans) {
	for _, e := range r.EventsAfter(since) {
		if e.Type == history.Stall && e.Span.To.After(since) {
			spans = append(spans, *e.Span)
		}
	}
	return spans
}

// contention is what kept the programs under test from working, over a stretch of time.
type contention struct {
	From, To time.Time
	Stalls   history.Spans
	history.Sync
}

func (c contention) stalled() time.Duration { return c.Stalls.Between(c.From, c.To) }

// starved estimates how much of the other time went on waiting for a core. Idle managers lose none, however loaded the machine.
func (c contention) starved() time.Duration {
	if c.Runnable <= 0 {
		return 0
	}
	return min(c.Runnable, time.Duration(float64(c.Busy)*float64(c.Runnable)/float64(c.Running+c.Runnable)))
}

// total returns how much of the stretch the provider cannot be held to.
func (c contention) total() time.Duration { return c.stalled() + c.starved() }

// String reads like "kube-apiserver did not answer for 12.0s".
func (c contention) String() string {
	if c.stalled() < c.starved() {
		return fmt.Sprintf("the machine is overloaded: the managers lost about %.1fs of %.1fs waiting for a core", c.starved().Seconds(), c.To.Sub(c.From).Seconds())
	}
	return fmt.Sprintf("%s did not answer for %.1fs", c.Stalls.Longest().Who, c.stalled().Seconds())
}
