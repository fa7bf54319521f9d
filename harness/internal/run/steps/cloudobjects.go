package steps

import (
	"fmt"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// checkCloudWrite validates a patch of one of the cloud's objects or, with none, its deletion.
func checkCloudWrite(v *scenario.Validator, at yamlfile.Position, kind string, merge scenario.Object) {
	if kind != history.ZoneKind {
		v.Addf(at, "only the provider can change a %s; remove this step", kind)
	} else if err := cloud.CheckZonePatch(merge); err != nil && merge != nil {
		v.Addf(at, "%v", err)
	}
}

// writeCloud patches zones of the cloud or, with no patch, deletes them.
func (c *Context) writeCloud(kind string, names []string, merge scenario.Object) error {
	for _, name := range names {
		done, err := c.Cloud.WriteZone(name, merge)
		if err != nil {
			return result.Blamed(result.BlameInput, fmt.Errorf("%s %s cannot be %s: %w", kind, name, done, err))
		}
		c.History.Changef("%s %s %s", kind, name, done)
	}
	return nil
}
