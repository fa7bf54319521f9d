package steps

import (
	"cmp"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// lives returns where the Machines that exist are, and what every Machine went through.
func (x *Execution) lives(record *history.Record) (now []result.Placement, lives []result.Life) {
	locator := check.Locator{Locate: x.Definition.Plugin.Locate}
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
			life, p := &lives[i], check.Place(view.Get(key), vms)
			if p.VM != nil || p.Machine != nil && life.CloudZone == "" {
				life.Placement = placement(view, locator, p)
			}
			if state := stateOf(p); life.Phases == nil || life.Phases[len(life.Phases)-1].State != state {
				life.Phases = append(life.Phases, result.Phase{Seconds: version.At.Sub(x.began).Seconds(), State: state})
			}
		}
	}
	view := record.Latest()
	for _, key := range keys {
		if machine := view.Get(key); machine != nil {
			now = append(now, placement(view, locator, check.Place(machine, view.VMs())))
		}
	}
	slices.SortFunc(now, func(a, b result.Placement) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Machine, b.Machine))
	})
	return now, lives
}

func placement(view history.View, locator check.Locator, p check.Placed) result.Placement {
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

func stateOf(p check.Placed) result.MachineState {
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
