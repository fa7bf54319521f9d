// Package env starts, watches and stops a control plane and its managers.
package env

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/env/gateway"
	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/internal/clock"
	"github.com/capi-sim/simctl/internal/pki"
)

// startTimeout bounds each wait of a start. It is generous, for a loaded machine.
const startTimeout = 2 * time.Minute

// Spec describes an environment.
type Spec struct {
	Name     string
	Backend  Backend
	Managers []ManagerSpec
	// Extra is installed with the managers: more CRDs, and objects that the provider needs.
	Extra []build.Object
	// Simulator returns what answers the managers' calls to a host, or nil.
	Simulator func(host string) http.Handler
	// Clock is shared with the programs, unless it has stopped skipping. Without one the environment runs in real time.
	Clock *clock.Clock
	// Failed, if set, can save the logs of an environment that did not start, before they are removed.
	Failed func(*Environment)
}

// Environment is a running control plane with its managers.
type Environment struct {
	Name string
	// Dir holds its files, and is removed with it.
	Dir string
	// Client is the administrator's, and Kubeconfig the path of its settings.
	Client     *kube.Client
	Kubeconfig string
	// StartedIn is the time from the first process to the last manager being ready.
	StartedIn time.Duration
	Clock     *clock.Clock

	spec      Spec
	cache     *build.Cache
	authority pki.Pair
	gateway   *gateway.Gateway
	// webhookHost is how the API server reaches this machine, or empty if it calls through the gateway.
	webhookHost string
	// installed holds the digests of the configs that the API server has.
	installed map[string]string
	// afterManagers, if set, runs once the managers are ready.
	afterManagers func(context.Context) error
	alarm         alarm
	prober        healthProber
	observers     sync.Map
	watchers      sync.WaitGroup

	mu       sync.Mutex
	managers map[string]*manager
	refused  []Refusal
	undo     []func()
	// planePIDs give the process ids of etcd and the API server.
	planePIDs []func() int
}

// Start starts an environment and waits until its managers are ready.
func Start(ctx context.Context, cache *build.Cache, spec Spec) (*Environment, error) {
	e, err := prepare(cache, spec)
	if err == nil {
		err = e.start(ctx)
	}
	if err != nil {
		e.failed()
		e.Stop()
		return nil, fmt.Errorf("starting environment %s: %w", spec.Name, err)
	}
	return e, nil
}

func (e *Environment) failed() {
	if e.spec.Failed != nil && e.Dir != "" {
		e.spec.Failed(e)
	}
}

func prepare(cache *build.Cache, spec Spec) (e *Environment, err error) {
	e = &Environment{Name: spec.Name, Clock: cmp.Or(spec.Clock, &clock.Clock{}), spec: spec, cache: cache, managers: map[string]*manager{}, installed: map[string]string{}}
	if e.Dir, err = os.MkdirTemp(cache.Group.Dir, spec.Name+"-"); err != nil {
		return e, err
	}
	e.onStop(func() { _ = os.RemoveAll(e.Dir) })
	for _, dir := range []string{"home", "logs", "tmp", "trusted"} {
		if err := os.Mkdir(filepath.Join(e.Dir, dir), 0o700); err != nil {
			return e, err
		}
	}
	// A sibling's clock is already shared.
	if spec.Clock != nil && e.Clock.WhyReal() == "" && e.Clock.Dir() == "" {
		if err := e.Clock.Share(e.Dir); err != nil {
			e.Clock.StopSkipping(err.Error())
		}
		e.onStop(e.Clock.Close)
	}
	e.prober.clock = e.Clock
	if err := e.followSeal(); err != nil {
		return e, err
	}
	// Simulated hosts and webhooks have separate authorities, since only that of the webhooks is ever saved.
	hosts, err := pki.CloudAuthority()
	if err != nil {
		return e, err
	}
	if e.authority, err = pki.NewAuthority(); err != nil {
		return e, err
	}
	refused := func(host string) { e.refuse("a call to " + host) }
	if e.gateway, err = gateway.Start(gateway.Options{Authority: hosts, Simulator: spec.Simulator, Refused: refused}); err != nil {
		return e, err
	}
	e.onStop(e.gateway.Close)
	return e, os.WriteFile(filepath.Join(e.Dir, "trusted", "hosts.crt"), hosts.Cert, 0o600)
}

