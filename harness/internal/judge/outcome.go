package judge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/report/timeline"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// Outcome judges the rest of a record, and returns all that reports say of its scenario but for the logs.
// A record that ends before its verdicts is an error, and never a pass.
func (j *Judge) Outcome(r *history.Record) result.Scenario {
	request := j.Advance(r)
	out := j.header.Scenario
	length := r.Until.Sub(j.header.Began)
	out.DurationSeconds, out.Steps, out.Rules = (length - j.header.Skipped).Seconds(), slices.Clone(out.Steps), j.rules
	if out.Clock == result.SimulatedClock || j.header.Skipped > 0 {
		out.SimulatedSeconds = length.Seconds()
	}
	counts, statuses := effects(r), []result.Status{}
	for i := range out.Steps {
		out.Steps[i] = j.Step(i)
		if j.steps[i] != nil && j.steps[i] == j.step && j.step.Status.OK() {
			// The record ends in it.
			out.Steps[i].Status = result.Error
		}
		out.Steps[i].Effects, statuses = counts[i], append(statuses, out.Steps[i].Status)
	}
	switch {
	case j.failures != nil:
		out.Failure = j.failures[0]
	case len(statuses) == 0 && !j.complete:
	case request != nil || !j.complete || slices.Contains(statuses, result.Skipped):
		out.Failure = result.FailureOf(&Request{})
	case slices.Contains(statuses, result.KnownBug):
		out.Status = result.KnownBug
	case slices.Contains(statuses, result.Fixed):
		out.Status = result.Fixed
	default:
		out.Status = result.Passed
	}
	if out.Failure != nil {
		out.Status = out.Failure.Blame.Status()
	}
	// A stalled machine shows nothing of a change, but a change may call what a simulator lacks.
	if out.Failure == nil || out.Failure.Blame != result.BlameEnvironment || unanswered(r) != "" {
		Accept(&out, j.header.Acceptable)
	}
	if was := j.header.Status; j.header.Redacted && was != out.Status {
		out.Status, out.Failure = result.Error, result.FailureOf(fmt.Errorf("the run gave the status %s, which may rest on credentials that were left out of its record", was))
	}
	for _, e := range r.Latest().Events(history.Warning, history.Gap) {
		out.Warnings = append(out.Warnings, e.Text)
	}
	out.Warnings, out.Reasons = distinct(slices.Concat(out.Warnings, j.warnings)), distinct(j.reasons)
	shown := j.Shown(r)
	out.Timeline = timeline.Build(shown, j.marks, j.header.Began, j.header.Provider.Role)
	out.Placement, out.Lives = j.lives(shown)
	return out
}

// Shown returns the part of a record that reports show. It ends at a step's failure, or before a rule deleted the scenario's objects.
func (j *Judge) Shown(r *history.Record) *history.Record { return r.Cut(cmp.Or(j.shown, r.Until)) }

func distinct(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

func (j *Judge) warn(format string, args ...any) {
	j.warnings = append(j.warnings, fmt.Sprintf(format, args...))
}

// lives returns where the Machines that exist are, and what every Machine went through.
func (j *Judge) lives(record *history.Record) (now []result.Placement, lives []result.Life) {
	locator := Locator{Locate: j.cloud.Locate}
	var keys []history.Key
	for _, version := range record.Versions() {
		if version.Key.Kind == capi.MachineKind && !slices.Contains(keys, version.Key) {
			keys, lives = append(keys, version.Key), append(lives, result.Life{})
		} else if version.Key.Kind != capi.MachineKind && version.Key.Kind != history.VMKind {
			continue
		}
		view := record.At(version.At)
		vms := view.VMs()
		for i, key := range keys {
			life, p := &lives[i], Place(view.Get(key), vms)
			if p.VM != nil || p.Machine != nil && life.CloudZone == "" {
				life.Placement = placement(view, locator, p)
			}
			if state := stateOf(p); life.Phases == nil || life.Phases[len(life.Phases)-1].State != state {
				life.Phases = append(life.Phases, result.Phase{Seconds: version.At.Sub(j.header.Began).Seconds(), State: state})
			}
		}
	}
	view := record.Latest()
	for _, key := range keys {
		if machine := view.Get(key); machine != nil {
			now = append(now, placement(view, locator, Place(machine, view.VMs())))
		}
	}
	slices.SortFunc(now, func(a, b result.Placement) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Machine, b.Machine))
	})
	return now, lives
}

func placement(view history.View, locator Locator, p Placed) result.Placement {
	key := p.Machine.Key()
	out := result.Placement{
		Namespace: key.Namespace, Cluster: p.Cluster(), Machine: key.Name, ControlPlane: p.ControlPlane(), FailureDomain: p.Claim(), CloudZone: p.Zone(),
	}
	if p.VM != nil && p.Claim() != "" {
		if out.Fit = result.FitInside; locator.Fit(view, p.Machine, p.Claim(), *p.VM).Outside != "" {
			out.Fit = result.FitOutside
		}
	}
	return out
}

func stateOf(p Placed) result.MachineState {
	switch {
	case p.Machine == nil:
		return result.MachineGone
	case p.Machine.Deleting():
		return result.MachineDeleting
	case p.Machine.Text("status", "nodeRef", "name") == "":
		return result.MachineStarting
	case p.VM == nil || !p.VM.PoweredOn:
		return result.MachineStopped
	}
	return result.MachineRunning
}
