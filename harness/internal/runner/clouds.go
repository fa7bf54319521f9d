package runner

import (
	"maps"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/provider"
	"github.com/capi-sim/simctl/harness/internal/provider/ibm"
	"github.com/capi-sim/simctl/harness/internal/provider/nutanix"
	"github.com/capi-sim/simctl/harness/internal/provider/vsphere"
)

// clouds holds the driver of each simulator that a definition can name.
var clouds = map[string]provider.NewDriver{
	"ibmcloud": ibm.New,
	"prism":    nutanix.New,
	"vsphere":  vsphere.New,
}

// Clouds names the built-in simulators.
func Clouds() []string { return slices.Sorted(maps.Keys(clouds)) }

func newDriver(d *provider.Definition) (provider.Driver, error) {
	if d.Cloud == "" {
		return provider.NoCloud{}, nil
	}
	return clouds[d.Cloud](d)
}
