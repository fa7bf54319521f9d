package run

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/release"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// fit compares each task with the releases that it would run on, before anything is compiled. It takes out
// the steps that they cannot run, and returns the tasks that have neither failed nor been skipped.
func (u *run) fit(ctx context.Context, tasks []*task) (fitting []*task, _ error) {
	var problems yamlfile.Problems
	for _, t := range tasks {
		f := &fitter{run: u, scenario: t.scenario, definition: u.Definitions[t.scenario.Provider], problems: &problems}
		if why := f.definition.Plugin.Unsupported; why != "" {
			t.outcome.Unsupported, t.outcome.Lacks = true, []string{t.scenario.Provider + " cannot run here; " + why}
		} else if lack := t.scenario.Needs.Unsupported; lack != "" {
			t.outcome.Lacks = []string{lack}
		} else if f.fit(ctx, t) {
			fitting = append(fitting, t)
		}
		if f.err != nil {
			return nil, f.err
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
	// line is that of what is being compared, and loss the first thing that a checkout should not lack.
	line int
	loss *result.Failure
	// err is the first release that could not be read. Nothing is lacking after it.
	err error
}

// fit reports whether the task can run.
func (f *fitter) fit(ctx context.Context, t *task) bool {
	switch kept, lack := f.steps(ctx, &t.outcome); {
	case f.loss != nil:
		t.outcome.Lacks, t.outcome.Status, t.outcome.Failure = nil, result.Failed, f.loss
		if judge.Accept(&t.outcome, t.scenario.Acceptable); t.outcome.Failure != nil {
			f.failed()
		}
		return false
	case lack != "":
		t.outcome.Lacks = []string{lack}
		return false
	case t.outcome.Lacks != nil:
		fewer := *t.scenario
		fewer.Steps, t.scenario, t.outcome.Steps = kept, &fewer, nil
		for i := range kept {
			t.outcome.Steps = append(t.outcome.Steps, skippedStep(&kept[i]))
		}
	}
	return true
}

// steps returns those that can run, or why the scenario cannot.
func (f *fitter) steps(ctx context.Context, outcome *result.Scenario) (kept []scenario.Step, lack string) {
	s := f.scenario
	f.versions, f.line = map[string]string{}, s.At.Line
	for _, name := range f.definition.Managers(true) {
		f.versions[name] = s.FirstVersion(name)
	}
	if lack = cmp.Or(f.misfit(ctx), f.required(ctx, s.Requires)); lack == "" {
		lack = f.gates(ctx, s.FeatureGates)
	}
	if lack != "" || f.err != nil {
		return nil, lack
	}
	for _, step := range s.Steps {
		f.line = step.At.Line
		if lack := f.required(ctx, step.Requires); lack != "" {
			outcome.Lacks = append(outcome.Lacks, fmt.Sprintf("the step on line %d is left out: %s", step.At.Line, lack))
			continue
		}
		if lack := f.step(ctx, &step); lack != "" || f.err != nil {
			return nil, fmt.Sprintf("%s, which line %d needs", lack, step.At.Line)
		}
		kept = append(kept, step)
	}
	for _, source := range s.Needs.Sources {
		f.line = source.At.Line
		if lack := f.lacks(ctx, release.Of(scenario.Feature{Path: source.Path})); lack != "" {
			return nil, fmt.Sprintf("%s, which line %d needs", lack, f.line)
		}
	}
	if outcome.Lacks != nil && !slices.ContainsFunc(kept, func(step scenario.Step) bool { return step.Expect() != nil && !step.Expect().Optional }) {
		return nil, "it has no expectation left, as " + outcome.Lacks[0]
	}
	return kept, ""
}

func (f *fitter) step(ctx context.Context, step *scenario.Step) string {
	traits := steps.VerbOf(step).Traits()
	if traits.Starts != nil {
		return f.start(ctx, *traits.Starts)
	}
	if traits.ClusterTemplate {
		if lack, _ := f.gap(ctx, f.definition.Family, release.Of(scenario.Feature{Kind: f.definition.InfrastructureKind() + "Template"})); lack != "" {
			return lack
		}
	}
	if f.replaced(f.definition.Family) || f.replaced(scenario.CoreManager) {
		for _, need := range steps.Needs(step, f.release(ctx, f.definition.Family).Definition) {
			if lack := f.lacks(ctx, need); lack != "" {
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
	r := f.release(ctx, f.definition.Family)
	switch {
	case f.err != nil:
	case r.Misfit != "":
		f.gap(ctx, f.definition.Family, release.Of(scenario.Feature{Path: r.Misfit}))
		return fmt.Sprintf("%s has no %s, a path of the definition %s", r, r.Misfit, f.definition.Name)
	case !r.Published() && f.definition.Variants != nil:
		if pin := f.pin(ctx, f.definition.Family); pin != nil && r.LostVariant(pin) != "" {
			f.lose(r, r.LostVariant(pin))
		}
	}
	return ""
}

// required returns the first of some features that is lacking, and reports each that no release is known to have.
func (f *fitter) required(ctx context.Context, features []scenario.Feature) (first string) {
	for _, feature := range features {
		need, owner := release.Of(feature), f.definition.Family
		if r := f.release(ctx, owner); f.err != nil || r.Misfit != "" {
			break
		} else if r.Lacks(need) == "" {
			continue
		}
		if !f.knows(ctx, owner, feature) && f.knows(ctx, scenario.CoreManager, feature) {
			owner = scenario.CoreManager
		}
		lack, gap := f.gap(ctx, owner, need)
		if gap == release.Unheard {
			f.problems.Addf(feature.At, "requires: %s, and no release is known to have it; correct that or, if another release line has it, say which with since or until", lack)
		}
		first = cmp.Or(first, lack)
	}
	return first
}

// knows reports whether a kind or a gate is a manager's, in the release that runs or in the pin.
func (f *fitter) knows(ctx context.Context, manager string, feature scenario.Feature) bool {
	need := release.Of(scenario.Feature{Kind: feature.Kind, Gate: feature.Gate})
	r, pin := f.release(ctx, manager), f.pin(ctx, manager)
	return f.err == nil && (r.Lacks(need) == "" || pin.Lacks(need) == "")
}

// gates returns a gate that no manager has any more. Each goes to all that declare it, so one is enough.
func (f *fitter) gates(ctx context.Context, gates map[string]bool) string {
	for _, gate := range slices.Sorted(maps.Keys(gates)) {
		need := release.Of(scenario.Feature{Gate: gate})
		if lack := f.lacks(ctx, need); lack != "" && !slices.ContainsFunc(f.definition.Managers(false), func(name string) bool {
			r := f.release(ctx, name)
			return r != nil && r.Lacks(need) == ""
		}) {
			return lack
		}
	}
	return ""
}

// lacks returns what a replaced component lacks of a step's need. What no release has is not theirs, or is a mistake that the step will report.
func (f *fitter) lacks(ctx context.Context, need release.Need) (first string) {
	for _, name := range []string{f.definition.Family, scenario.CoreManager} {
		if !f.replaced(name) || need.Path != "" && name == scenario.CoreManager {
			continue
		}
		if r := f.release(ctx, name); f.err != nil || r.Misfit != "" {
			break
		}
		if lack, gap := f.gap(ctx, name, need); gap != release.Unheard {
			first = cmp.Or(first, lack)
		}
	}
	return first
}

// coreFeatures are to Cluster API what a definition's features are to its provider.
var coreFeatures = []scenario.Feature{{Kind: "Machine", Field: "status.failureDomain", Since: "v1.13"}, {Gate: "InPlaceUpdates", Since: "v1.12"}}

// gap says what a manager's release lacks of a need, if anything, and notes a loss.
func (f *fitter) gap(ctx context.Context, manager string, need release.Need) (string, release.Gap) {
	r := f.release(ctx, manager)
	if f.err != nil || r.Lacks(need) == "" || f.pin(ctx, manager) == nil {
		return "", release.Known
	}
	features := coreFeatures
	if manager == f.definition.Family {
		features = f.definition.Features
	}
	gap := r.Gap(need, f.pin(ctx, manager), slices.Concat(features, f.scenario.Requirements()))
	if gap == release.Lost {
		f.lose(r, r.Lacks(need))
	}
	return fmt.Sprintf("%s has no %s", r, r.Lacks(need)), gap
}

func (f *fitter) lose(r *release.Release, lack string) {
	why := "Its metadata.yaml names no release line, so it must have all that the pin has."
	if line := r.Line(); line != "" {
		why = fmt.Sprintf("Its metadata.yaml puts it in the release line %s, which is not known to lack that.", line)
	}
	f.loss = cmp.Or(f.loss, &result.Failure{Blame: result.BlameProvider, Line: f.line, Message: fmt.Sprintf("%s has lost the %s", r, lack), Why: []string{
		why, "If that line never had it, or drops it on purpose, say so with since or until: in the scenario's requires, or in the definition's features.",
	}})
}

func (f *fitter) pin(ctx context.Context, manager string) (r *release.Release) {
	if f.err == nil {
		r, f.err = f.Tools.Reference(ctx, f.of(manager))
	}
	return r
}
