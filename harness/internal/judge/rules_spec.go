package judge

import (
	"fmt"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/model"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// checkMachines sees to it that the rules have something to judge in a spec. Cluster API's own checks pass over a Machine with no failure domain, and so does vms-placed.
func (e *ending) checkMachines() error {
	if e.OfKind(capi.MachineKind) == nil {
		return blamed(result.BlameInput, 0, "the spec made no Machine in a namespace that was adopted, so there is nothing to judge")
	}
	switch breaches, unasked := e.Unzoned(); {
	case !e.NeedZones:
	case breaches != nil:
		return blamed(result.BlameProvider, 0, fmt.Sprintf("the control-plane %s %s, though its cluster has zones", breaches[0].Subject, breaches[0].State))
	case unasked != nil:
		return blamed(result.BlameInput, 0, fmt.Sprintf("the control-plane %s %s, since the flavor uses none of the zones; edit it so that it does, or set zones: 0", unasked[0].Subject, unasked[0].State))
	}
	return nil
}

// Unzoned finds each control-plane Machine, even one that is gone, that was given no failure domain. unasked holds those
// whose cluster, by the model, had none to offer when they were made, and so are not the provider's fault.
func (p Past) Unzoned() (breaches, unasked []Breach) {
	end := p.Latest()
	for _, key := range p.OfKind(capi.MachineKind) {
		machine := Placed{Machine: end.Last(key)}
		// A domain that the provider reports afterwards is wherever the VM happened to land.
		if !machine.ControlPlane() || machine.Machine.Text("spec", "failureDomain") != "" {
			continue
		}
		breach := Breach{At: p.Of(key)[0].At, Row: Row{Subject: key.String(), State: "has no spec.failureDomain"}}
		if slices.ContainsFunc(p.pairs(), func(c pair) bool {
			if c.cluster.Namespace != key.Namespace || c.cluster.Name != machine.Cluster() || !p.Model.Predicts() {
				return false
			}
			cluster := p.explain(c, breach.At, breach.At)
			return !cluster.Undetermined && !slices.ContainsFunc(cluster.Zones, func(z model.Zone) bool { return z.ControlPlane })
		}) {
			unasked = append(unasked, breach)
		} else {
			breaches = append(breaches, breach)
		}
	}
	return breaches, unasked
}
