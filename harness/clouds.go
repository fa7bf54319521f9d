package harness

import (
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/cloud/builtin"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario/catalog"
	"github.com/capi-sim/simctl/sim"
	"slices"
)

var clouds = builtin.Clouds

// Register adds a cloud, which provider definitions can then name. Call it before anything else of this package, as from
// TestMain. It panics if the plugin is not valid, or its name is taken.
func Register(plugin sim.Plugin) {
	registered, err := cloud.External(plugin, steps.Vocabulary, clouds)
	if err != nil {
		panic("harness.Register: " + err.Error())
	}
	clouds = append(slices.Clip(clouds), registered)
}

// load is catalog.Load with every word and cloud.
func load(q catalog.Query) (*catalog.Set, error) {
	q.Core, q.Clouds = steps.Vocabulary, clouds
	return catalog.Load(q)
}
