package run

import (
	"context"

	"github.com/capi-sim/simctl/harness/internal/env/pool"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/engine"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// execution is one scenario at work: an engine.Execution, but in tests.
type execution interface {
	Open(context.Context) *result.Failure
	Step(ctx context.Context, index int) (result.Step, *result.Failure)
	JudgeRules(ctx context.Context, yield func()) *result.Failure
	Conclude(artifacts string) result.Scenario
	CleanUp(ctx context.Context, namespacesToo bool) error
	Close()
	Access(external string) engine.Access
}

// execute runs a task to its outcome, and releases its lease. It reports whether the task got an environment.
func (u *run) execute(ctx context.Context, t *task, lease *pool.Lease[site]) bool {
	s, err := lease.Wait(u.admission)
	// The run's context ends a moment before admission does.
	if over := ctx.Err() != nil || u.admission.Err() != nil; over || err != nil {
		if !over {
			t.outcome.Failure = result.FailureOf(err)
			t.outcome.Status = t.outcome.Failure.Blame.Status()
			u.failed()
		}
		lease.Release(nil)
		return false
	}
	u.used(s.describe(t.blueprint))
	x := s.begin(t)
	if u.steps(ctx, x, t, lease) != nil && !t.scenario.MustFail() {
		u.failed()
	}
	// Only the outcome tells whether what a repository accepts was needed.
	if t.outcome = x.Conclude(u.Artifacts); t.outcome.Failure != nil {
		u.failed()
	}
	if u.Keep && !t.outcome.Status.OK() && ctx.Err() == nil && s.Broken() == nil {
		u.runner.keep(x, t, lease)
		return true
	}
	// The scenario's clean-up is left to the pool.
	pinned := lease.Pinned()
	if s.Broken() != nil || !pinned && !s.fits(t.blueprint) {
		lease.Retire()
	}
	lease.Release(func(ctx context.Context) error {
		defer x.Close()
		return x.CleanUp(ctx, pinned)
	})
	return true
}

// steps runs a scenario's steps and then has its rules judged, until something fails.
func (u *run) steps(ctx context.Context, x execution, t *task, lease *pool.Lease[site]) *result.Failure {
	if failure := x.Open(ctx); failure != nil {
		return failure
	}
	for i, step := range t.outcome.Steps {
		u.Progress(result.Progress{Running: &result.Running{
			Name: t.outcome.Name, Repeat: t.outcome.Repeat, Step: i + 1, Steps: len(t.outcome.Steps), Summary: step.Summary,
		}})
		if _, failure := x.Step(ctx, i); failure != nil {
			return failure
		}
	}
	return x.JudgeRules(ctx, lease.Yield)
}

// failed lets no more scenarios begin, if the request says so.
func (u *run) failed() {
	if u.FailFast {
		u.failFast(errFailFast)
	}
}

func skippedStep(step *scenario.Step) result.Step {
	outcome := result.Step{Name: step.Name, Verb: step.Verb(), Summary: step.Action().Summary(), Line: step.At.Line, Status: result.Skipped}
	if e := step.Expect(); e != nil {
		within, holds := e.Bounds()
		outcome.WithinSeconds, outcome.HoldsSeconds, outcome.KnownBug, outcome.Optional = within.Seconds(), holds.Seconds(), e.KnownBug, e.Optional
	}
	return outcome
}