func (e *Environment) start(ctx context.Context) error {
	defer e.Clock.Hold().Release()
	began := time.Now()
	ctx, cancel := e.Watch(ctx, nil)
	defer cancel()
	config, err := e.spec.Backend.start(ctx, e)
	if err == nil && e.Client == nil {
		err = e.connect(config)
	}
	if err == nil {
		life, end := context.WithCancel(context.Background())
		e.onStop(end)
		e.watchers.Go(func() { e.prober.follow(life, build.APIServer, e.Client.Ping) })
		err = e.Update(ctx, e.spec.Managers)
	}
	if err == nil && e.afterManagers != nil {
		err = e.afterManagers(ctx)
	}
	e.StartedIn = time.Since(began)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (e *Environment) connect(config *rest.Config) (err error) {
	if e.Client, err = kube.NewClient(config); err != nil {
		return err
	}
	e.onStop(e.Client.Close)
	if e.Kubeconfig != "" {
		return nil
	}
	e.Kubeconfig = filepath.Join(e.Dir, "admin.kubeconfig")
	return kube.WriteKubeconfig(e.Kubeconfig, config)
}

// Update makes these managers run as described. It installs those whose config
// is new, and restarts only those that differ from what is running.
func (e *Environment) Update(ctx context.Context, specs []ManagerSpec) error {
	defer e.Clock.Hold().Release()
	var changed []*manager
	for _, spec := range specs {
		m, err := e.manager(spec.Name)
		if err != nil {
			return err
		}
		if !m.runs(spec) {
			m.end(ctx)
			m.setSpec(spec)
			changed = append(changed, m)
		}
	}
	before := maps.Clone(e.installed)
	if err := e.install(ctx, specs); err != nil {
		return err
	}
	starts, ctx := errgroup.WithContext(ctx)
	if _, own := e.spec.Backend.(Envtest); !own && !maps.Equal(before, e.installed) {
		starts.Go(func() error { return e.awaitGarbageCollector(ctx) })
	}
	for _, m := range changed {
		starts.Go(func() error { return m.start(ctx) })
	}
	if err := starts.Wait(); err != nil {
		return cmp.Or(e.RootCause(), err)
	}
	return nil
}

// Runs reports whether these managers are all running as described.
func (e *Environment) Runs(specs []ManagerSpec) bool {
	return !slices.ContainsFunc(specs, func(spec ManagerSpec) bool {
		m := e.find(spec.Name)
		return m == nil || !m.runs(spec)
	})
}

func (e *Environment) find(name string) *manager {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.managers[name]
}

func (e *Environment) all() []*manager {
	e.mu.Lock()
	defer e.mu.Unlock()
	var managers []*manager
	for _, name := range slices.Sorted(maps.Keys(e.managers)) {
		managers = append(managers, e.managers[name])
	}
	return managers
}

// ChildEnv is the whole environment of a child: an empty home, the clock, and the gateway as its only way out.
func (e *Environment) ChildEnv() []string {
	env := []string{
		"PATH=/usr/bin:/bin", "HOME=" + filepath.Join(e.Dir, "home"), "TMPDIR=" + filepath.Join(e.Dir, "tmp"),
		"HTTPS_PROXY=" + e.gateway.URL(), "HTTP_PROXY=" + e.gateway.URL(), "SSL_CERT_FILE=" + filepath.Join(e.Dir, "trusted", "hosts.crt"),
		"SIMCTL_SEAL=" + e.sealReports(),
	}
	if dir := e.Clock.Dir(); dir != "" {
		env = append(env, clock.Variable+"="+dir)
	}
	if e.webhookHost != "" && e.Client != nil {
		env = append(env, "NO_PROXY="+e.Client.Hostname())
	}
	return env
}

func (e *Environment) onStop(undo func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.undo = append(e.undo, undo)
}

// Stop ends every process, undoes what was installed in a cluster that is not
// simctl's own, and removes the environment's files.
func (e *Environment) Stop() {
	e.alarm.silence()
	e.mu.Lock()
	undo := e.undo
	e.undo = nil
	e.mu.Unlock()
	for _, f := range slices.Backward(undo) {
		f()
	}
	e.watchers.Wait()
}
