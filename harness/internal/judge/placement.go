package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
)

const noZone = "no zone"

// Placed is a Machine together with its VM.
type Placed struct {
	Machine history.Object
	// VM is nil if the cloud has none with the Machine's provider ID.
	VM *history.VM
}

// Place finds the VM of a Machine.
func Place(machine history.Object, vms []history.VM) Placed {
	i := slices.IndexFunc(vms, func(vm history.VM) bool { return runsOn(machine, vm.ID) })
	if i < 0 {
		return Placed{Machine: machine}
	}
	return Placed{Machine: machine, VM: &vms[i]}
}

func runsOn(machine history.Object, id string) bool {
	return strings.HasSuffix(strings.ToLower(machine.Text("spec", "providerID")), "/"+strings.ToLower(id))
}

// Cluster returns the name of the Machine's cluster.
func (p Placed) Cluster() string { return p.Machine.Text("spec", "clusterName") }

// ControlPlane reports whether the Machine belongs to a control plane.
func (p Placed) ControlPlane() bool {
	_, ok := p.Machine.Label("cluster.x-k8s.io/control-plane")
	return ok
}

// Claim returns the failure domain that the Machine was given, or else the one that its provider reports.
func (p Placed) Claim() string {
	return cmp.Or(p.Machine.Text("spec", "failureDomain"), p.Machine.Text("status", "failureDomain"))
}

// Zone returns where the VM really is, if anywhere.
func (p Placed) Zone() string {
	if p.VM == nil {
		return ""
	}
	return p.VM.Zone
}

func (p Placed) state() string {
	state := "claims " + cmp.Or(p.Claim(), noZone)
	if p.VM != nil {
		state += ", VM in " + location(*p.VM)
	}
	return state
}

func location(vm history.VM) string {
	if vm.Zone == "" && vm.Location != "" {
		return noZone + " (" + vm.Location + ")"
	}
	return cmp.Or(vm.Zone, noZone)
}

// problem says why the Machine is not running where it claims to, or returns "".
func (p Placed) problem(view history.View, l Locator) string {
	if p.Machine.Deleting() || p.VM == nil {
		return p.idle()
	}
	return cmp.Or(l.misplaced(view, p), p.idle())
}

// idle says why the Machine is not running, or returns "".
func (p Placed) idle() string {
	switch {
	case p.Machine.Deleting():
		return "being deleted"
	case p.Machine.Text("spec", "providerID") == "":
		return strings.TrimSuffix("no provider ID yet: "+strings.Join(strings.Fields(p.awaitedCondition().Text("message")), " "), ": ")
	case p.VM == nil:
		return "the cloud has no VM for " + p.Machine.Text("spec", "providerID")
	case !p.VM.PoweredOn:
		return "the VM is powered off"
	case p.Machine.Text("status", "nodeRef", "name") == "":
		return "no Node yet has its provider ID, " + p.Machine.Text("spec", "providerID")
	}
	return ""
}

// awaitedCondition returns the condition that says what a Machine with no provider ID waits for, or nil.
func (p Placed) awaitedCondition() history.Object {
	for _, conditionType := range []string{"BootstrapConfigReady", "InfrastructureReady"} {
		if c := p.Machine.Condition(conditionType); p.Machine.Text("spec", "providerID") == "" && c.Text("status") != "True" && c.Text("message") != "" {
			return c
		}
	}
	return nil
}

// awaited is awaitedCondition as a fact.
func (p Placed) awaited() result.Fact {
	c := p.awaitedCondition()
	if c == nil || p.Machine.Deleting() {
		return result.Fact{}
	}
	return result.Fact{Kind: capi.MachineKind, Path: "status.conditions." + c.Text("type"), Value: c.Text("status")}
}

// tally counts things by zone. Those in no zone are under "".
type tally map[string]int

func (t tally) String() string {
	var parts []string
	for _, zone := range slices.Sorted(maps.Keys(t)) {
		parts = append(parts, fmt.Sprintf("%d in %s", t[zone], cmp.Or(zone, noZone)))
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}

// matches reports whether the counts are those wanted, where a zone that is left out has none.
func (t tally) matches(want map[string]int) bool {
	want = maps.Clone(want)
	maps.DeleteFunc(want, func(_ string, n int) bool { return n == 0 })
	return maps.Equal(t, want)
}

// VMs is true when the cloud holds Count virtual machines.
type VMs struct {
	Count int
	// Zones, unless nil, is how many each zone holds.
	Zones map[string]int
}

// Scopes implements Condition.
func (VMs) Scopes() []history.Scope { return []history.Scope{{Kind: history.VMKind}} }

// Eval implements Condition.
func (c VMs) Eval(view history.View) Finding {
	vms, counts := view.VMs(), tally{}
	var rows []Row
	for _, vm := range vms {
		counts[vm.Zone]++
		rows = append(rows, Row{Subject: "VM " + vm.Name, State: "in " + location(vm)})
	}
	summary := Row{Subject: "VMs", State: counts.String()}
	switch {
	case len(vms) != c.Count:
		summary.Note = fmt.Sprintf("%d in all, want %d", len(vms), c.Count)
	case c.Zones != nil && !counts.matches(c.Zones):
		summary.Note = "want " + tally(c.Zones).String()
	}
	return Finding{OK: summary.Note == "", Rows: append(rows, summary)}
}
