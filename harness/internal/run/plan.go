package run

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/build/toolbox"
	"github.com/capi-sim/simctl/harness/internal/env"
	"github.com/capi-sim/simctl/harness/internal/env/pool"
	"github.com/capi-sim/simctl/harness/internal/release"
	"github.com/capi-sim/simctl/harness/internal/report/artifact"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/engine"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/internal/plain"
)

// What a machine can carry without breaking time bounds, in scenarios without
// Machines. One with Machines keeps about a third of a core busy while they start.
const (
	capacityPerCore = 12
	machinesWeight  = 4
	// exclusiveWeight allows for the start of an environment that serves one scenario.
	exclusiveWeight = 4
	// mixedWeight allows for other environments, which start beside a scenario and each take their share of the cores.
	mixedWeight = 2
)

// task is one run of one scenario.
type task struct {
	scenario  *scenario.Scenario
	blueprint *blueprint
	outcome   result.Scenario
}

func (u *run) newTask(s *scenario.Scenario, repeat int) *task {
	t := &task{scenario: s, outcome: result.Scenario{
		Name: s.Name, Description: s.Description, File: s.At.File, Line: s.At.Line, Provider: s.Provider, Labels: s.Labels, Status: result.Skipped,
		Accepted: slices.Clone(s.Accepted),
	}}
	if u.Repeat > 1 {
		t.outcome.Repeat = repeat + 1
	}
	if u.Rerun != nil {
		t.outcome.RerunArgs = u.Rerun(s)
		t.outcome.Rerun = plain.Command(t.outcome.RerunArgs...)
	}
	for i := range s.Steps {
		t.outcome.Steps = append(t.outcome.Steps, skippedStep(&s.Steps[i]))
	}
	// It may be shown, or reported, without ever being concluded.
	artifact.Scrub(&t.outcome, nil)
	return t
}

// blueprint is the environment that some scenarios need.
type blueprint struct {
	engine.Subject
	gates    map[string]bool
	backend  env.Backend
	managers []env.ManagerSpec
	extra    []build.Object
	// realClock is why it runs in real time, if it does.
	realClock   string
	family, key string
	start       func(context.Context, *blueprint) (site, error)
}

// plan builds all that the tasks need before anything starts, so that no build competes with a time bound.
func (u *run) plan(ctx context.Context, tasks []*task) error {
	if backend := u.runner.config.Backend; backend != nil && u.runner.sites.Load() == 0 {
		if err := backend.Check(ctx); err != nil {
			return err
		}
	}
	group := func(s *scenario.Scenario) string {
		return fmt.Sprint(s.Provider, s.FeatureGates, s.Needs.Proxied, s.Needs.Exclusive, s.StartWith)
	}
	// Scenarios that can share an environment get the same one, with the managers that any of them needs.
	kubeadm := map[string]bool{}
	for _, s := range u.Scenarios {
		kubeadm[group(s)] = kubeadm[group(s)] || s.Needs.Kubeadm && !s.Needs.Exclusive
	}
	if err := u.build(ctx, tasks, func(s *scenario.Scenario) bool { return s.Needs.Kubeadm || kubeadm[group(s)] }); err != nil {
		return err
	}
	blueprints := map[string]*blueprint{}
	var problems yamlfile.Problems
	for _, t := range tasks {
		s := t.scenario
		withKubeadm := s.Needs.Kubeadm || kubeadm[group(s)]
		realClock, err := u.whyRealClock(ctx, s, withKubeadm)
		if err != nil {
			return err
		}
		key := fmt.Sprint(group(s), withKubeadm, realClock)
		if blueprints[key] == nil {
			b, err := u.blueprint(ctx, s, withKubeadm, realClock)
			if err != nil {
				return err
			}
			blueprints[key] = b
		}
		t.blueprint = blueprints[key]
		if err := u.prepareSteps(ctx, t, &problems); err != nil {
			return err
		}
	}
	return result.Blamed(result.BlameInput, problems.Err())
}

func (u *run) blueprint(ctx context.Context, s *scenario.Scenario, kubeadm bool, realClock string) (b *blueprint, err error) {
	d := u.Definitions[s.Provider]
	r, err := u.Tools.Release(ctx, d, s.FirstVersion(d.Family))
	if err != nil {
		return nil, err
	}
	b = &blueprint{Subject: engine.Subject{Original: d, Release: r, Tools: u.Tools}, gates: s.FeatureGates, extra: r.Extra, realClock: realClock, start: u.startSite}
	for _, name := range d.Managers(kubeadm) {
		m, err := u.Tools.Manager(ctx, d, name, s.FirstVersion(name))
		if err != nil {
			return nil, err
		}
		spec := env.ManagerSpec{Manager: m, Gates: s.FeatureGates, Proxied: slices.Contains(s.Needs.Proxied, name), External: name == u.runner.config.External}
		if own := b.Release.Definition.Of(name); own != nil {
			spec.Flags, spec.Env, spec.Files = own.Flags, own.Env, own.Files
			spec.FlagsAt, spec.FlagsBlame, spec.Secrets = own.At.Field("flags").String(), result.BlameInput, d.Secrets()
			if d.BuiltIn {
				// Its flags suit the pin, so the source under test has lost one.
				spec.FlagsBlame = result.BlameProvider
			}
		}
		_, overridden := u.Tools.Overrides()[m.Source.Name]
		b.Supplied = b.Supplied || spec.External || overridden && m.Source.Provenance != build.Pinned
		b.managers = append(b.managers, spec)
		b.key += spec.Fingerprint()
	}
	family := []string{d.Name, d.Cloud, b.managers[1].Main, fmt.Sprint(s.StartWith), realClock}
	for _, object := range b.extra {
		family = append(family, string(object.JSON))
	}
	b.family = build.Digest(family...)
	b.key = build.Digest(b.family, b.key)
	b.backend, err = u.backend(ctx)
	return b, err
}

