package openstack

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/rest"
)

type zone struct {
	sim.Zone
	state sim.ZoneState
}

// Zones returns every availability zone, oldest first.
func (c *Cloud) Zones() []sim.Zone {
	c.session.Lock()
	defer c.session.Unlock()
	zones := make([]sim.Zone, len(c.zones))
	for i, z := range c.zones {
		zones[i] = z.Zone
	}
	return zones
}

// AddZone makes an availability zone, unless it exists.
func (c *Cloud) AddZone(name string) {
	_ = c.change(func() error {
		if c.zone(name) == nil {
			c.zones = append(c.zones, &zone{Zone: sim.Zone{Name: name, Available: true}})
		}
		return nil
	})
}

// SetZoneAvailable enables or disables a zone's hosts. Its servers run on.
func (c *Cloud) SetZoneAvailable(name string, available bool) error {
	return c.changeZone(name, func(z *zone) error {
		z.Available = available
		return nil
	})
}

// RemoveZone removes a zone that has no servers.
func (c *Cloud) RemoveZone(name string) error {
	return c.changeZone(name, func(z *zone) error {
		if i := slices.IndexFunc(c.servers, func(s *server) bool { return s.zone == z }); i >= 0 {
			return fmt.Errorf("server %s is in it; make the zone unavailable instead", c.servers[i].Name)
		}
		c.zones = slices.DeleteFunc(c.zones, func(other *zone) bool { return other == z })
		return nil
	})
}

// SetZoneState stops or starts a zone's hosts, and so its servers. Unless it is up, a new server there ends in ERROR.
// While it is disconnected, the deletion of a server is accepted and does not finish.
func (c *Cloud) SetZoneState(name string, state sim.ZoneState) error {
	return c.changeZone(name, func(z *zone) error {
		z.state = state
		for _, s := range slices.Clone(c.servers) {
			if s.zone == z {
				c.settle(s)
			}
		}
		return nil
	})
}

func (c *Cloud) changeZone(name string, effect func(*zone) error) error {
	return c.change(func() error {
		if z := c.zone(name); z != nil {
			return effect(z)
		}
		return fmt.Errorf("there is no availability zone %q", name)
	})
}

func (c *Cloud) zone(name string) *zone {
	return rest.First(c.zones, func(z *zone) bool { return z.Name == name })
}

// listZones has the available zones first, as Nova does.
func (c *Cloud) listZones(*rest.Request) (rest.Reply, error) {
	type info struct {
		Name  string          `json:"zoneName"`
		State map[string]bool `json:"zoneState"`
		// Hosts is null in all but the administrator's list.
		Hosts *struct{} `json:"hosts"`
	}
	infos := []info{}
	for _, available := range []bool{true, false} {
		for _, z := range c.zones {
			if z.Available == available {
				infos = append(infos, info{Name: z.Name, State: map[string]bool{"available": available}})
			}
		}
	}
	return reply(http.StatusOK, "availabilityZoneInfo", infos)
}
