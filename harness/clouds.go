package harness

import (
	"github.com/capi-sim/simctl/harness/internal/cloud/builtin"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario/catalog"
)

var clouds = builtin.Clouds

// load is catalog.Load with every word and cloud.
func load(q catalog.Query) (*catalog.Set, error) {
	q.Core, q.Clouds = steps.Vocabulary, clouds
	return catalog.Load(q)
}