func (u *run) backend(ctx context.Context) (env.Backend, error) {
	if backend := u.runner.config.Backend; backend != nil {
		return backend, nil
	}
	backend, err := env.NewEnvtest(ctx, u.Tools.ControlPlane)
	backend.NoOpenAPI = !u.Keep && !u.runner.config.Persistent
	return backend, err
}

// prepareSteps builds what a scenario's steps will run, and checks its gates against the built managers.
func (u *run) prepareSteps(ctx context.Context, t *task, problems *yamlfile.Problems) error {
	s, d := t.scenario, t.blueprint.Original
	var declared []string
	for _, spec := range t.blueprint.managers {
		declared = append(declared, spec.Manager.Gates...)
	}
	// Validation has already accepted the pinned kubeadm managers' gates, which need not be built to be known.
	if !t.blueprint.Supplied {
		declared = append(declared, toolbox.CoreGates...)
	}
	// The source still names the gate, or the scenario would not have come so far.
	for _, gate := range slices.Sorted(maps.Keys(s.FeatureGates)) {
		r, built := t.blueprint.Release, t.blueprint.managers[1].Manager.Gates
		if t.blueprint.Supplied && d.FeatureGates != nil && slices.Contains(*d.FeatureGates, gate) && !slices.Contains(built, gate) && !r.Published() && r.Lacks(release.Of(scenario.Feature{Gate: gate})) == "" {
			return result.Blamed(result.BlameProvider, fmt.Errorf("%s has lost the feature gate %s, which %s needs: its manager does not declare it", r, gate, s.Name))
		}
	}
	checkGates(problems, s.At, "no manager of "+s.Provider+" declares", s.FeatureGates, declared)
	for _, source := range s.Needs.Sources {
		t.blueprint.checkSource(source, problems)
	}
	for _, start := range s.Needs.Starts {
		m, err := u.Tools.Manager(ctx, d, start.Manager, start.Version)
		if err != nil {
			return err
		}
		checkGates(problems, start.At, start.Manager+" does not declare", start.Gates, m.Gates)
	}
	if s.Needs.Clusterctl {
		_, err := u.Tools.Clusterctl(ctx)
		return err
	}
	return nil
}

// checkSource reports a template that a step names and the provider's source lacks.
func (b *blueprint) checkSource(source scenario.Source, problems *yamlfile.Problems) {
	path := filepath.Join(b.Release.Source.Dir, source.Path)
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return
	}
	hint := "the path is relative to the source's root"
	entries, _ := os.ReadDir(filepath.Dir(path))
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	if names != nil {
		hint = yamlfile.Suggest(filepath.Base(path), names)
	}
	problems.Addf(source.At, "the source of %s has no file %s; %s", b.Release.Definition.Family, source.Path, hint)
}

func checkGates(problems *yamlfile.Problems, at yamlfile.Position, lack string, gates map[string]bool, declared []string) {
	for _, gate := range slices.Sorted(maps.Keys(gates)) {
		if !slices.Contains(declared, gate) {
			problems.Addf(at.Field("featureGates"), "%s the feature gate %q; %s", lack, gate, yamlfile.Suggest(gate, declared))
		}
	}
}

func (u *run) job(t *task) pool.Job[site] {
	b, needs := t.blueprint, t.scenario.Needs
	job := pool.Job[site]{
		Family: b.family, Key: b.key, Claims: needs.Claims, Exclusive: needs.Exclusive, Disposable: needs.Disposable,
		Weight: 1, Capacity: u.Parallel, Lone: u.Parallel == 1,
		Start: func(ctx context.Context) (site, error) { return b.start(ctx, b) },
		Fits:  func(s site) bool { return s.Broken() == nil && s.fits(b) },
		Adapt: func(ctx context.Context, s site) error { return s.adapt(ctx, b) },
	}
	if u.Parallel == 0 {
		job.Capacity = capacityPerCore * runtime.GOMAXPROCS(0)
		switch {
		case needs.Kubeadm:
			job.Weight = machinesWeight
		case needs.Disposable:
			job.Weight = exclusiveWeight
		case u.mixed:
			job.Weight = mixedWeight
		}
	}
	return job
}
