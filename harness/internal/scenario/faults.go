package scenario

import (
	"fmt"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Fault begins one fault, which lasts until clearFaults or the scenario's end.
// Each kind is a field whose type implements Action.
type Fault struct {
	API      *APIFault     `json:"api,omitempty" doc:"A fault between one manager and the Kubernetes API."`
	VCenter  *VCenterFault `json:"vcenter,omitempty" doc:"A fault in the scenario's vCenter."`
	IBMCloud *IBMFault     `json:"ibmcloud,omitempty" doc:"A fault on one route of IBM Cloud."`
	Prism    *PrismFault   `json:"prism,omitempty" doc:"A fault on one route of the scenario's Prism Central."`

	Extension *ExtensionFault `json:"extension,omitempty" doc:"A lifecycle hook of a runtime extension makes Cluster API wait."`

	At yamlfile.Position `json:"-"`
}

// Kind returns the one field of a valid fault that is set.
func (f *Fault) Kind() Action { return setFields[Action](f)[0].value }

// Summary implements Action.
func (f *Fault) Summary() string { return "fault: " + f.Kind().Summary() }

func (f *Fault) validate(v *validator) {
	v.faults++
	if len(setFields[Action](f)) != 1 {
		v.addf(f.At, "a fault needs exactly one of: %s", fieldNames[Fault, Action]())
		return
	}
	f.Kind().validate(v)
}

// APIFault disturbs one manager's use of one kind, through a proxy in front of the API server.
type APIFault struct {
	Manager      string   `json:"manager" doc:"capi, kubeadm-bootstrap, kubeadm-control-plane, or the provider's family, such as capv."`
	Kind         string   `json:"kind"`
	DropEvents   bool     `json:"dropEvents,omitempty" doc:"Its watches get no events. When the fault ends they expire, so that it lists again."`
	DelayEvents  Duration `json:"delayEvents,omitzero" doc:"Its watches get each event this much later."`
	BreakWatches bool     `json:"breakWatches,omitempty" doc:"Its watches are closed, and new ones refused."`
	FailWrites   bool     `json:"failWrites,omitempty" doc:"Its writes get status 500."`

	At yamlfile.Position `json:"-"`
}

func (f *APIFault) effects() []string {
	var effects []string
	if f.DropEvents {
		effects = append(effects, "drop %s's watch events of %s")
	}
	if f.DelayEvents > 0 {
		effects = append(effects, "delay %s's watch events of %s by "+f.DelayEvents.String())
	}
	if f.BreakWatches {
		effects = append(effects, "break %s's watches of %s")
	}
	if f.FailWrites {
		effects = append(effects, "fail %s's writes to %s")
	}
	return effects
}

// Summary implements Action.
func (f *APIFault) Summary() string { return fmt.Sprintf(f.effects()[0], f.Manager, f.Kind) }

func (f *APIFault) validate(v *validator) {
	v.manager(f.At.Field("manager"), f.Manager)
	if len(f.effects()) != 1 {
		v.addf(f.At, "an api fault needs exactly one of: dropEvents, delayEvents, breakWatches, failWrites")
	}
	if !slices.Contains(v.needs.Proxied, f.Manager) {
		v.needs.Proxied = append(v.needs.Proxied, f.Manager)
	}
}

// ClearFaults ends every fault.
type ClearFaults struct {
	At yamlfile.Position `json:"-"`
}

// Summary implements Action.
func (*ClearFaults) Summary() string { return "clearFaults" }

func (c *ClearFaults) validate(v *validator) {
	if v.faults == 0 && !v.unsure {
		v.addf(c.At, "there is no fault to clear; add a fault step before this one")
	}
	v.faults = 0
}
