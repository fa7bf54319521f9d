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
	"github.com/capi-sim/simctl/sim/ibmcloud"
	"github.com/capi-sim/simctl/sim/rest"
)

const source = "ibmcloud"

// Plugin is IBM Cloud.
var Plugin = &cloud.Plugin{
	Conditions: []judge.Condition{vpcSubnets{}, clusterSubnets{}},
	Name:       "ibmcloud", NewDriver: New, DeletesWithin: 10 * time.Minute, Unsupported: cloud.ByHostName(), Model: capibm,
	Kinds: []string{subnetKind, cloudVPCKind, workspaceKind, dhcpKind, balancerKind, gatewayKind, connectionKind},
	Specs: map[string]scenario.Object{
		"one-subnet":  {"vpcSubnets": []scenario.Object{{"zone": ibmZones[0]}}},
		"two-subnets": {"vpcSubnets": []scenario.Object{{"zone": ibmZones[0]}, {"zone": ibmZones[1]}}},
	},
	Vocabulary: scenario.Vocabulary{ClaimCluster: claimCluster, Method: checkMethod, Words: []yamlfile.Key{
		scenario.Word[AddVPC](scenario.Verbs, "addVPC", "Creates a VPC and its subnets in IBM Cloud."),
		scenario.Word[AccountFault](scenario.Faults, "ibmcloud", "A fault on one route of IBM Cloud."),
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
func New(_ *cloud.Definition, clock *clock.Clock) (cloud.Driver, error) {
	d := &driver{groups: map[string]*group{}}
	d.account = ibmcloud.New(rest.Hooks{Clock: clock, Faults: &d.faults, OnCall: d.record, OnChange: d.sync})
	return d, nil
}

func (d *driver) Handler(host string) http.Handler {
	if slices.Contains(ibmcloud.Hosts(), host) {
		return d.account
	}
	return nil
}

func (d *driver) Open(_ context.Context, session cloud.Session) (cloud.Cloud, error) {
	g := &group{driver: d, name: session.Namespace}
	g.Recorder = cloud.Recorder{Session: session, Source: source, Title: "IBM Cloud", IsLookup: func(string) bool { return false }, Faults: &d.faults, Objects: g.state}
	d.account.AddResourceGroup(g.name)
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
		g.Sync()
	}
}

// record gives a call to the scenario whose resource group it touched. One that
// touched none, such as a list, goes only to a scenario that has the account to
// itself, unless the simulator lacks it: then every scenario is warned.
func (d *driver) record(call rest.Call) {
	for _, g := range d.open() {
		if call.Owner == g.name || call.Owner == "" && g.Session.Alone {
			g.Call(call)
		} else if call.Owner == "" {
			g.Unmodelled(call)
		}
	}
}
