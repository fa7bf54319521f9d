package ibm

import (
	"cmp"
	"context"
	"maps"
	"net/netip"
	"slices"
	"sync"

	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim"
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
	session *sim.Session
	driver  *driver
	name    string
	// added holds the names of the VPCs that steps made.
	added sync.Map
}

func (g *group) Variables() sim.Variables {
	return sim.Variables{"IBM_RESOURCE_GROUP": g.name, "IBM_REGION": region, "IBM_POWERVS_ZONE": "mad02"}
}

// AddZone is never called, since no definition of this cloud has zones.
func (*group) AddZone(context.Context, string) (sim.Variables, error) { return nil, nil }

func (g *group) ClusterVariables(name string, fields yamlfile.Added) sim.Variables {
	variables := sim.Variables{"IBM_VPC": nil, "IBM_SUBNETS": nil}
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
	maps.Copy(variables, g.sources(cmp.Or(vpc, name+"-vpc"), asked))
	return variables
}

// sources gives the VPC and the subnets to a release that must be told whether each is to be made, or exists.
func (g *group) sources(vpc string, asked []Subnet) sim.Variables {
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
	variables := sim.Variables{"IBM_VPC_SOURCE": network, "IBM_SUBNET_SOURCES": nil}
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

func (g *group) Resources() (resources []sim.Resource) {
	held := g.driver.account.Inventory(g.name)
	for kind, names := range map[string][]string{
		cloudVPCKind: held.VPCs, workspaceKind: held.Workspaces, dhcpKind: held.DHCPServers,
		balancerKind: held.LoadBalancers, gatewayKind: held.TransitGateways, connectionKind: held.GatewayConnections,
	} {
		for _, name := range names {
			_, added := g.added.Load(name)
			resources = append(resources, sim.Resource{Kind: kind, Name: name, Preexisting: added && kind == cloudVPCKind})
		}
	}
	for _, s := range g.driver.account.Subnets() {
		if s.ResourceGroup == g.name {
			// Its name is one that reports can show.
			resources = append(resources, sim.Resource{
				Kind: subnetKind, Name: s.VPC + "/" + s.Zone + "/" + s.Name, Zone: s.Zone, Preexisting: s.Added,
				Fields: map[string]any{"id": s.ID, "name": s.Name, "vpc": s.VPC, "vpcID": s.VPCID, "cidr": s.CIDR.String()},
			})
		}
	}
	slices.SortStableFunc(resources, func(a, b sim.Resource) int { return cmp.Compare(a.Kind, b.Kind) })
	return resources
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
