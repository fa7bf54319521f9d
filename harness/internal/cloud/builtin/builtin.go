// Package builtin registers the clouds.
package builtin

import (
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/cloud/ibm"
	"github.com/capi-sim/simctl/harness/internal/cloud/nutanix"
	"github.com/capi-sim/simctl/harness/internal/cloud/openstack"
	"github.com/capi-sim/simctl/harness/internal/cloud/vsphere"
)

// Clouds has each built-in cloud.
var Clouds = []*cloud.Plugin{
	ibm.Plugin,
	nutanix.Plugin,
	openstack.Plugin,
	vsphere.Plugin,
}
