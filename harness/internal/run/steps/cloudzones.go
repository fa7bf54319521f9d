package steps

import (
	"context"
	"fmt"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// availability reads the one patch that a zone of the cloud takes.
func availability(merge scenario.Object) (available, ok bool) {
	spec := history.Object(merge).Map("spec")
	available, ok = spec["available"].(bool)
	return available, ok && len(merge) == 1 && len(spec) == 1
}

func checkCloudZonePatch(v *scenario.Validator, at yamlfile.Position, merge scenario.Object) {
	if _, ok := availability(merge); !ok {
		v.Addf(at, "all that can be patched in a %s is whether it is available; write {spec: {available: false}} or {spec: {available: true}}", history.ZoneKind)
	}
}

// checkNeedsObjects reports the keys of a step that mean nothing for a zone which exists only in the cloud.
func checkNeedsObjects(v *scenario.Validator, at yamlfile.Position, keys ...string) {
	for _, key := range keys {
		if v.Provider.ZonesInCloud && at.Has(key) {
			v.Addf(at.Field(key), "the zones of %s exist only in its cloud, so they have no %s; remove it", v.Provider.Name, key)
		}
	}
}

func (x *Execution) addCloudZones(ctx context.Context, step *AddZones) error {
	for _, name := range step.Names {
		if _, err := x.cloud.AddZone(ctx, name, step.Cloud); err != nil {
			return fmt.Errorf("making zone %s in the cloud: %w", name, err)
		}
		x.changed("%s %s created", history.ZoneKind, name)
	}
	if merge := step.Patches[history.ZoneKind]; merge != nil {
		return x.writeCloudZones(step.Names, merge)
	}
	return nil
}

// untold points out the infrastructure clusters that nothing has written to since the cloud's zones last changed.
func (x *Execution) untold(view history.View, subjects []history.Key) (why []string) {
	changed := view.Written(history.Scope{Kind: history.ZoneKind})
	for _, key := range subjects {
		if x.Definition.ZonesInCloud() && key.Kind == x.Definition.InfrastructureKind() && view.Get(key) != nil && changed.After(view.Written(history.Scope(key))) {
			why = append(why, fmt.Sprintf("Nothing has written to %s since the cloud's zones changed, and no watch tells %s of those. To have it look before its resync, patch an annotation on it.",
				key, x.Definition.Family))
		}
	}
	return why
}

// writeCloudZones patches zones of the cloud or, with no patch, removes them.
func (x *Execution) writeCloudZones(names []string, merge scenario.Object) error {
	keeper := x.cloud.(cloud.ZoneKeeper)
	write, done := keeper.RemoveZone, "removed"
	if available, ok := availability(merge); ok {
		write = func(name string) error { return keeper.SetZoneAvailable(name, available) }
		done = map[bool]string{true: "made available", false: "made unavailable"}[available]
	}
	for _, name := range names {
		if err := write(name); err != nil {
			return result.Blamed(result.BlameInput, fmt.Errorf("%s %s cannot be %s: %w", history.ZoneKind, name, done, err))
		}
		x.changed("%s %s %s", history.ZoneKind, name, done)
	}
	return nil
}
