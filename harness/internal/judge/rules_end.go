package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/model"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

const noModel = "the provider's failure domains are not modelled"

// writes returns the steps' writes so far.
func (e *ending) writes() []history.Event { return e.Latest().Events(history.Wrote) }

// forged describes a step's write, up to a moment, to the status of a cluster or its infrastructure cluster. With a field, only a write to that counts.
func (e *ending) forged(c pair, until time.Time, field string) string {
	for _, event := range e.writes() {
		w := event.Write
		// Its watch can tell of a write before the step has its answer.
		if (w.Key == c.cluster || w.Key == c.infrastructure) && w.Status != nil && (field == "" || slices.Contains(w.Status, field)) && event.At.Before(until.Add(skew)) {
			return "a step wrote the status of " + w.Key.String()
		}
	}
	return ""
}

// onLists makes a rule about every version of the lists of failure domains. One that a step has written is no longer the provider's.
func onLists(find func(Past) []Breach) func(*ending) ([]Breach, error) {
	return func(e *ending) ([]Breach, error) {
		if !e.Model.Predicts() {
			return notJudged(noModel)
		}
		breaches, pairs := find(e.Past), e.pairs()
		for i, b := range breaches {
			for _, c := range pairs {
				if b.SetAside == "" && (b.Object == c.cluster || b.Object == c.infrastructure) {
					breaches[i].SetAside = e.forged(c, b.At, "failureDomains")
				}
			}
		}
		return breaches, nil
	}
}

func (e *ending) zonesWatched() ([]Breach, error) {
	provider := e.header.Provider
	var runs []history.Reconcile
	var crowded history.Spans
	for _, run := range e.Reconciles {
		if run.Foreign {
			crowded = append(crowded, run.Busy())
		} else if run.Manager == provider.Manager {
			runs = append(runs, run)
		}
	}
	slices.SortStableFunc(runs, func(a, b history.Reconcile) int { return a.Began.Compare(b.Began) })
	deaf := slices.DeleteFunc(e.felt(), func(d disturbance) bool {
		return d.manager != provider.Manager || d.fault != nil && !slices.Contains([]history.Role{history.ZoneRole, history.InfrastructureRole}, provider.Role(d.fault.Watched))
	})
	return onLists(func(p Past) []Breach {
		return p.Polled(runs, crowded, func(changed time.Time) string {
			for _, d := range deaf {
				// A manager that is ready may have yet to list its zones.
				if !changed.Before(d.From) && (changed.Before(d.To.Add(skew)) || d.fault != nil && changed.Before(d.To.Add(rewatch))) {
					return "it could not hear of the change, because " + d.String()
				}
			}
			return ""
		})
	})(e)
}

func (e *ending) vmsPlaced() ([]Breach, error) {
	if !slices.Contains(e.header.Provider.CloudKinds, history.VMKind) {
		return notJudged("the provider has no cloud with VMs")
	}
	breaches := e.Placements(Locator{Locate: e.cloud.Locate})
	for i, b := range breaches {
		if e.rezoned(b.Object) {
			breaches[i].SetAside = "its failure domain was updated in place by an extension, which moves no VM"
		}
	}
	return breaches, nil
}

// rezoned reports whether a Machine was updated in place, and has another failure domain than it began with.
func (e *ending) rezoned(machine history.Key) bool {
	end := e.Latest()
	return end.Born(machine).Get(machine).Text("spec", "failureDomain") != end.Last(machine).Text("spec", "failureDomain") &&
		slices.ContainsFunc(end.Events(history.Call), func(call history.Event) bool {
			return call.Text == history.UpdateMachine && call.Target == machine.Namespace+"/"+machine.Name
		})
}

// rbacKinds are those that give a manager its rights.
var rbacKinds = []string{"Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding", "ServiceAccount"}

func (e *ending) rbacSuffices() (breaches []Breach, _ error) {
	var setAside string
	var own []history.Key
	for _, event := range e.Latest().Events(history.Wrote, history.Denied) {
		switch w := event.Write; {
		case event.Type == history.Denied:
			breaches = append(breaches, Breach{At: event.At, Row: Row{Subject: "a manager", State: "refused", Note: event.Text}, SetAside: setAside})
		// RBAC only grants, so no right is lost by what a step creates, whatever it does with that later.
		case w.Verb == history.Create:
			own = append(own, w.Key)
		case w.Verb != history.Refuse && slices.Contains(rbacKinds, w.Key.Kind) && !slices.Contains(own, w.Key):
			setAside = "a step changed " + w.Key.String()
		}
	}
	return breaches, nil
}

func (e *ending) claimsLast() (breaches []Breach, _ error) {
	// An expectation may be about a fault's effects.
	e = e.beforeRecovery
	seen := map[string]bool{}
	var progress time.Time
	for _, m := range slices.Backward(e.met) {
		// A state on the way to what a later step waited for was meant to pass. A list of failure domains never is.
		_, lasting := m.condition.(FailureDomains)
		passing := !lasting && progress.After(m.at) && !m.condition.Eval(e.At(progress)).OK
		if finding := m.condition.Eval(e.Latest()); !seen[m.Subject] && !passing && !finding.OK {
			if finding.Mistake != nil {
				return nil, blamed(result.BlameInput, m.Line, finding.Mistake.Error())
			}
			breach := Breach{At: FirstBreak(m.condition, e.Record, m.at).At}
			if fault := feltFault(e.Record); fault != nil {
				breach.SetAside = fmt.Sprintf("the fault %q was in progress", fault.Summary)
			} else if !e.Idle && !lasting {
				breach.SetAside = "the managers were still at work"
			}
			for _, breach.Row = range finding.Rows {
				if breach.Note != "" {
					breach.Note = fmt.Sprintf("line %d, %q, is no longer true: %s", m.Line, m.Summary, breach.Note)
					breaches = append(breaches, breach)
				}
			}
		}
		seen[m.Subject], progress = true, history.Latest(progress, m.at)
	}
	return breaches, nil
}

