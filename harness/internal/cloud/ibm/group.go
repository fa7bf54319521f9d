package ibm

import (
	"context"
	"fmt"
	"net/netip"
	"time"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/sim/ibmcloud"
)

// group is one scenario's resource group, named after its namespace.
type group struct {
	cloud.NoCloud
	driver   *driver
	name     string
	alone    bool
	history  *history.History
	mirror   history.Mirror
	warnings cloud.Warnings
}

func (g *group) Variables() cloud.Variables {
	return cloud.Variables{"IBM_RESOURCE_GROUP": g.name, "IBM_REGION": scenario.IBMRegion, "IBM_POWERVS_ZONE": "mad02"}
}

func (g *group) AddCluster(_ context.Context, _ string, step *scenario.AddCluster) (cloud.Variables, error) {
	variables := cloud.Variables{"IBM_VPC": nil, "IBM_SUBNETS": nil}
	if step.VPC != "" {
		variables["IBM_VPC"] = step.VPC
	}
	var subnets []any
	for _, s := range step.Subnets {
		subnet := scenario.Object{}
		for key, value := range map[string]string{"name": s.Name, "zone": s.Zone, "cidr": s.CIDR} {
			if value != "" {
				subnet[key] = value
			}
		}
		subnets = append(subnets, subnet)
		variables["IBM_SUBNETS"] = subnets
	}
	return variables, nil
}

func (g *group) Change(ctx context.Context, action scenario.Action) error {
	step, ok := action.(*scenario.AddVPC)
	if !ok {
		return g.NoCloud.Change(ctx, action)
	}
	if err := g.driver.account.AddVPC(g.name, scenario.IBMRegion, step.Name); err != nil {
		return err
	}
	// Those with a CIDR go first, so that the cloud does not hand it to another.
	for _, withCIDR := range []bool{true, false} {
		for _, s := range step.Subnets {
			if (s.CIDR != "") != withCIDR {
				continue
			}
			if err := g.addSubnet(step.Name, s); err != nil {
				return fmt.Errorf("add subnet %s: %w", s.Name, err)
			}
		}
	}
	return nil
}

func (g *group) addSubnet(vpc string, s scenario.Subnet) error {
	cidr, _ := netip.ParsePrefix(s.CIDR) // Validated, or empty for any.
	return g.driver.account.AddSubnet(ibmcloud.Subnet{Name: s.Name, ResourceGroup: g.name, VPC: vpc, Zone: s.Zone, CIDR: cidr})
}

func (g *group) Inject(ctx context.Context, action scenario.Action) (func(), error) {
	step, ok := action.(*scenario.IBMFault)
	if !ok {
		return g.NoCloud.Inject(ctx, action)
	}
	account := g.driver.account
	return func() { account.ClearFault(step.Route) }, account.Inject(ibmcloud.Fault{
		Route: step.Route, Status: step.Status, Times: (*scenario.RouteFault)(step).Count(),
		Latency: time.Duration(step.Latency), Pending: time.Duration(step.Pending),
	})
}

func (g *group) Sync() { g.mirror.Sync() }

func (g *group) subnets() []history.Object {
	var objects []history.Object
	for _, s := range g.driver.account.Subnets() {
		if s.ResourceGroup == g.name {
			objects = append(objects, history.Subnet{
				ID: s.ID, Name: s.Name, VPC: s.VPC, VPCID: s.VPCID, Zone: s.Zone, CIDR: s.CIDR.String(), Preexisting: s.Added,
			}.Object())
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
