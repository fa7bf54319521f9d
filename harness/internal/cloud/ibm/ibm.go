// Package ibm gives each CAPIBM environment one simulated IBM Cloud account,
// and each of its scenarios a resource group in it.
package ibm

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/internal/clock"
	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/ibmcloud"
	"github.com/capi-sim/simctl/sim/rest"
)

// Plugin is IBM Cloud.
var Plugin = &cloud.Plugin{
	Plugin: sim.Plugin{
		Name: "ibmcloud", Title: "IBM Cloud", Routes: ibmcloud.Routes(),
		Kinds: ibmcloud.Kinds(),
	},
	NewDriver: New, IsLookup: func(string) bool { return false }, DeletesWithin: 10 * time.Minute, Unsupported: cloud.ByHostName(),
	Model: capibm, Conditions: []judge.Condition{vpcSubnets{}, clusterSubnets{}},
	Specs: map[string]scenario.Object{
		"one-subnet":  {"vpcSubnets": []scenario.Object{{"zone": ibmZones[0]}}},
		"two-subnets": {"vpcSubnets": []scenario.Object{{"zone": ibmZones[0]}, {"zone": ibmZones[1]}}},
	},
	Vocabulary: scenario.Vocabulary{ClaimCluster: claimCluster, NamingKinds: []string{vpcKind.Name, "IBMVPCMachine", "IBMVPCMachineTemplate"}, Method: checkMethod, Words: []yamlfile.Key{
		scenario.Word[AddVPC](scenario.Verbs, "addVPC", "Creates a VPC and its subnets in IBM Cloud."),
		scenario.Word[Subnets](scenario.Claims, "subnets", "The provisioned cluster, or the VPC, has exactly these subnets in the cloud, and no two overlap."),
		scenario.Word[ClusterVPC](scenario.ClusterFields, "vpc", "The VPC to adopt or create. The default is NAME-vpc."),
		scenario.Word[ClusterSubnetList](scenario.ClusterFields, "subnets", "The vpcSubnets to ask for."),
		scenario.Word[ExpectedVPC](scenario.ExpectFields, "vpc", "With subnets: a VPC, in place of cluster."),
	}},
}

func checkMethod(name string, _ bool) error { return cloud.KnownRoute(name, ibmcloud.Routes()) }

type driver struct {
	account *ibmcloud.Cloud
	faults  rest.Faults

	mu     sync.Mutex
	groups map[string]*group
}

// New returns the driver of one environment.
func New(_ *cloud.Definition, clock *clock.Clock) cloud.Driver {
	d := &driver{groups: map[string]*group{}}
	d.account = ibmcloud.New(rest.Hooks{Clock: clock, Faults: &d.faults, OnCall: d.record, OnChange: d.sync})
	return d
}

func (d *driver) Handler(host string) http.Handler {
	if slices.Contains(ibmcloud.Hosts(), host) {
		return d.account
	}
	return nil
}

func (d *driver) Open(_ context.Context, session *sim.Session) (sim.Cloud, error) {
	g := &group{driver: d, session: session, name: session.Namespace}
	session.Faults = &d.faults
	g.id = d.account.AddResourceGroup(g.name)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.groups[g.name] = g
	return g, nil
}

func (d *driver) open() []*group {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Collect(maps.Values(d.groups))
}

func (d *driver) sync() {
	for _, g := range d.open() {
		g.session.OnChange()
	}
}

// record gives a call to the scenario whose resource group it touched. One that
// touched none, such as a list, goes only to a scenario that has the account to
// itself, unless the simulator lacks it: then every scenario is warned.
func (d *driver) record(call rest.Call) {
	for _, g := range d.open() {
		if call.Owner == g.name || call.Owner == "" && g.session.Alone {
			g.session.OnCall(call)
		} else if call.Owner == "" && call.Unmodelled {
			g.session.OnCall(rest.Call{Error: call.Error, Unmodelled: true})
		}
	}
}
