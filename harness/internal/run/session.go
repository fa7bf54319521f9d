package run

import (
	"context"
	"errors"
	"time"

	"github.com/capi-sim/simctl/harness/internal/env/pool"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/engine"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// keep leaves a scenario as it is, with its cloud running, until the runner is
// closed. If it holds names or the whole environment, no other may use that.
func (r *Runner) keep(x execution, t *task, lease *pool.Lease[site]) {
	lease.Pin()
	if needs := t.scenario.Needs; needs.Exclusive || len(needs.Claims) > 0 {
		lease.Retire()
	}
	lease.Release(nil)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.kept = append(r.kept, x)
}

// Kept returns how to reach each scenario and session that is kept.
func (r *Runner) Kept() []engine.Access {
	r.mu.Lock()
	defer r.mu.Unlock()
	var all []engine.Access
	for _, x := range r.kept {
		all = append(all, x.Access(r.config.External))
	}
	return all
}

// Session is a namespace and a cloud in an environment, for steps that are given one at a time.
type Session struct {
	*engine.Execution
	// Report has what is known of the run before any step.
	Report result.Report
}

// Open starts the environment that the request's one scenario needs, and keeps
// it until the runner is closed. The scenario has no steps; the caller sets its Needs.
func (r *Runner) Open(ctx context.Context, request Request) (*Session, error) {
	request.Keep = true
	u, began := &run{Request: request, runner: r}, time.Now()
	t := u.newTask(request.Scenarios[0], 0)
	if fitting, err := u.fit(ctx, []*task{t}); err != nil {
		return nil, err
	} else if t.outcome.Unsupported {
		return nil, errors.New(t.outcome.Lacks[0])
	} else if failure := t.outcome.Failure; failure != nil {
		return nil, result.Blamed(failure.Blame, errors.New(failure.Message))
	} else if fitting == nil {
		return nil, result.Blamed(result.BlameInput, errors.New(t.outcome.Lacks[0]))
	}
	if err := u.plan(ctx, []*task{t}); err != nil {
		return nil, err
	}
	lease := r.pool.Enqueue(u.job(t))[0]
	s, err := lease.Wait(ctx)
	if err != nil {
		lease.Release(nil)
		return nil, err
	}
	x := s.begin(t)
	defer r.keep(x, t, lease)
	if failure := x.Open(ctx); failure != nil {
		return nil, result.Blamed(failure.Blame, errors.New(failure.Message))
	}
	return &Session{x.(*engine.Execution), result.Report{
		APIVersion: result.APIVersion, StartedAt: began, Components: request.Tools.Components(), Environments: []result.Environment{s.describe(t.blueprint)},
	}}, nil
}

// Do runs some valid steps until one fails, and then has the standing rules judged that leave the objects as they are.
// The outcome has only those steps, and their failure.
func (s *Session) Do(ctx context.Context, steps []scenario.Step) (outcome result.Scenario) {
	defer s.Scrub(&outcome)
	for _, step := range steps {
		var done result.Step
		done, outcome.Failure = s.Step(ctx, s.Extend(step, skippedStep(&step)))
		if outcome.Steps = append(outcome.Steps, done); outcome.Failure != nil {
			return outcome
		}
	}
	outcome.Failure = s.JudgeRules(ctx, nil)
	return outcome
}
