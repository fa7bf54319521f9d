package judge

import (
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
)

// Placements finds a VM that, when it first ran, was not where its Machine says, or lacked something that its zone gives it.
func (p Past) Placements(l Locator) (breaches []Breach) {
	end := p.Latest()
	vms := end.Past(history.Scope{Kind: history.VMKind})
	for _, key := range p.OfKind(capi.MachineKind) {
		machine := Placed{Machine: end.Last(key)}
		i := slices.IndexFunc(vms, func(vm history.Version) bool {
			return vm.Object.Bool("poweredOn") && runsOn(machine.Machine, vm.Key.Name)
		})
		if i < 0 || machine.Claim() == "" {
			continue
		}
		machine.VM = new(history.VMOf(vms[i].Object))
		fit := l.Fit(end, machine.Machine, machine.Claim(), *machine.VM)
		note := l.misplaced(end, machine)
		if note == "" && fit.Lacks != nil {
			note = "the VM lacks its zone's " + strings.Join(fit.Lacks, ", and ")
		}
		// A cloud that has no Locate knows a zone by its name alone.
		if (fit.Known || l.Locate == nil) && note != "" {
			breaches = append(breaches, Breach{At: vms[i].At, Row: Row{Object: key, Subject: key.String(), State: machine.state(), Note: note, Defect: defectID(fit.Defect)}})
		}
	}
	return breaches
}

// Gone is true when its scopes hold nothing, but for what was in the cloud before any provider.
type Gone []history.Scope

// Scopes implements Condition.
func (g Gone) Scopes() []history.Scope { return g }

// Eval implements Condition.
func (g Gone) Eval(view history.View) (finding Finding) {
	for _, scope := range g {
		finding.Rows = append(finding.Rows, Absent{Choice{Scope: scope}}.Eval(view).Rows...)
	}
	finding.Rows = slices.DeleteFunc(finding.Rows, func(row Row) bool { return !present(view, row.Object) })
	finding.OK = len(finding.Rows) == 0
	return finding
}

func present(view history.View, key history.Key) bool {
	object := view.Get(key)
	return object != nil && !object.Bool(history.Preexisting)
}
