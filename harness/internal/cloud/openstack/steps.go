package openstack

import (
	"fmt"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/sim/openstack"
)

// Fault makes one route of the scenario's OpenStack misbehave.
type Fault struct{ cloud.RouteFault }

// Summary implements scenario.Action.
func (f *Fault) Summary() string { return f.Describe("OpenStack's") }

// Validate implements scenario.Action.
func (f *Fault) Validate(v *scenario.Validator) { f.Check(v, openstack.Routes()) }

func checkPatch(kind string, merge scenario.Object) error {
	spec := history.Object(merge).Map("spec")
	if _, ok := spec["available"].(bool); !ok || len(merge) > 1 || len(spec) > 1 {
		return fmt.Errorf("all that can be patched in a %s is whether it is available; write {spec: {available: false}} or {spec: {available: true}}", kind)
	}
	return nil
}

// Write implements cloud.Writer. A zone that is not available stays in Nova's list, and its servers run on.
func (c *instance) Write(_, name string, merge scenario.Object) (done string, err error) {
	switch {
	case merge == nil:
		return "removed", c.api.RemoveZone(name)
	case history.Object(merge).Bool("spec", "available"):
		return "made available", c.api.SetZoneAvailable(name, true)
	}
	return "made unavailable", c.api.SetZoneAvailable(name, false)
}
