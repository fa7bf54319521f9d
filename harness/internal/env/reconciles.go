package env

import (
	"regexp"
	"slices"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
)

// reconciles follows the lines that controller-runtime logs around each reconcile, as klog's text or as JSON fields.
// Its metrics would not do: they name no object, and leave out one that waits for the rate limit.
type reconciles struct {
	// running holds when each subject's reconcile began.
	running map[string]time.Time
	// failing is set between an error's first line and the one that names its subject.
	failing bool
}

var (
	reconcileMessage = regexp.MustCompile(`["\t](Reconciling|Reconcile successful|Reconciler error|Reconcile done, requeueing(?: after ([^"\t]+))?)["\t]`)
	reconcileSubject = regexp.MustCompile(`[ "]controller(?:=|": ?)(".*?)[ ,]+"?reconcileID`)
)

// read returns the reconcile that a line begins or ends, if it does.
func (r *reconciles) read(line []byte, now time.Time) (run history.Reconcile, ok bool) {
	message := "Reconciler error"
	// The message follows a short header, and what follows it can be anything.
	if m := reconcileMessage.FindSubmatch(line[:min(len(line), 140)]); m != nil {
		message = string(m[1])
		run.Again, _ = time.ParseDuration(string(m[2]))
	} else if !r.failing {
		return run, false
	}
	m := reconcileSubject.FindSubmatch(line)
	if r.failing = m == nil && message == "Reconciler error"; m == nil {
		return run, false
	}
	run.Subject = string(m[1])
	if message == "Reconciling" {
		if r.running == nil {
			r.running = map[string]time.Time{}
		}
		run.Began, r.running[run.Subject] = now, now
		return run, true
	}
	if run.Failed = message != "Reconcile successful" && run.Again == 0; run.Failed {
		run.Again = time.Second
	}
	run.Ended = now
	run.Began, ok = r.running[run.Subject]
	delete(r.running, run.Subject)
	return run, ok
}

// Observe tells a function, which must be quick, of each reconcile's beginning and end.
func (e *Environment) Observe(observer func(history.Reconcile)) (stop func()) {
	e.observers.Store(&observer, nil)
	return func() { e.observers.Delete(&observer) }
}

func (m *manager) announce(run history.Reconcile) {
	run.Manager = m.name
	for observer := range m.env.observers.Range {
		(*observer.(*func(history.Reconcile)))(run)
	}
}

// Observed reports whether each of these managers, unless it is stopped, has told of a reconcile since it started.
func (e *Environment) Observed(managers []string) bool {
	return !slices.ContainsFunc(e.all(), func(m *manager) bool {
		m.mu.Lock()
		defer m.mu.Unlock()
		return slices.Contains(managers, m.name) && m.ready && m.reconciles.running == nil
	})
}
