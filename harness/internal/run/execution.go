package run

import (
	"context"
	"time"

	"k8s.io/client-go/rest"

	"github.com/capi-sim/simctl/harness/internal/env/pool"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// execution is one scenario at work: a steps.Execution, but in tests.
type execution interface {
	Open(context.Context) *result.Failure
	Step(context.Context, *scenario.Step, *result.Step) *result.Failure
	Finish(ctx context.Context, outcome *result.Scenario, yield func()) *result.Failure
	Conclude(outcome *result.Scenario, artifacts string)
	CleanUp(ctx context.Context, namespacesToo bool) error
	Close()
	Access(external string) steps.Access
	Changed(summary string)
	Config() *rest.Config
}

// execute runs a task to its outcome, and releases its lease. It reports whether the task got an environment.
func (u *run) execute(ctx context.Context, t *task, lease *pool.Lease[site]) bool {
	s, err := lease.Wait(u.admission)
	if err != nil {
		if u.admission.Err() == nil {
			u.fail(t, result.FailureOf(err))
		}
		lease.Release(nil)
		return false
	}
	u.used(s.describe(t.blueprint))
	x := s.begin(t)
	if failure := u.steps(ctx, x, t, lease); failure != nil {
		u.fail(t, failure)
	}
	x.Conclude(&t.outcome, u.Artifacts)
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

func (u *run) fail(t *task, failure *result.Failure) {
	t.outcome.Status, t.outcome.Failure = statusOf(failure.Blame), failure
	if u.FailFast {
		u.failFast(errFailFast)
	}
}

// steps performs the steps until one fails, and sets the status if none does.
func (u *run) steps(ctx context.Context, x execution, t *task, lease *pool.Lease[site]) *result.Failure {
	if failure := x.Open(ctx); failure != nil {
		return failure
	}
	status := result.Passed
	for i := range t.scenario.Steps {
		outcome := &t.outcome.Steps[i]
		u.Progress(result.Progress{Running: &result.Running{
			Name: t.outcome.Name, Repeat: t.outcome.Repeat, Step: i + 1, Steps: len(t.outcome.Steps), Summary: outcome.Summary,
		}})
		if failure := t.acquitInput(performStep(ctx, x, &t.scenario.Steps[i], outcome)); failure != nil {
			outcome.Status = statusOf(failure.Blame)
			return failure
		}
		if outcome.Status == result.KnownBug || outcome.Status == result.Fixed && status == result.Passed {
			status = outcome.Status
		}
	}
	t.outcome.Status = status
	return t.acquitInput(x.Finish(ctx, &t.outcome, lease.Yield))
}

// acquitInput blames a supplied provider for what looks like a slip in a built-in scenario, such as a fault that no call
// met. The scenario works on the pin.
func (t *task) acquitInput(failure *result.Failure) *result.Failure {
	if failure != nil && failure.Blame == result.BlameInput && !failure.Unfit && t.scenario.BuiltIn && t.blueprint.Supplied {
		failure.Blame = result.BlameProvider
		failure.Why = append(failure.Why, "The scenario is built in and works on the pinned provider, so this one differs from it.")
	}
	return failure
}

func performStep(ctx context.Context, x execution, step *scenario.Step, outcome *result.Step) *result.Failure {
	began := time.Now()
	outcome.Status = result.Passed
	failure := x.Step(ctx, step, outcome)
	if outcome.DurationSeconds = time.Since(began).Seconds(); failure != nil {
		failure.Line, outcome.Status = step.At.Line, statusOf(failure.Blame)
	}
	return failure
}

func skippedStep(step *scenario.Step) result.Step {
	outcome := result.Step{Name: step.Name, Verb: step.Verb(), Summary: step.Action().Summary(), Line: step.At.Line, Status: result.Skipped}
	if e := step.Expect(); e != nil {
		within, holds := e.Bounds()
		outcome.WithinSeconds, outcome.HoldsSeconds, outcome.KnownBug = within.Seconds(), holds.Seconds(), e.KnownBug
	}
	return outcome
}
