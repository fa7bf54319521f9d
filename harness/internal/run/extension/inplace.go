package extension

import (
	"cmp"
	"encoding/json"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/capi-sim/simctl/harness/internal/history"
)

// The hooks of an update in place. Releases of Cluster API that lack them refuse an extension that has them.
const (
	canUpdateMachine    = "CanUpdateMachine"
	canUpdateMachineSet = "CanUpdateMachineSet"
	updateMachine       = history.UpdateMachine
)

var inPlaceHooks = []string{canUpdateMachine, canUpdateMachineSet, updateMachine}

// updated is the current or the desired side of an update: a Machine or a MachineSet, with what bootstraps it.
type updated struct {
	Machine                 history.Object `json:"machine"`
	MachineSet              history.Object `json:"machineSet"`
	BootstrapConfig         history.Object `json:"bootstrapConfig"`
	BootstrapConfigTemplate history.Object `json:"bootstrapConfigTemplate"`
}

// offer is the part of a response that says which changes can be made in place.
type offer struct {
	MachineSet              *patch `json:"machineSetPatch,omitempty"`
	BootstrapConfig         *patch `json:"bootstrapConfigPatch,omitempty"`
	BootstrapConfigTemplate *patch `json:"bootstrapConfigTemplatePatch,omitempty"`
}

// offerFor takes changes to the bootstrap configuration, and to a pool's failure domain. No simulator could
// follow one of the version or the infrastructure, so those are left for Cluster API to replace the Machine.
func offerFor(current, desired updated) (o offer, err error) {
	between := func(from, to history.Object, part func(history.Object) any) *patch {
		if from == nil || to == nil {
			return nil
		}
		before, errBefore := json.Marshal(map[string]any{"spec": part(from)})
		after, errAfter := json.Marshal(map[string]any{"spec": part(to)})
		data, errPatch := jsonpatch.CreateMergePatch(before, after)
		err = cmp.Or(err, errBefore, errAfter, errPatch)
		return &patch{PatchType: mergePatch, Patch: data}
	}
	spec := func(object history.Object) any { return object["spec"] }
	zone := func(set history.Object) any {
		return map[string]any{"template": map[string]any{"spec": map[string]any{"failureDomain": set.Map("spec", "template", "spec")["failureDomain"]}}}
	}
	o.MachineSet = between(current.MachineSet, desired.MachineSet, zone)
	o.BootstrapConfig = between(current.BootstrapConfig, desired.BootstrapConfig, spec)
	o.BootstrapConfigTemplate = between(current.BootstrapConfigTemplate, desired.BootstrapConfigTemplate, spec)
	return o, err
}
