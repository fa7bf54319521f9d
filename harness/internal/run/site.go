package run

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/env"
	"github.com/capi-sim/simctl/harness/internal/env/pool"
	"github.com/capi-sim/simctl/harness/internal/report/artifact"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/engine"
	"github.com/capi-sim/simctl/internal/clock"
)

// site is where scenarios run: a liveSite, but in tests.
type site interface {
	pool.Environment
	// Broken returns why no scenario can use it any more, or nil.
	Broken() error
	// fits reports whether its managers run as a blueprint says, and adapt makes them.
	fits(*blueprint) bool
	adapt(context.Context, *blueprint) error
	describe(*blueprint) result.Environment
	begin(*task) execution
}

// liveSite is a running environment with its cloud.
type liveSite struct {
	*env.Environment
	driver cloud.Driver
}

func (u *run) startSite(ctx context.Context, b *blueprint) (site, error) {
	shared := &clock.Clock{}
	shared.StopSkipping(b.realClock)
	driver := b.Release.Definition.Driver(shared)
	e, err := env.Start(ctx, u.Tools.Cache, env.Spec{
		Name: fmt.Sprintf("%s-%d", b.Release.Definition.Name, u.runner.sites.Add(1)), Backend: b.backend, Managers: b.managers, Extra: b.extra,
		Clock: shared, Simulator: driver.Handler, Failed: func(e *env.Environment) { u.saveEnvironmentLogs(e, b) },
	})
	if err != nil {
		return nil, err
	}
	u.Tools.Cache.Notice(fmt.Sprintf("environment %s is ready (%.1fs)", e.Name, e.StartedIn.Seconds()))
	return liveSite{e, driver}, nil
}

// saveEnvironmentLogs keeps the logs of an environment that did not start.
func (u *run) saveEnvironmentLogs(e *env.Environment, b *blueprint) {
	folder := artifact.Folder{Root: u.Artifacts, Name: "environment-" + e.Name, Secrets: b.Release.Definition.Secrets()}
	for _, name := range e.Logs() {
		_, _ = folder.SaveLog(artifact.Log{Name: name, Path: e.LogPath(name)}, artifact.Filter{})
	}
}

func (s liveSite) fits(b *blueprint) bool { return s.Runs(b.managers) }

func (s liveSite) adapt(ctx context.Context, b *blueprint) error {
	ctx, cancel := s.Watch(ctx, nil)
	defer cancel()
	for _, spec := range b.managers {
		if !s.Runs([]env.ManagerSpec{spec}) {
			b.Tools.Cache.Notice(fmt.Sprintf("starting %s anew in %s", spec.Name, s.Name))
		}
	}
	return s.Update(ctx, b.managers)
}

func (s liveSite) describe(b *blueprint) result.Environment {
	return result.Environment{Name: s.Name, Provider: b.Release.Definition.Name, FeatureGates: b.gates, StartSeconds: s.StartedIn.Seconds(), Differences: s.Differences()}
}

func (s liveSite) begin(t *task) execution {
	return engine.New(t.scenario, t.outcome, t.blueprint.Subject, s.Environment, s.driver)
}

// used adds an environment to the report, once for each set of gates that it runs with.
func (u *run) used(e result.Environment) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !slices.ContainsFunc(u.sites, func(o result.Environment) bool { return o.Name == e.Name && maps.Equal(o.FeatureGates, e.FeatureGates) }) {
		u.sites = append(u.sites, e)
	}
}