func (e *ending) statusSettles() ([]Breach, error) {
	if !e.Model.Predicts() {
		return notJudged(noModel)
	}
	return e.catchUp(StatusSettles, func(clusters ...pair) Condition { return settled{e.Past, clusters} })
}

func (e *ending) clusterAgrees() ([]Breach, error) {
	return e.catchUp(ClusterAgrees, func(clusters ...pair) Condition { return agreeing(clusters) })
}

// catchUp gives the clusters of which a condition is false some time to make it true.
func (e *ending) catchUp(rule string, condition func(...pair) Condition) (breaches []Breach, _ error) {
	var behind []pair
	for _, c := range e.pairs() {
		finding := condition(c).Eval(e.Latest())
		if finding.OK {
			// They are those of known defects.
			for _, row := range finding.Rows {
				breaches = append(breaches, Breach{At: e.Until, Row: row})
			}
		} else if why := e.heldUp(c); why != "" {
			breaches = append(breaches, Breach{Row: Row{Subject: c.cluster.String()}, SetAside: why})
		} else {
			behind = append(behind, c)
		}
	}
	if behind == nil {
		return breaches, nil
	}
	w, out, err := e.wait(ruleWait{name: rule, condition: condition(behind...), within: scenario.DefaultWithin})
	return append(breaches, late(w.Within, out.At, out.Finding.Rows)...), err
}

// agreeing is true when each Cluster has the failure domains of its infrastructure cluster. Cluster API copies those only
// from one that is provisioned to a Cluster that is not paused, and while neither is being deleted.
type agreeing []pair

func (a agreeing) Scopes() (scopes []history.Scope) {
	for _, c := range a {
		scopes = append(scopes, history.Scope(c.cluster), history.Scope(c.infrastructure))
	}
	return scopes
}

func (a agreeing) Eval(view history.View) (finding Finding) {
	for _, c := range a {
		cluster, infrastructure := view.Get(c.cluster), view.Get(c.infrastructure)
		due := cluster != nil && !cluster.Deleting() && !cluster.Bool("spec", "paused") && !model.AnnotatedPaused(cluster) &&
			capi.Provisioned(infrastructure) && !infrastructure.Deleting()
		if got, want := model.RecordedDomains(cluster), model.RecordedDomains(infrastructure); due && !maps.Equal(got, want) {
			note := fmt.Sprintf("it lists %s, but %s lists %s", withFlags(got), c.infrastructure, withFlags(want))
			finding.Rows = append(finding.Rows, Row{Object: c.cluster, Subject: c.cluster.String(), State: fmt.Sprint(capi.DomainNames(cluster)), Note: note})
		}
	}
	finding.OK = finding.Rows == nil
	return finding
}

func withFlags(controlPlane map[string]bool) string {
	names := slices.Sorted(maps.Keys(controlPlane))
	for i, name := range names {
		if !controlPlane[name] {
			names[i] += " (workers only)"
		}
	}
	return "[" + strings.Join(names, ", ") + "]"
}

// heldUp returns what the scenario has done, and cannot undo, that may keep a cluster's status from being right, or "".
func (e *ending) heldUp(c pair) string {
	for _, d := range e.felt() {
		switch {
		case d.over, d.crash:
		case !scenario.OnlyForMachines(d.manager):
			return "it is behind because " + d.String()
		}
	}
	return e.forged(c, e.Until, "")
}

func (e *ending) writesStop() (breaches []Breach, _ error) {
	if e.Idle {
		return nil, nil
	}
	if fault := feltFault(e.Record); fault != nil {
		return notJudged(fmt.Sprintf("the managers were still at work on the fault %q", fault.Summary))
	}
	var all unwritten
	for _, key := range slices.Concat(e.OfKind(e.InfrastructureKind), e.OfKind(capi.ClusterKind)) {
		if object := e.Latest().Get(key); capi.Provisioned(object) && !object.Deleting() {
			all = append(all, history.Scope(key))
		}
	}
	if all == nil {
		return nil, nil
	}
	w, out, err := e.wait(ruleWait{name: WritesStop, condition: all, within: scenario.DefaultWithin, holds: history.QuietPeriod})
	if err != nil || out.Outcome == Met {
		return nil, err
	}
	changing := map[history.Key]bool{}
	for _, key := range out.record.OfKind(capi.MachineKind) {
		if view := out.record.Latest(); view.Written(history.Scope(key)).After(w.Start) {
			changing[clusterOf(key, view.Last(key))] = true
		}
	}
	for _, scope := range all {
		if w.Judge(unwritten{scope}, out.record, false).Outcome == Met || out.record.Latest().Written(scope).Add(history.QuietPeriod).Before(out.At) {
			continue
		}
		breach := Breach{At: out.At, Row: Row{Subject: history.Key(scope).String(), State: "written to", Note: fmt.Sprintf("after %s, it is still being written to", w.Within)}}
		if changing[history.Key(scope)] {
			breach.SetAside = "its Machines were still changing"
		}
		breaches = append(breaches, breach)
	}
	return breaches, nil
}

// unwritten is always true, and holds only while nothing writes to its objects.
type unwritten []history.Scope

func (u unwritten) Scopes() []history.Scope { return u }

func (u unwritten) Eval(view history.View) Finding {
	var versions []string
	for _, scope := range u {
		versions = append(versions, view.Get(history.Key(scope)).Text("metadata", "resourceVersion"))
	}
	return Finding{OK: true, Stamp: strings.Join(versions, " ")}
}
