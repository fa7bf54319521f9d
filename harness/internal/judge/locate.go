package judge

import (
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/model"
)

// Fit is how a VM compares with a failure domain.
type Fit struct {
	// Known is set if an object defines the domain. Otherwise its name is taken for that of a zone of the cloud.
	Known bool
	// Outside says where the domain points, such as "compute cluster a", if the VM does not lie there.
	Outside string
	// Lacks lists what the domain gives and the VM has not, such as "datastore a (it has b)".
	// A VM has all of that only once it is powered on, and a step may take some away afterwards.
	Lacks []string
	// Defect is the known one that accounts for all of that, if one does.
	Defect *model.Defect
}

// Locate is a cloud's comparison of a Machine's VM with a failure domain. It reads the domain's
// objects with View.Last, so that one deleted since still counts, and returns the zero Fit if there are none.
type Locate func(view history.View, machine history.Object, domain string, vm history.VM) Fit

// Locator resolves failure domains to places in the cloud. The zero value compares names.
type Locator struct {
	Locate Locate `json:"-"`
	// Reads holds all that Locate reads, besides the Machine's Cluster.
	Reads []history.Scope
}

// Fit compares a Machine's VM with a failure domain as that was when the Machine or the VM was
// made, whichever fits better: a provider may read it at any time in between, and moves no VM afterwards.
func (l Locator) Fit(view history.View, machine history.Object, domain string, vm history.VM) Fit {
	var best Fit
	if l.Locate != nil {
		for _, then := range []history.View{view.Born(history.Key{Kind: history.VMKind, Name: vm.ID}), view.Born(machine.Key())} {
			if fit := l.Locate(then, machine, domain, vm); fit.Known && (!best.Known || fit.better(best)) {
				best = fit
			}
		}
		// The watch of a domain may trail that of a Machine.
		if !best.Known {
			best = l.Locate(view, machine, domain, vm)
		}
	}
	if !best.Known && domain != vm.Zone {
		best.Outside = "zone " + domain
	}
	return best
}

func (f Fit) better(than Fit) bool {
	if (f.Outside == "") != (than.Outside == "") {
		return f.Outside == ""
	}
	return len(f.Lacks) < len(than.Lacks)
}

// misplaced says how a Machine's VM is not where the Machine says, or returns "".
func (l Locator) misplaced(view history.View, p Placed) string {
	if p.Claim() == "" {
		return ""
	}
	if fit := l.Fit(view, p.Machine, p.Claim(), *p.VM); fit.Outside != "" && fit.Known {
		return "the VM is not in " + p.Claim() + ", which is " + fit.Outside
	} else if fit.Outside != "" {
		return "the VM is not in " + p.Claim()
	}
	if reported := p.Machine.Text("status", "failureDomain"); reported != "" && reported != p.Claim() {
		return "status.failureDomain says " + reported
	}
	return ""
}

// zone returns the name under which a Machine's VM counts. That is the Machine's own failure domain if
// the VM lies there, so of two domains that point to one place it is in only one. Failing that it is the
// first of some names that points to where the VM is, or else the cloud's name for the zone.
func (l Locator) zone(view history.View, p Placed, names []string) string {
	for _, name := range append([]string{p.Claim()}, names...) {
		if name != "" && l.Fit(view, p.Machine, name, *p.VM).Outside == "" {
			return name
		}
	}
	return p.VM.Zone
}
