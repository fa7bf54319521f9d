package ibmcloud

import (
	"slices"

	"github.com/capi-sim/simctl/sim"
)

// The kinds of what a resource group holds, besides instances.
const (
	SubnetKind        = "CloudSubnet"
	VPCKind           = "CloudVPC"
	WorkspaceKind     = "CloudWorkspace"
	dhcpKind          = "CloudDHCPServer"
	balancerKind      = "CloudLoadBalancer"
	gatewayKind       = "CloudTransitGateway"
	connectionKind    = "CloudGatewayConnection"
	publicGatewayKind = "CloudPublicGateway"
	volumeKind        = "CloudVolume"
)

// Kinds are those under which scenarios see what a resource group holds.
func Kinds() []string {
	return []string{sim.VMKind, SubnetKind, VPCKind, WorkspaceKind, dhcpKind, balancerKind, gatewayKind, connectionKind, publicGatewayKind, volumeKind}
}

type fields = map[string]any

// Resources returns what a resource group holds, oldest first within a kind. What is being deleted is left out.
func (c *Cloud) Resources(resourceGroup string) (resources []sim.Resource) {
	c.mu.Lock()
	defer c.mu.Unlock()
	add := func(kind string, o *resource, name, zone string, more fields) {
		if o.group.name == resourceGroup {
			more["tags"] = append([]string{}, o.tags...)
			resources = append(resources, sim.Resource{Kind: kind, Name: name, Zone: zone, Preexisting: o.added, Fields: more})
		}
	}
	for _, v := range c.vpcs {
		add(VPCKind, &v.resource, v.name, "", fields{"region": v.scope})
	}
	for _, s := range c.subnets {
		// Its name is one that reports can show.
		add(SubnetKind, &s.resource, s.vpc.name+"/"+s.zone+"/"+s.name, s.zone,
			fields{"id": s.id, "name": s.name, "vpc": s.vpc.name, "vpcID": s.vpc.id, "cidr": s.cidr.String(), "publicGateway": s.gateway != nil})
	}
	for _, g := range c.publicGateways {
		add(publicGatewayKind, &g.resource, g.name, g.zone, fields{"vpc": g.vpc.name})
	}
	for _, b := range c.balancers.where(func(b *balancer) bool { return b.goneAt.IsZero() }) {
		add(balancerKind, &b.resource, b.name, "", fields{"subnets": slices.Sorted(slices.Values(wires(b.subnets, func(s *subnet) string { return s.name })))})
	}
	for _, v := range c.volumes {
		more := fields{"capacity": v.capacity, "instance": ""}
		if v.instance != nil {
			more["instance"] = v.instance.name
		}
		add(volumeKind, &v.resource, v.name, v.zone, more)
	}
	for _, w := range c.workspaces.where(func(w *workspace) bool { return !w.removed }) {
		add(WorkspaceKind, &w.resource, w.name, w.zone, fields{})
	}
	for _, d := range c.dhcpServers {
		add(dhcpKind, &d.resource, d.name, "", fields{})
	}
	for _, g := range c.gateways {
		add(gatewayKind, &g.resource, g.name, "", fields{"location": g.location, "global": g.global})
	}
	for _, n := range c.connections {
		add(connectionKind, &n.resource, n.name, "", fields{})
	}
	return resources
}

// Placements returns the instances of a resource group, oldest first.
func (c *Cloud) Placements(resourceGroup string) []sim.Placement {
	c.mu.Lock()
	defer c.mu.Unlock()
	return wires(c.instances.where(func(i *instance) bool { return i.group.name == resourceGroup }), func(i *instance) sim.Placement {
		return sim.Placement{ID: i.id, Name: i.name, Zone: i.subnet.zone, PoweredOn: !i.stopped, Host: i.host, Networks: []string{i.subnet.name}}
	})
}
