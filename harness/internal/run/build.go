package run

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/build/toolbox"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/env"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// installation is what an API server needs to have for some scenarios.
type installation struct {
	definition *cloud.Definition
	kubeadm    bool
	// core and provider are the releases that they start on, if not those under test.
	core, provider string
}

func (i installation) version(manager string) string {
	switch i.definition.Of(manager) {
	case i.definition:
		return i.provider
	case nil:
		return i.core
	}
	return ""
}

// build asks the toolbox for all that the tasks need at once, so that fetching, compiling, linking and installing overlap.
func (u *run) build(ctx context.Context, tasks []*task, kubeadm func(*scenario.Scenario) bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	builds, building := errgroup.WithContext(ctx)
	var installations []installation
	for _, t := range tasks {
		s, d := t.scenario, u.Definitions[t.scenario.Provider]
		if i := (installation{d, kubeadm(s), s.FirstVersion(scenario.CoreManager), s.FirstVersion(d.Family)}); !slices.Contains(installations, i) {
			installations = append(installations, i)
			for _, name := range d.Managers(i.kubeadm) {
				builds.Go(func() error { return toolbox.Err(u.Tools.Manager(building, d, name, i.version(name))) })
			}
		}
		for _, start := range s.Needs.Starts {
			builds.Go(func() error { return toolbox.Err(u.Tools.Manager(building, d, start.Manager, start.Version)) })
		}
		if s.Needs.Clusterctl {
			builds.Go(func() error { return toolbox.Err(u.Tools.Clusterctl(building)) })
		}
		if s.Needs.Sibling {
			builds.Go(func() error { return toolbox.Err(env.NewEnvtest(building, u.Tools.ControlPlane)) })
		}
	}
	if u.runner.config.Backend != nil || installations == nil {
		return builds.Wait()
	}
	for _, name := range build.ControlPlanePrograms {
		builds.Go(func() error { return toolbox.Err(u.Tools.ControlPlane(building, name)) })
	}

	installed := make(chan struct{})
	go func() {
		defer close(installed)
		for _, i := range installations {
			// What is left when the builds end is left to its environment's start.
			if building.Err() != nil || u.install(ctx, building, i) != nil {
				return
			}
		}
	}()
	err := builds.Wait()
	if err != nil {
		cancel()
	}
	<-installed
	return err
}

// install saves the state that environments start from, which takes the control plane but only the managers' configs.
func (u *run) install(ctx, building context.Context, i installation) error {
	backend, err := u.backend(building)
	if err != nil {
		return err
	}
	spec := env.Spec{Name: i.definition.Name}
	for _, name := range i.definition.Managers(i.kubeadm) {
		m, err := u.Tools.Rendered(building, i.definition, name, i.version(name))
		if err != nil {
			return err
		}
		spec.Managers = append(spec.Managers, env.ManagerSpec{Manager: &m})
	}
	r, err := u.Tools.Release(building, i.definition, i.provider)
	if err != nil {
		return err
	}
	spec.Extra = r.Extra
	// A failure is judged at that start, which knows the scenarios that it spoils and keeps the logs.
	if _, err = backend.(env.Envtest).State(ctx, u.Tools.Cache, spec); err != nil && ctx.Err() == nil {
		u.Tools.Cache.Notice("could not install " + spec.Name + " ahead of its start: " + err.Error())
	}
	return err
}
