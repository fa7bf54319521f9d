package judge

import (
	"slices"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
)

const (
	// rewatch is the longest that client-go puts off another try at a watch that was refused.
	rewatch = time.Minute
	// longestBackoff is the longest that controller-runtime puts off another try at a reconcile.
	longestBackoff = 1000 * time.Second
)

// felt returns the disturbances, but for the faults that never took effect.
func (e *ending) felt() []disturbance {
	hits := effects(e.Record)
	return slices.DeleteFunc(disturbances(e.Record), func(d disturbance) bool { return d.fault != nil && hits[d.fault.Step] == 0 })
}

// recovered returns when the managers were over the disturbances: those have ended, and each reconcile that failed
// meanwhile has been tried again. What a provider does then is judged like the rest. Only a scenario's end ends a fault.
func (e *ending) recovered() (time.Time, error) {
	felt, inProgress := e.felt(), feltFault(e.Record) != nil
	if felt == nil || inProgress && !e.Last || !inProgress && e.owed(e.Record, e.Until) == nil && !e.unseenRetries().After(e.Until) {
		return e.Until, nil
	}
	ended, err := e.waitBegan(ruleWait{name: "recovery"})
	if err != nil {
		return ended, err
	}
	// A reconcile that was running may yet fail.
	idle, err := e.idleAfter(history.Latest(ended, e.unseenRetries()))
	if err != nil {
		return idle, err
	}
	due, deadline := idle, ended.Add(longestBackoff+history.Pace)
	for _, f := range e.owed(e.whole.Cut(idle), ended) {
		next := slices.IndexFunc(e.whole.Reconciles, func(run history.Reconcile) bool {
			return run.Ended.After(idle) && run.Queue() == f.Queue() && !putOff(run)
		})
		if next >= 0 {
			due = history.Latest(due, history.Earliest(e.whole.Reconciles[next].Ended, deadline))
		} else if due = deadline; e.whole.Until.Before(deadline) {
			// The end of a reconcile wakes nobody.
			return due, &Request{Action: Wait, Until: history.Earliest(deadline, e.whole.Until.Add(time.Second))}
		}
	}
	if due.Equal(idle) {
		return idle, nil
	}
	return e.idleAfter(due)
}

// owed returns the reconciles that last failed during a disturbance, and before a moment, in a manager that has run ever since.
func (e *ending) owed(r *history.Record, before time.Time) (owed []failingReconcile) {
	felt := e.felt()
	for _, f := range failing(r) {
		during := slices.ContainsFunc(felt, func(d disturbance) bool { return f.Ended.After(d.From) && (!d.over || f.Began.Before(d.To.Add(skew))) })
		stopped := slices.ContainsFunc(felt, func(d disturbance) bool { return d.fault == nil && d.manager == f.Manager && d.To.After(f.Ended) })
		if during && !stopped && f.Began.Before(before) {
			owed = append(owed, f)
		}
	}
	return owed
}

// unseenRetries returns by when all is over that the record cannot show: delayed events, and the retries of a provider that logs no
// reconciles. Its delay doubles with each failure, and so is about as long as the fault has lasted.
func (e *ending) unseenRetries() (until time.Time) {
	logs := slices.ContainsFunc(e.Reconciles, func(run history.Reconcile) bool { return run.Manager == e.header.Provider.Manager })
	for _, d := range e.felt() {
		if d.fault != nil && d.fault.Delay > 0 {
			until = history.Latest(until, d.To.Add(d.fault.Delay))
		} else if d.fault != nil && !logs {
			until = history.Latest(until, d.To.Add(min(d.To.Sub(d.From), longestBackoff)))
		}
	}
	return until
}

// idleAfter returns when the managers were first found idle, or given up on, after a moment.
func (e *ending) idleAfter(moment time.Time) (time.Time, error) {
	if e.whole.Until.Before(moment) {
		return moment, &Request{Action: Wait, Until: moment}
	}
	if idle, waited := firstIdle(e.whole, moment); waited {
		return idle, nil
	}
	return moment, &Request{Action: WaitForIdle, From: e.whole.Until, Scopes: e.watched()}
}

func (e *ending) watched() (scopes []history.Scope) {
	for _, event := range e.Latest().Events(history.Watching) {
		scopes = append(scopes, *event.Scope)
	}
	return scopes
}

// allowance returns how much longer a rule's wait is, since a watch or a delay of the provider's own may outlast a disturbance.
func (e *ending) allowance() time.Duration {
	due := e.Until
	for _, d := range e.felt() {
		due = history.Latest(due, d.To.Add(rewatch))
	}
	return due.Sub(e.Until).Round(time.Second)
}
