package ibm

import (
	"cmp"
	"context"
	"net/netip"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim/ibmcloud"
)

// The kinds of which only names are recorded.
const (
	workspaceKind  = "CloudWorkspace"
	dhcpKind       = "CloudDHCPServer"
	balancerKind   = "CloudLoadBalancer"
	gatewayKind    = "CloudTransitGateway"
	connectionKind = "CloudGatewayConnection"
)

// group is one scenario's resource group, named after its namespace.
type group struct {
	cloud.Recorder
	driver *driver
	name   string
}

func (g *group) Variables() cloud.Variables {
	return cloud.Variables{"IBM_RESOURCE_GROUP": g.name, "IBM_REGION": region, "IBM_POWERVS_ZONE": "mad02"}
}

func (g *group) AddCluster(_ context.Context, name string, fields yamlfile.Added) (cloud.Variables, error) {
	variables := cloud.Variables{"IBM_VPC": nil, "IBM_SUBNETS": nil}
	vpc, asked := askedFor(fields)
	if vpc != "" {
		variables["IBM_VPC"] = vpc
	}
	var subnets []any
	for _, s := range asked {
		subnet := scenario.Object{}
		for key, value := range map[string]string{"name": s.Name, "zone": s.Zone, "cidr": s.CIDR} {
			if value != "" {
				subnet[key] = value
			}
		}
		subnets = append(subnets, subnet)
		variables["IBM_SUBNETS"] = subnets
	}
	return variables.With(g.sources(cmp.Or(vpc, name+"-vpc"), asked)), nil
}

// sources gives the VPC and the subnets to a release that must be told whether each is to be made, or exists.
func (g *group) sources(vpc string, asked []Subnet) cloud.Variables {
	source := func(name string, exists bool) scenario.Object {
		switch {
		case exists:
			return scenario.Object{"type": "Reference", "reference": scenario.Object{"name": name}}
		case name == "":
			return scenario.Object{"type": "Provision"}
		}
		return scenario.Object{"type": "Provision", "provision": scenario.Object{"name": name}}
	}
	network := source(vpc, slices.Contains(g.driver.account.Inventory(g.name).VPCs, vpc))
	network["region"] = region
	variables := cloud.Variables{"IBM_VPC_SOURCE": network, "IBM_SUBNET_SOURCES": nil}
	var subnets []any
	for _, s := range asked {
		subnet := source(s.Name, slices.ContainsFunc(g.driver.account.Subnets(), func(o ibmcloud.Subnet) bool { return o.Name == s.Name && o.VPC == vpc }))
		if s.Zone != "" {
			subnet["zone"] = s.Zone
		}
		subnets = append(subnets, subnet)
		variables["IBM_SUBNET_SOURCES"] = subnets
	}
	return variables
}

func (g *group) addSubnet(vpc string, s Subnet) error {
	cidr, _ := netip.ParsePrefix(s.CIDR) // Validated, or empty for any.
	return g.driver.account.AddSubnet(ibmcloud.Subnet{Name: s.Name, ResourceGroup: g.name, VPC: vpc, Zone: s.Zone, CIDR: cidr})
}

func (g *group) state() []history.Object {
	held := g.driver.account.Inventory(g.name)
	objects := slices.Concat(cloud.Named(cloudVPCKind, held.VPCs), cloud.Named(workspaceKind, held.Workspaces), cloud.Named(dhcpKind, held.DHCPServers),
		cloud.Named(balancerKind, held.LoadBalancers), cloud.Named(gatewayKind, held.TransitGateways), cloud.Named(connectionKind, held.GatewayConnections))
	for _, s := range g.driver.account.Subnets() {
		if s.ResourceGroup == g.name {
			objects = append(objects, recorded{
				ID: s.ID, Name: s.Name, VPC: s.VPC, VPCID: s.VPCID, Zone: s.Zone, CIDR: s.CIDR.String(), Preexisting: s.Added,
			}.object())
		}
	}
	return objects
}

// Abandon frees the scenario's names at once. CAPIBM would take two minutes of fixed requeues to.
func (g *group) Abandon() { g.driver.account.RemoveResourceGroup(g.name) }

func (g *group) Close() error {
	g.driver.mu.Lock()
	delete(g.driver.groups, g.name)
	g.driver.mu.Unlock()
	g.Abandon()
	return nil
}
