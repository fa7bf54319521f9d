package judge

import (
	"slices"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
)

// Window is the time that an expectation has.
type Window struct {
	// Sent and Accepted bracket the last change before the expectation.
	Sent, Accepted time.Time
	// Start is when the expectation's step began.
	Start time.Time
	// Within and Holds are the bounds. Either may be zero.
	Within, Holds time.Duration
	// Stalls are the times at which a manager or the API server did not answer. They do not count towards a hold.
	Stalls history.Spans
}

// Deadline is the latest moment at which the condition may become true.
func (w Window) Deadline() time.Time {
	if w.Within == 0 {
		return w.Start
	}
	return w.Accepted.Add(w.Within)
}

// Outcome is the kind of a verdict. The zero value is not a pass.
type Outcome int

// The outcomes of an expectation.
const (
	// Undecided means that the record is too short to tell.
	Undecided Outcome = iota
	Met
	// Missed means that the condition did not become true in time.
	Missed
	// Broken means that it was true, and did not stay so.
	Broken
)

// Verdict is the judgement of one expectation.
type Verdict struct {
	Outcome Outcome
	// At is when the condition became true if it was met, and when it failed if
	// not. If undecided, it is when to judge again should nothing be recorded.
	At time.Time
	// Decided is the first moment at which the record could show that.
	Decided time.Time
	// AlreadyTrue is set if it was met, and had been true since before the change.
	AlreadyTrue bool
	// Convergence runs from the change to At, if it was met.
	Convergence time.Duration
	// Finding is the evidence at the moment of failure.
	Finding Finding
}

// stretch is a time during which a condition was true. Its end is zero while it lasts.
type stretch struct{ begin, end time.Time }

// Judge decides whether a condition is true in time, and for long enough.
//
// Only a stretch that lasts into the expectation's own step counts, so a state
// that had already passed by then cannot satisfy it. A hold must also last to
// the end of the record, so that a write made during the hold and seen just
// after it still breaks it. So must a stretch from before the change: the
// managers may not have reacted yet, so the caller judges again once they have.
// With early, one that can no longer come true fails at once.
func (w Window) Judge(c Condition, record *history.Record, early bool) Verdict {
	deadline := w.Deadline()
	var broken time.Time
	for _, s := range stretches(c, record, w) {
		open := s.end.IsZero()
		if s.begin.After(deadline) || !open && !s.end.After(w.Start) {
			continue
		}
		from := history.Latest(s.begin, w.Accepted)
		if w.Within == 0 {
			from = w.Start
		}
		switch done := w.Stalls.After(from, w.Holds); {
		case w.Holds == 0 && (open || s.begin.After(w.Sent)), open && !record.Until.Before(done):
			return Verdict{Outcome: Met, At: s.begin, Decided: history.Latest(done, w.Start), AlreadyTrue: !s.begin.After(w.Sent), Convergence: max(0, s.begin.Sub(w.Accepted))}
		case open:
			return Verdict{At: done}
		}
		broken = s.end
	}
	if early && record.Until.Before(deadline) {
		moments := momentsSince(c, record, w.Sent)
		if at := history.Latest(moments[len(moments)-1], w.Start); c.Eval(record.At(at)).Final {
			return Verdict{Outcome: Missed, At: at, Decided: finalSince(c, record, moments, w.Start), Finding: c.Eval(record.At(at))}
		}
	}
	switch {
	case record.Until.Before(deadline):
		return Verdict{At: deadline}
	case !broken.IsZero():
		return Verdict{Outcome: Broken, At: broken, Decided: history.Latest(broken, deadline, w.Start), Finding: c.Eval(record.At(broken))}
	}
	at := deadline
	finding := c.Eval(record.At(at))
	if finding.OK {
		at = w.Start
		finding = c.Eval(record.At(at))
	}
	return Verdict{Outcome: Missed, At: at, Decided: history.Latest(deadline, w.Start), Finding: finding}
}

// finalSince returns the first of some moments at which a condition could no longer come true, or the start if that is later.
func finalSince(c Condition, record *history.Record, moments []time.Time, start time.Time) time.Time {
	first := slices.IndexFunc(moments, func(t time.Time) bool { return c.Eval(record.At(t)).Final })
	return history.Latest(moments[max(0, first)], start)
}

// FirstBreak judges a condition that must be true at every moment from one on. It is Undecided while it has been.
func FirstBreak(c Condition, record *history.Record, from time.Time) Verdict {
	for _, t := range momentsSince(c, record, from) {
		if finding := c.Eval(record.At(t)); !finding.OK {
			return Verdict{Outcome: Broken, At: t, Finding: finding}
		}
	}
	return Verdict{At: record.Until}
}

// momentsSince returns a moment, and each later one at which a condition may have changed, in order.
func momentsSince(c Condition, record *history.Record, from time.Time) []time.Time {
	moments := []time.Time{from}
	for _, scope := range c.Scopes() {
		for _, key := range record.Keys(scope) {
			for _, version := range record.Of(key) {
				moments = append(moments, version.At)
			}
		}
	}
	for _, event := range record.EventsAfter(from) {
		// A manager that loops makes thousands of calls a second, which succeed and concern few conditions.
		if event.Type == history.Change || event.Type == history.Call && (event.Error != "" || awaits(c, event)) {
			moments = append(moments, event.At)
		}
	}
	moments = slices.DeleteFunc(moments, func(t time.Time) bool { return t.Before(from) })
	slices.SortFunc(moments, time.Time.Compare)
	return slices.CompactFunc(moments, time.Time.Equal)
}

// stretches evaluates a condition just before the change, and at everything recorded since.
func stretches(c Condition, record *history.Record, w Window) []stretch {
	var all []stretch
	var previous Finding
	for _, t := range momentsSince(c, record, w.Sent) {
		finding := c.Eval(record.At(t))
		restarted := w.Holds > 0 && finding.Stamp != previous.Stamp
		if previous.OK && (!finding.OK || restarted) {
			all[len(all)-1].end = t
		}
		if finding.OK && (!previous.OK || restarted) {
			all = append(all, stretch{begin: t})
		}
		previous = finding
	}
	return all
}
