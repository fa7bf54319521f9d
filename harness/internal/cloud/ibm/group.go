package ibm

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/netip"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/ibmcloud"
)

// group is one scenario's resource group, named after its namespace.
type group struct {
	session  *sim.Session
	driver   *driver
	name, id string
}

// Variables put the PowerVS zone in another region than the VPC, so that a provider which confuses the two is not right by luck.
func (g *group) Variables() sim.Variables {
	return sim.Variables{"IBM_RESOURCE_GROUP": g.name, "IBM_RESOURCE_GROUP_ID": g.id, "IBM_REGION": region, "IBM_POWERVS_ZONE": "lon06", "IBM_IMAGE": ibmcloud.Image}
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
		for key, value := range map[string]string{"name": s.Name, "zone": s.Zone, "cidr": s.CIDR, "id": s.ID} {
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
	network := source(vpc, slices.ContainsFunc(g.Resources(), func(r sim.Resource) bool { return r.Kind == cloudVPCKind && r.Name == vpc }))
	network["region"] = region
	variables := sim.Variables{"IBM_VPC_SOURCE": network, "IBM_SUBNET_SOURCES": nil}
	var subnets []any
	for _, s := range asked {
		subnet := source(s.Name, slices.ContainsFunc(g.driver.account.Subnets(), func(o ibmcloud.Subnet) bool { return o.Name == s.Name && o.VPC == vpc }))
		if s.ID != "" {
			subnet = scenario.Object{"type": "Reference", "reference": scenario.Object{"id": s.ID}}
		}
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
	return g.driver.account.AddSubnet(ibmcloud.Subnet{ID: s.ID, Name: s.Name, ResourceGroup: g.name, VPC: vpc, Zone: s.Zone, CIDR: cidr})
}

func (g *group) Resources() []sim.Resource { return g.driver.account.Resources(g.name) }

func (g *group) Placements() []sim.Placement { return g.driver.account.Placements(g.name) }

func (g *group) PowerOffVM(id string) error { return g.driver.account.PowerOffVM(id) }

func (g *group) PowerOnVM(id string) error { return g.driver.account.PowerOnVM(id) }

func (g *group) DestroyVM(id string) error { return g.driver.account.DestroyVM(id) }

func (*group) SetZoneState(string, sim.ZoneState) error {
	return errors.New("the simulator of IBM Cloud does not model outages")
}

// Abandon frees the names of PowerVS clusters at once. CAPIBM would take minutes of fixed requeues to.
// It never finishes deleting an IBMVPCCluster or an IBMVPCMachine whose objects are gone, so those are left to it.
func (g *group) Abandon() {
	if len(g.Placements()) == 0 && slices.ContainsFunc(g.Resources(), func(r sim.Resource) bool { return r.Kind == ibmcloud.WorkspaceKind }) {
		g.driver.account.RemoveResourceGroup(g.name)
	}
}

func (g *group) Close() error {
	g.driver.mu.Lock()
	delete(g.driver.groups, g.name)
	g.driver.mu.Unlock()
	g.driver.account.RemoveResourceGroup(g.name)
	return nil
}
