package cloud

import (
	"context"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/internal/clock"
	"github.com/capi-sim/simctl/sim"
)

// Driver connects one environment to a simulated cloud.
type Driver interface {
	// Handler returns what answers the managers' calls to a host, or nil to
	// refuse them. The environment's proxy has already terminated TLS.
	Handler(host string) http.Handler
	// Open is as in sim.Plugin. Many clouds are open at once.
	Open(context.Context, *sim.Session) (sim.Cloud, error)
}

// Driver returns that of one environment, which has the given clock.
func (d *Definition) Driver(c *clock.Clock) Driver {
	if d.Plugin.NewDriver != nil {
		return d.Plugin.NewDriver(d, c)
	}
	return &ownClouds{plugin: d.Plugin}
}

// ownClouds is the Driver of a plugin whose scenarios share nothing.
type ownClouds struct {
	plugin *Plugin
	// latest answers for the plugin's Hosts, with which only one scenario is open at a time.
	latest atomic.Pointer[sim.Session]
}

func (o *ownClouds) Open(ctx context.Context, session *sim.Session) (sim.Cloud, error) {
	opened, err := o.plugin.Open(ctx, session)
	if session.Handler() != nil {
		o.latest.Store(session)
	}
	return opened, err
}

func (o *ownClouds) Handler(host string) http.Handler {
	if !slices.Contains(o.plugin.Hosts, host) {
		return nil
	}
	// A manager keeps its connections from one scenario to the next.
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if session := o.latest.Load(); session != nil {
			session.Handler().ServeHTTP(w, r)
		} else {
			http.Error(w, "no scenario has opened the cloud", http.StatusServiceUnavailable)
		}
	})
}

// What a built-in sim.Cloud may implement, beside the interfaces of package sim.
type (
	// Settings are the environment variables that point the cloud's own command-line tool at it.
	Settings interface{ Settings() map[string]string }
	// Namespaces is told of each namespace of the scenario, once that exists.
	Namespaces interface {
		AddNamespace(ctx context.Context, name string) error
	}
	// ZoneFields takes the cloud's own fields of addZones, in place of AddZone.
	ZoneFields interface {
		AddZoneWith(ctx context.Context, name string, fields yamlfile.Added) (sim.Variables, error)
	}
	// ClusterFields takes those of addCluster, and returns more variables for the cluster's templates.
	ClusterFields interface {
		ClusterVariables(name string, fields yamlfile.Added) sim.Variables
	}
	// Abandoner is called after the verdict and before the scenario's clusters are deleted. It may remove whatever the provider would be slow to delete.
	Abandoner interface{ Abandon() }
	// Mutator has calls that change it, and that cannot be told by their names alone.
	Mutator interface{ Mutates(method string) bool }
)

// noCloud is that of a provider without a simulator.
type noCloud struct{}

func (noCloud) Variables() sim.Variables { return nil }

func (noCloud) AddZone(context.Context, string) (sim.Variables, error) { return nil, nil }
