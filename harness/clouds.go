package harness

import (
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/cloud/ibm"
	"github.com/capi-sim/simctl/harness/internal/cloud/nutanix"
	"github.com/capi-sim/simctl/harness/internal/cloud/vsphere"
)

// clouds registers each built-in cloud.
var clouds = []*cloud.Plugin{
	ibm.Plugin,
	nutanix.Plugin,
	vsphere.Plugin,
}
