package openstack

import (
	"sync/atomic"
	"time"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/sim/openstack"
)

// Fault makes one route of the scenario's OpenStack misbehave.
type Fault struct{ cloud.RouteFault }

// Summary implements scenario.Action.
func (f *Fault) Summary() string { return f.Describe("OpenStack's") }

// Validate implements scenario.Action.
func (f *Fault) Validate(v *scenario.Validator) {
	f.Check(v, openstack.Routes(), openstack.SlowRoutes())
}

// Inject implements cloud.Fault.
func (f *Fault) Inject(c cloud.Cloud, hits *atomic.Int64) (func(), error) {
	api := c.(*site).api
	return func() { api.ClearFault(f.Route) }, api.Inject(openstack.Fault{
		Hits: hits, Route: f.Route, Status: f.Status, Times: f.Count(), Latency: time.Duration(f.Latency), Pending: time.Duration(f.Pending),
	})
}
