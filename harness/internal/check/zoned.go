package check

import (
	"slices"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/model"
)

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
