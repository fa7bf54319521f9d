package steps

import (
	"fmt"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim"
)

// checkCloudWrite validates a patch of one of the cloud's objects or, with none, its deletion.
func checkCloudWrite(v *scenario.Validator, at yamlfile.Position, kind string, merge scenario.Object) {
	if merge == nil {
		return
	}
	if kind != history.ZoneKind {
		v.Addf(at, "only the provider can change a %s; a step can only delete it", kind)
	} else if err := cloud.CheckZonePatch(merge); err != nil {
		v.Addf(at, "%v", err)
	}
}

// writeCloud patches zones of the cloud or, with no patch, deletes those or its resources.
func (c *Context) writeCloud(kind string, names []string, merge scenario.Object) error {
	if kind != history.ZoneKind {
		return c.destroy(kind, names)
	}
	for _, name := range names {
		done, err := c.Cloud.WriteZone(name, merge)
		if err != nil {
			return result.Blamed(result.BlameInput, fmt.Errorf("%s %s cannot be %s: %w", kind, name, done, err))
		}
		c.History.Changef("%s %s %s", kind, name, done)
	}
	return nil
}

func (c *Context) destroy(kind string, names []string) error {
	destroyer, ok := c.Cloud.Simulator.(sim.Destroyer)
	if !ok {
		return result.Blamed(result.BlameInput, fmt.Errorf("in this cloud only the provider can delete a %s; remove this step", kind))
	}
	for _, name := range names {
		if err := destroyer.DestroyResource(kind, name); err != nil {
			return result.Blamed(result.BlameInput, fmt.Errorf("%s %s cannot be destroyed: %w", kind, name, err))
		}
		c.cloudChanged(kind + " " + name + " destroyed")
	}
	return nil
}
