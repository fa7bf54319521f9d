package harness

import (
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/cloud/ibm"
	"github.com/capi-sim/simctl/harness/internal/cloud/nutanix"
	"github.com/capi-sim/simctl/harness/internal/cloud/vsphere"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario/catalog"
)

// clouds registers each built-in cloud.
var clouds = []*cloud.Plugin{
	ibm.Plugin,
	nutanix.Plugin,
	vsphere.Plugin,
}

// load is catalog.Load with every word and cloud.
func load(q catalog.Query) (*catalog.Set, error) {
	q.Core, q.Clouds = steps.Vocabulary, clouds
	return catalog.Load(q)
}
