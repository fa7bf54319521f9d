package judge

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// disturbance is a time in which a fault was in progress, or a manager was stopped.
type disturbance struct {
	history.Span
	// fault is nil for a manager that was stopped. manager is empty for a fault that is of none in particular.
	fault   *history.Fault
	manager string
	// crash is set if the manager was stopped at a crash point, so that simctl starts it again at once.
	over, crash bool
}

// disturbances returns all of a record's. Those that are not over last to its end.
func disturbances(r *history.Record) (all []disturbance) {
	for _, e := range r.Latest().Events(history.FaultBegan, history.FaultsEnded, history.ManagerStopped, history.ManagerStarted) {
		switch span := (history.Span{From: e.At, To: r.Until}); e.Type {
		case history.FaultBegan:
			all = append(all, disturbance{Span: span, fault: e.Fault, manager: e.Fault.Manager})
		case history.ManagerStopped:
			all = append(all, disturbance{Span: span, manager: e.Source, crash: e.Fault != nil})
		default:
			for i, d := range all {
				if ends := e.Type == history.FaultsEnded && d.fault != nil || e.Type == history.ManagerStarted && d.fault == nil && d.manager == e.Source; ends && !d.over {
					all[i].To, all[i].over = e.At, true
				}
			}
		}
	}
	return all
}

func (d disturbance) String() string {
	if d.fault == nil {
		return d.manager + " was stopped"
	}
	return fmt.Sprintf("of the fault %q", d.fault.Summary)
}

func activeFaults(r *history.Record) (faults []*history.Fault) {
	for _, d := range disturbances(r) {
		if d.fault != nil && !d.over {
			faults = append(faults, d.fault)
		}
	}
	return faults
}

// feltFault returns a fault in progress that has taken effect, or nil.
func feltFault(r *history.Record) *history.Fault {
	counts := effects(r)
	return cmp.Or(slices.DeleteFunc(activeFaults(r), func(f *history.Fault) bool { return counts[f.Step] == 0 })...)
}

// stoppedManagers returns those that a step has stopped, and none has started again.
func stoppedManagers(r *history.Record) (names []string) {
	for _, d := range disturbances(r) {
		if d.fault == nil && !d.over && !d.crash {
			names = append(names, d.manager)
		}
	}
	return names
}

// effects returns how often each step has taken effect.
func effects(r *history.Record) map[int]int {
	counts := map[int]int{}
	for _, e := range r.Latest().Events(history.Effects) {
		counts[e.Step] = e.Count
	}
	return counts
}

// unusedFault describes a fault in progress that has not taken effect, so that the scenario has not tested what it says.
func (j *Judge) unusedFault(r *history.Record) *result.Failure {
	counts := effects(r)
	for _, f := range activeFaults(r) {
		if f.Optional || counts[f.Step] > 0 || j.reported[f.Step] {
			continue
		}
		j.reported[f.Step] = true
		blame, hint := result.BlameInput, "check what it names, or give it optional: true"
		if f.Manager == j.header.Provider.Manager && unwatched(r, f.Watched) {
			blame, hint = result.BlameProvider, f.Manager+" has started no watch on "+f.Watched
		}
		return &result.Failure{Blame: blame, Line: f.Line, Message: fmt.Sprintf("the fault %q never took effect, since no call matched it; %s", f.Summary, hint)}
	}
	return nil
}

// unwatched reports whether the provider's log shows that it does not watch a kind of zone.
func unwatched(r *history.Record, kind string) bool {
	syncs := r.Latest().Events(history.Synced)
	return syncs != nil && slices.Contains(syncs[len(syncs)-1].Sync.Unwatched, kind)
}

func (j *Judge) faultsEnded(r *history.Record, e history.Event) error {
	// Outside a step they end with the scenario, which has been judged.
	if j.step == nil {
		return nil
	}
	if unused := j.unusedFault(r.Cut(e.At.Add(-time.Nanosecond))); unused != nil {
		return verdictError{unused}
	}
	return nil
}

// unreachedCrash reports a crash point that the manager never came to, once it has had its last chance.
func (j *Judge) unreachedCrash(r *history.Record, since time.Time) error {
	idle, waited := firstIdle(r, since)
	if waited {
		r = r.Cut(idle)
	}
	counts := effects(r)
	for _, e := range r.Latest().Events(history.CrashSet) {
		switch f := e.Fault; {
		case f.Optional || counts[f.Step] > 0:
		case !waited:
			// A watch can tell of the last write before the proxy has its answer.
			return &Request{Action: WaitForIdle, From: r.Until}
		default:
			return blamed(result.BlameInput, f.Line, fmt.Sprintf("the manager never reached the crash point %q; check what it names, or give it optional: true", f.Summary))
		}
	}
	return nil
}
