package run

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/release"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// fit compares each task with the releases that it would run on, before anything is compiled. It takes out
// the steps that they cannot run, and returns the tasks that are not skipped altogether.
func (u *run) fit(ctx context.Context, tasks []*task) (fitting []*task, _ error) {
	var problems yamlfile.Problems
	for _, t := range tasks {
		f := &fitter{run: u, scenario: t.scenario, definition: u.Definitions[t.scenario.Provider], problems: &problems}
		if why := f.definition.Plugin.Unsupported; why != "" {
			t.outcome.Unsupported, t.outcome.Lacks = true, []string{t.scenario.Provider + " cannot run here; " + why}
			continue
		}
		kept, lack := f.steps(ctx, &t.outcome)
		switch {
		case f.err != nil:
			return nil, f.err
		case lack != "":
			t.outcome.Lacks = []string{lack}
		case t.outcome.Lacks != nil:
			fewer := *t.scenario
			fewer.Steps, t.scenario, t.outcome.Steps = kept, &fewer, nil
			for i := range kept {
				t.outcome.Steps = append(t.outcome.Steps, skippedStep(&kept[i]))
			}
			fallthrough
		default:
			fitting = append(fitting, t)
		}
		if u.NoSkip && t.outcome.Lacks != nil {
			problems.Addf(t.scenario.At, "with --no-skip, all of %s must run: %s", t.scenario.Name, t.outcome.Lacks[0])
		}
	}
	return fitting, result.Blamed(result.BlameInput, problems.Err())
}

// fitter walks one scenario, knowing which releases run at each step.
type fitter struct {
	*run
	scenario   *scenario.Scenario
	definition *cloud.Definition
	problems   *yamlfile.Problems
	// versions holds what each manager runs, which is nothing for the release under test.
	versions map[string]string
	// err is the first release that could not be read. Nothing is lacking after it.
	err error
}

// steps returns those that can run, or why the scenario cannot.
func (f *fitter) steps(ctx context.Context, outcome *result.Scenario) (kept []scenario.Step, lack string) {
	s := f.scenario
	f.versions = map[string]string{}
	for _, name := range f.definition.Managers(true) {
		f.versions[name] = s.FirstVersion(name)
	}
	if lack := cmp.Or(f.misfit(ctx), f.required(ctx, s.Requires), f.gates(ctx, s.FeatureGates)); lack != "" || f.err != nil {
		return nil, lack
	}
	for _, step := range s.Steps {
		if lack := f.required(ctx, step.Requires); lack != "" {
			outcome.Lacks = append(outcome.Lacks, fmt.Sprintf("the step on line %d is left out: %s", step.At.Line, lack))
			continue
		}
		if lack := f.step(ctx, &step); lack != "" || f.err != nil {
			return nil, fmt.Sprintf("%s, which line %d needs", lack, step.At.Line)
		}
		kept = append(kept, step)
	}
	if outcome.Lacks != nil && !slices.ContainsFunc(kept, func(step scenario.Step) bool { return step.Expect() != nil }) {
		return nil, "it has no expectation left, as " + outcome.Lacks[0]
	}
	return kept, ""
}

func (f *fitter) step(ctx context.Context, step *scenario.Step) string {
	if start := steps.VerbOf(step).Traits().Starts; start != nil {
		return f.start(ctx, *start)
	}
	if f.replaced(f.definition.Family) || f.replaced(scenario.CoreManager) {
		for _, need := range steps.Needs(step, f.release(ctx, f.definition.Family).Definition) {
			if lack := f.lost(ctx, need); lack != "" {
				return lack
			}
		}
	}
	return ""
}

func (f *fitter) start(ctx context.Context, start scenario.Start) string {
	if f.versions[start.Manager] != start.Version {
		old := f.release(ctx, start.Manager)
		f.versions[start.Manager] = start.Version
		next := f.release(ctx, start.Manager)
		if lack := f.misfit(ctx); lack != "" || f.err != nil {
			return lack
		}
		if stored := old.Strands(next); stored != "" {
			f.problems.Addf(start.At, "%s stores %s, which %s does not know; to upgrade, name the older release in startWith", old, stored, next)
		}
	}
	return f.gates(ctx, start.Gates)
}

// replaced reports whether a component may be another release than the one that scenarios are written for.
func (f *fitter) replaced(name string) bool {
	_, overridden := f.Tools.Overrides()[name]
	return overridden || f.versions[name] != ""
}

// of returns the definition of a manager, or nil for those of Cluster API.
func (f *fitter) of(manager string) *cloud.Definition {
	if manager == f.definition.Family {
		return f.definition
	}
	return nil
}

func (f *fitter) release(ctx context.Context, manager string) (r *release.Release) {
	if f.err == nil {
		r, f.err = f.Tools.Release(ctx, f.of(manager), f.versions[manager])
	}
	return r
}

// misfit also makes sure that the releases can be read, so that release returns no nil for them.
func (f *fitter) misfit(ctx context.Context) string {
	if f.replaced(scenario.CoreManager) {
		f.release(ctx, scenario.CoreManager)
	}
	if r := f.release(ctx, f.definition.Family); f.err == nil && r.Misfit != "" {
		return fmt.Sprintf("%s has no %s, a path of the definition %s", r, r.Misfit, f.definition.Name)
	}
	return ""
}

// required returns the first of some features that is lacking.
func (f *fitter) required(ctx context.Context, features []scenario.Feature) string {
	for _, feature := range features {
		r := f.release(ctx, f.definition.Family)
		if f.err != nil || r.Misfit != "" {
			break
		}
		if feature.Kind != "" && !r.HasKind(feature.Kind) {
			if core := f.release(ctx, scenario.CoreManager); core != nil && core.HasKind(feature.Kind) {
				r = core
			}
		}
		if lack := r.Lacks(release.Of(feature)); lack != "" {
			return fmt.Sprintf("%s has no %s", r, lack)
		}
	}
	return ""
}

// gates returns a gate that no manager has any more. Each goes to all that declare it, so one is enough.
func (f *fitter) gates(ctx context.Context, gates map[string]bool) string {
	for _, gate := range slices.Sorted(maps.Keys(gates)) {
		need := release.Of(scenario.Feature{Gate: gate})
		if lack := f.lost(ctx, need); lack != "" && !slices.ContainsFunc(f.definition.Managers(false), func(name string) bool {
			r := f.release(ctx, name)
			return r != nil && r.Lacks(need) == ""
		}) {
			return lack
		}
	}
	return ""
}

// lost returns what a replaced component lacks and its pin has. What both lack is not theirs, or is a slip that the step will report.
func (f *fitter) lost(ctx context.Context, need release.Need) string {
	for _, name := range []string{f.definition.Family, scenario.CoreManager} {
		if !f.replaced(name) || need.Path != "" && name == scenario.CoreManager {
			continue
		}
		r := f.release(ctx, name)
		if f.err != nil || r.Misfit != "" {
			break
		}
		if lack := r.Lacks(need); lack != "" && f.pinHas(ctx, name, need) {
			return fmt.Sprintf("%s has no %s", r, lack)
		}
	}
	return ""
}

func (f *fitter) pinHas(ctx context.Context, name string, need release.Need) bool {
	var pin *release.Release
	pin, f.err = f.Tools.Reference(ctx, f.of(name))
	return f.err == nil && pin.Lacks(need) == ""
}
