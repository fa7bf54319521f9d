package steps

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim"
)

// Outage takes zones of the cloud down. It changes nothing in the management cluster.
type Outage struct {
	Zones        []string `json:"zones"`
	Disconnected bool     `json:"disconnected,omitempty" doc:"Their VMs cannot be powered off or deleted either."`

	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (o *Outage) Summary() string {
	if o.Disconnected {
		return "outage of " + words(o.Zones) + ", disconnected"
	}
	return "outage of " + words(o.Zones)
}

// Validate implements scenario.Action.
func (o *Outage) Validate(v *scenario.Validator) {
	v.Supports(o.At, v.Provider.VMs, "outages")
	if len(o.Zones) == 0 {
		v.Addf(o.At.Field("zones"), "zones is empty; name at least one zone")
	}
	for _, zone := range o.Zones {
		v.CloudZone(o.At.Field("zones"), zone)
	}
}

// inject takes effect at once, even on a zone with no VMs, which the cloud then reports as down.
func (o *Outage) inject(_ context.Context, c *Context, hits *atomic.Int64) (end func(), err error) {
	vms, state := c.Cloud.VMs(), sim.Down
	if o.Disconnected {
		state = sim.Disconnected
	}
	for _, zone := range o.Zones {
		// Faults add up, so a second outage does not connect a zone again.
		if slices.ContainsFunc(c.faults, func(f activeFault) bool {
			earlier, ok := f.kind().(*Outage)
			return ok && earlier.Disconnected && slices.Contains(earlier.Zones, zone)
		}) {
			continue
		}
		if err := vms.SetZoneState(zone, state); err != nil {
			return nil, result.Blamed(result.BlameInput, err)
		}
	}
	hits.Add(1)
	c.Cloud.Sync()
	return func() {
		for _, zone := range o.Zones {
			if err := vms.SetZoneState(zone, sim.Up); err != nil {
				c.History.Warnf("zone %s did not come back: %v", zone, err)
			}
		}
		c.Cloud.Sync()
	}, nil
}
