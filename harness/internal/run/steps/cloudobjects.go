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
	if v.Cloud.CheckPatch == nil {
		v.Addf(at, "only the provider can change a %s; remove this step", kind)
	} else if err := v.Cloud.CheckPatch(kind, merge); err != nil && merge != nil {
		v.Addf(at, "%v", err)
	}
}

// unreconciledHints points out the infrastructure clusters that nothing has written to since the cloud's zones last changed.
func (x *Execution) unreconciledHints(view history.View, subjects []history.Key) (why []string) {
	kind := x.Definition.ZoneKind()
	changed := view.Written(history.Scope{Kind: kind})
	for _, key := range subjects {
		if x.inCloud(kind) && key.Kind == x.Definition.InfrastructureKind() && view.Get(key) != nil && changed.After(view.Written(history.Scope(key))) {
			why = append(why, fmt.Sprintf("Nothing has written to %s since the cloud's zones changed, and no watch tells %s of those. To have it look before its resync, patch an annotation on it.",
				key, x.Definition.Family))
		}
	}
	return why
}

// writeCloud patches objects of the cloud or, with no patch, deletes them.
func (x *Execution) writeCloud(kind string, names []string, merge scenario.Object) error {
	for _, name := range names {
		done, err := x.cloud.(cloud.Writer).Write(kind, name, merge)
		if err != nil {
			return result.Blamed(result.BlameInput, fmt.Errorf("%s %s cannot be %s: %w", kind, name, done, err))
		}
		x.changed("%s %s %s", kind, name, done)
	}
	return nil
}
