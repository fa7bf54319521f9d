package openstack

import (
	"fmt"
	"maps"

	"github.com/capi-sim/simctl/sim"
)

const (
	serverKind   = "CloudServer"
	portKind     = "CloudPort"
	trunkKind    = "CloudTrunk"
	volumeKind   = "CloudVolume"
	balancerKind = "CloudLoadBalancer"
)

// Kinds are those under which scenarios see what a Cloud holds.
func Kinds() []string {
	return []string{sim.VMKind, sim.ZoneKind, serverKind, portKind, trunkKind, volumeKind, balancerKind}
}

// Resources returns all that clients have made. A server is among them, since one that found no host has no VM.
func (c *Cloud) Resources() (resources []sim.Resource) {
	c.session.Lock()
	defer c.session.Unlock()
	add := func(kind, name, zone string, fields map[string]any) {
		resources = append(resources, sim.Resource{Kind: kind, Name: name, Zone: zone, Fields: fields})
	}
	serverNames := map[string]string{}
	for _, s := range c.servers {
		hints := map[string]any{}
		maps.Copy(hints, s.hints)
		delete(hints, "group")
		serverNames[s.ID] = s.Name
		add(serverKind, s.Name, s.zone, map[string]any{"status": c.detail(s).Status, "group": s.group, "hints": hints})
	}
	for _, p := range c.ports {
		add(portKind, p.Name, "", map[string]any{"network": p.network, "subnets": p.subnets, "host": p.Host, "server": serverNames[p.DeviceID]})
	}
	for _, t := range c.trunks {
		add(trunkKind, t.Name, "", nil)
	}
	for _, v := range c.volumes {
		var server string
		if v.server != nil {
			server = v.server.Name
		}
		add(volumeKind, v.Name, v.asked, map[string]any{"size": v.Size, "type": v.Type, "bootable": v.bootable, "server": server})
	}
	for _, b := range c.balancers {
		on, _ := find("Subnet", b.SubnetID, c.subnets...)
		add(balancerKind, b.Name, b.Zone, map[string]any{"subnet": on.Name})
	}
	return resources
}

// DestroyResource implements sim.Destroyer.
func (c *Cloud) DestroyResource(kind, name string) error {
	c.session.Lock()
	defer c.session.Unlock()
	switch kind {
	case serverKind:
		return destroy(c.servers, name, func(s *server) error { c.remove(s); return nil })
	case portKind:
		return destroy(c.ports, name, c.deletePort)
	case trunkKind:
		return destroy(c.trunks, name, c.deleteTrunk)
	case volumeKind:
		return destroy(c.volumes, name, c.deleteVolume)
	default:
		return destroy(c.balancers, name, c.deleteBalancer)
	}
}

func destroy[T listed](items []T, name string, remove func(T) error) error {
	for _, item := range items {
		if item.identity().Name == name {
			return remove(item)
		}
	}
	return fmt.Errorf("none is named %q", name)
}
