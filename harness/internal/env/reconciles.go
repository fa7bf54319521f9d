package env

import (
	"bytes"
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
	controllerField  = regexp.MustCompile(`[ "]controller(?:=|": ?)"`)
)

// subjectOf returns the fields of a line from its controller up to its reconcileID, or "".
func subjectOf(line []byte) string {
	at := controllerField.FindIndex(line)
	if at == nil {
		return ""
	}
	fields, _, found := bytes.Cut(line[at[1]-1:], []byte("reconcileID"))
	if !found {
		return ""
	}
	return string(bytes.TrimRight(bytes.TrimSuffix(fields, []byte(`"`)), " ,"))
}

// read returns the reconcile that a line begins or ends, if it does.
func (r *reconciles) read(line []byte, now time.Time) (run history.Reconcile, ok bool) {
	message := "Reconciler error"
	// The message follows a short header, and what follows it can be anything.
	head := line[:min(len(line), 140)]
	// The pattern is slow on text that it must search.
	before, _, _ := bytes.Cut(head, []byte("Reconcil"))
	if m := reconcileMessage.FindSubmatch(head[max(0, len(before)-1):]); m != nil {
		message = string(m[1])
		run.Again, _ = time.ParseDuration(string(m[2]))
	} else if !r.failing {
		return run, false
	}
	run.Subject = subjectOf(line)
	if r.failing = run.Subject == "" && message == "Reconciler error"; run.Subject == "" {
		return run, false
	}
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
