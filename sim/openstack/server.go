package openstack

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/workload"
)

var _ sim.VMs = (*Cloud)(nil)

type phase int

const (
	building phase = iota
	built
	// failed servers found no host.
	failed
)

type server struct {
	resource
	zone     *zone
	userData []byte
	phase    phase
	// stopped and deleted are what has been asked for, and running what is.
	stopped, deleted, running bool
}

// noZone is the place of a server that asks for no zone. A real scheduler would
// choose one, and so now and then hide a caller that had dropped its zone.
func noZone() *zone { return &zone{Zone: sim.Zone{Available: true}} }

// Placements returns every server that has a host or waits for one, oldest first.
func (c *Cloud) Placements() (placements []sim.Placement) {
	c.session.Lock()
	defer c.session.Unlock()
	for _, s := range c.servers {
		if s.phase != failed {
			placements = append(placements, sim.Placement{
				ID: s.ID, Name: s.Name, Zone: s.zone.Name, Cluster: cmp.Or(s.zone.Name, defaultZone), Location: "availability zone " + cmp.Or(s.zone.Name, defaultZone), PoweredOn: s.running,
				Networks: slices.Repeat([]string{Network}, len(c.portsOf(s))),
			})
		}
	}
	return placements
}

// PowerOffVM stops a server, and its guest.
func (c *Cloud) PowerOffVM(id string) error {
	return c.changeServer(id, sim.Disconnected, func(s *server) { s.stopped = true })
}

// PowerOnVM starts a server, and its guest.
func (c *Cloud) PowerOnVM(id string) error {
	return c.changeServer(id, sim.Up, func(s *server) { s.stopped = false })
}

// DestroyVM stops and removes a server, and leaves its ports.
func (c *Cloud) DestroyVM(id string) error {
	return c.changeServer(id, sim.Disconnected, c.remove)
}

// changeServer fails if the server's zone is in a worse state than worst.
func (c *Cloud) changeServer(id string, worst sim.ZoneState, effect func(*server)) error {
	return c.change(func() error {
		s, err := find("Instance", id, c.servers...)
		if err != nil {
			return err
		} else if s.zone.state > worst {
			return fmt.Errorf("availability zone %s is down", s.zone.Name)
		}
		effect(s)
		c.settle(s)
		return nil
	})
}

func (c *Cloud) remove(s *server) {
	s.deleted = true
	c.detach(s)
	c.servers = slices.DeleteFunc(c.servers, func(other *server) bool { return other == s })
}

func (c *Cloud) detach(s *server) {
	for _, p := range c.portsOf(s) {
		p.DeviceID = ""
	}
}

// settle brings a server and its guest as near to what has been asked for as its zone allows.
func (c *Cloud) settle(s *server) {
	if s.deleted && s.zone.state != sim.Disconnected {
		c.remove(s)
	}
	was := s.running
	s.running = s.phase == built && s.zone.state == sim.Up && !s.stopped && !s.deleted
	switch providerID := "openstack:///" + s.ID; {
	case s.running && !was:
		c.session.Boot(workload.Guest{Name: s.Name, ProviderID: providerID, CloudInit: s.userData})
	case was && !s.running:
		c.session.Guests.Shutdown(providerID)
	}
}
