package openstack

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim"
)

// Zones adds availability zones to services other than Nova.
type Zones struct {
	VolumeZones       []string `json:"volumeZones,omitempty" doc:"Cinder's."`
	LoadBalancerZones []string `json:"loadBalancerZones,omitempty" doc:"Octavia's."`

	At yamlfile.Position `json:"-"`
}

func (z *Zones) names() []string { return slices.Concat(z.VolumeZones, z.LoadBalancerZones) }

// Summary implements scenario.Action.
func (z *Zones) Summary() string { return "openstack zones " + strings.Join(z.names(), ", ") }

// Validate implements scenario.Action.
func (z *Zones) Validate(v *scenario.Validator) {
	switch names := z.names(); {
	case len(names) == 0:
		v.Addf(z.At, "openstack needs volumeZones or loadBalancerZones")
	case slices.Contains(names, ""):
		v.Addf(z.At, "a zone's name is empty")
	}
}

// Perform implements cloud.Verb.
func (z *Zones) Perform(_ context.Context, c sim.Cloud) error {
	for _, name := range z.VolumeZones {
		c.(instance).AddVolumeZone(name)
	}
	for _, name := range z.LoadBalancerZones {
		c.(instance).AddBalancerZone(name)
	}
	return nil
}

// ServerError puts servers that exist in ERROR.
type ServerError struct {
	Prefix string `json:"prefix" doc:"Their names begin with this."`

	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (f *ServerError) Summary() string { return "the servers " + f.Prefix + "* are in ERROR" }

// Validate implements scenario.Action.
func (f *ServerError) Validate(v *scenario.Validator) {
	if f.Prefix == "" {
		v.Addf(f.At.Field("prefix"), "prefix is empty; give the name of a server, or its beginning")
	}
}

// Inject implements cloud.Fault.
func (f *ServerError) Inject(c *cloud.Cloud, hits *atomic.Int64) (end func(), err error) {
	count, restore := c.Simulator.(instance).PutInError(f.Prefix)
	hits.Add(int64(count))
	c.Sync()
	return func() {
		restore()
		c.Sync()
	}, nil
}
