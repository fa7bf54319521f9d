package cloud

import (
	"context"
	"net/http"

	"k8s.io/client-go/rest"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/internal/clock"
	"github.com/capi-sim/simctl/sim/workload"
)

// Driver connects one environment to a simulated cloud.
type Driver interface {
	// Handler returns what answers the managers' calls to a host, or nil to
	// refuse them. The environment's proxy has already terminated TLS.
	Handler(host string) http.Handler
	// Open returns one scenario's part of the cloud. Many are open at once.
	// The context bounds the call, not the life of the Cloud.
	Open(context.Context, Session) (Cloud, error)
}

// Opener is the Driver of a cloud that managers reach directly, on loopback, and of which each scenario has its own.
type Opener func(context.Context, Session) (Cloud, error)

// Handler refuses every host.
func (Opener) Handler(string) http.Handler { return nil }

// Open calls the function.
func (o Opener) Open(ctx context.Context, session Session) (Cloud, error) { return o(ctx, session) }

// NewDriver is that of its Plugin.
func (o Opener) NewDriver(*Definition, *clock.Clock) (Driver, error) { return o, nil }

// Session is what a Cloud is given of its scenario.
type Session struct {
	// Namespace is the scenario's own. Its others begin with this and a dash.
	Namespace string
	// Alone is set if no other scenario uses the environment meanwhile.
	Alone bool
	// Lookups asks for the reads that succeed to be recorded too.
	Lookups bool
	// Config reaches the API server as an administrator.
	Config *rest.Config
	// History takes the cloud's calls, warnings and mirrored state.
	History *history.History
	// Served, if it is set, is told of each recorded call that succeeded, before the manager gets the answer. It may block.
	Served func(method string)
	// Dir is a folder for the cloud's files, which is removed even if simctl is killed.
	Dir string
}

// Cloud is one scenario's part of a simulated cloud. The runner calls it from one goroutine.
type Cloud interface {
	// Variables can be used in every template, manifest and patch of the scenario.
	Variables() Variables
	// Settings are the environment variables that point the cloud's own command-line tool at it.
	Settings() map[string]string
	// Secrets lists the passwords and keys that must not reach a report.
	Secrets() []string
	// AddNamespace is called once a namespace of the scenario exists.
	AddNamespace(ctx context.Context, name string) error
	// AddZone makes the cloud's side of a zone, or finds it if it was made before,
	// and returns more variables for its templates. fields are the cloud's own, of the step.
	AddZone(ctx context.Context, name string, fields yamlfile.Added) (Variables, error)
	// AddCluster returns more variables for a cluster's templates.
	AddCluster(ctx context.Context, name string, fields yamlfile.Added) (Variables, error)
	// Guests returns what boots the cloud's VMs, or nil if it has none. With one,
	// AddCluster reserves an endpoint there, as ENDPOINT_HOST and ENDPOINT_PORT.
	Guests() *workload.Simulator
	// Sync brings the history up to date with the cloud.
	Sync()
	// Abandon is called after the verdict and before the scenario's clusters are
	// deleted. It may remove whatever the provider would be slow to delete.
	Abandon()
	// Close ends everything that Open started.
	Close() error
}

// Mutator is a Cloud whose calls that change it cannot be told by their names alone.
type Mutator interface {
	Mutates(method string) bool
}

// Mutates reports whether a recorded call is one with which the provider's manager changes a cloud.
func Mutates(c Cloud, method string) bool {
	if m, ok := c.(Mutator); ok {
		return m.Mutates(method)
	}
	return !IsRead(method)
}

// NoCloud is the Cloud of a provider without a simulator. Others embed it for its defaults.
type NoCloud struct{}

// Variables returns none.
func (NoCloud) Variables() Variables { return nil }

// Settings returns none.
func (NoCloud) Settings() map[string]string { return nil }

// Secrets returns none.
func (NoCloud) Secrets() []string { return nil }

// AddNamespace has nothing to do.
func (NoCloud) AddNamespace(context.Context, string) error { return nil }

// AddZone has nothing to make.
func (NoCloud) AddZone(context.Context, string, yamlfile.Added) (Variables, error) {
	return Variables{}, nil
}

// AddCluster has nothing to add.
func (NoCloud) AddCluster(context.Context, string, yamlfile.Added) (Variables, error) {
	return Variables{}, nil
}

// Guests returns none.
func (NoCloud) Guests() *workload.Simulator { return nil }

// Sync has nothing to record.
func (NoCloud) Sync() {}

// Abandon leaves everything for the provider to delete.
func (NoCloud) Abandon() {}

// Close has nothing to end.
func (NoCloud) Close() error { return nil }
