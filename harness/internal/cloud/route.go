package cloud

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim/rest"
)

// RouteFault makes one route of a simulated REST API misbehave.
type RouteFault struct {
	Route   string            `json:"route" doc:"An operation, such as CreateSubnet or CreateVM."`
	Status  int               `json:"status,omitempty" doc:"Its calls are refused with this HTTP status, from 400 to 599."`
	Latency scenario.Duration `json:"latency,omitzero" doc:"Its calls are answered this much later."`
	Pending scenario.Duration `json:"pending,omitzero" doc:"What its calls start stays unfinished for this long."`
	Times   *int              `json:"times,omitempty" doc:"How many calls are affected. The default is all."`

	At yamlfile.Position `json:"-"`
	// Cloud is its title, which validation sets.
	Cloud string `json:"-"`
}

// Summary implements scenario.Action.
func (f *RouteFault) Summary() string {
	var effects []string
	if f.Latency > 0 {
		effects = append(effects, "is late by "+f.Latency.String())
	}
	if f.Status != 0 {
		effects = append(effects, fmt.Sprintf("answers %d", f.Status))
	}
	if f.Pending > 0 {
		effects = append(effects, "stays pending for "+f.Pending.String())
	}
	text := cmp.Or(f.Cloud, "the cloud") + "'s " + f.Route + " " + strings.Join(effects, " and ")
	if f.Times != nil {
		text += fmt.Sprintf(" (calls: %d)", *f.Times)
	}
	return text
}

// Validate implements scenario.Action.
func (f *RouteFault) Validate(v *scenario.Validator) {
	routes := v.Cloud.Routes
	if routes == nil {
		return // The provider is unknown, and that has been reported.
	}
	f.Cloud = v.Cloud.Title
	// The fault would reach every scenario that shares the cloud.
	v.Needs.Exclusive = v.Needs.Exclusive || v.Cloud.ClaimCluster != nil
	slow := routeNames(slices.DeleteFunc(slices.Clone(routes), func(r rest.Route) bool { return !r.Slow }))
	switch err := KnownRoute(f.Route, routes); {
	case err != nil:
		v.Addf(f.At.Field("route"), "%v", err)
	case f.Pending > 0 && slow == nil:
		v.Addf(f.At.Field("pending"), "no route of %s is marked Slow, so nothing can be pending; use latency", f.Cloud)
	case f.Pending > 0 && !slices.Contains(slow, f.Route):
		v.Addf(f.At.Field("pending"), "%s starts nothing that could be pending; use latency, or one of: %s", f.Route, strings.Join(slow, ", "))
	}
	switch {
	case f.At.Has("status") && (f.Status < 400 || f.Status > 599):
		v.Addf(f.At.Field("status"), "status %d is not an error; use 400 to 599", f.Status)
	case f.Status == 0 && f.Latency == 0 && f.Pending == 0:
		v.Addf(f.At, "the fault does nothing; add status, latency or pending")
	case f.Status != 0 && f.Pending > 0:
		v.Addf(f.At.Field("pending"), "a refused call starts nothing that could be pending; remove status or pending")
	}
	if f.Times != nil && *f.Times < 1 {
		v.Addf(f.At.Field("times"), "times must be at least 1; leave it out to affect every call")
	}
}

// Inject implements Fault.
func (f *RouteFault) Inject(c *Cloud, hits *atomic.Int64) (end func(), err error) {
	return c.Session.Faults.Inject(rest.Fault{
		Hits: hits, Route: f.Route, Status: f.Status, Times: *cmp.Or(f.Times, new(0)), Latency: time.Duration(f.Latency), Pending: time.Duration(f.Pending),
	}), nil
}

func routeNames(routes []rest.Route) (names []string) {
	for _, route := range routes {
		names = append(names, route.Name)
	}
	slices.Sort(names)
	return names
}

// KnownRoute says why a name is not among a simulator's routes, or returns nil.
func KnownRoute(name string, routes []rest.Route) error {
	names := routeNames(routes)
	if slices.Contains(names, name) {
		return nil
	}
	return fmt.Errorf("unknown route %q; %s", name, yamlfile.Suggest(name, names))
}

// routeMethods is the Vocabulary.Method of a cloud that records a read only if it is refused, or Recording.Lookups is set.
func routeMethods(routes []rest.Route) func(name string, refused bool) error {
	return func(name string, refused bool) error {
		if err := KnownRoute(name, routes); err != nil || refused || !rest.Reads(name) {
			return err
		}
		return fmt.Errorf("a call of %s is recorded only if it is refused, like every read", name)
	}
}
