package run

import (
	"context"
	"errors"

	"github.com/capi-sim/simctl/harness/internal/env/pool"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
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
func (r *Runner) Kept() []steps.Access {
	r.mu.Lock()
	defer r.mu.Unlock()
	var all []steps.Access
	for _, x := range r.kept {
		all = append(all, x.Access(r.config.External))
	}
	return all
}

// Session is a namespace and a cloud in an environment, for steps that are given one at a time.
type Session struct{ execution }

// Open starts the environment that the request's one scenario needs, and keeps
// it until the runner is closed. The scenario has no steps; the caller sets its Needs.
func (r *Runner) Open(ctx context.Context, request Request) (*Session, error) {
	u := &run{Request: request, runner: r}
	t := u.newTask(request.Scenarios[0], 0)
	if fitting, err := u.fit(ctx, []*task{t}); err != nil {
		return nil, err
	} else if t.outcome.Unsupported {
		return nil, errors.New(t.outcome.Lacks[0])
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
	return &Session{x}, nil
}

// Step performs a valid step.
func (s *Session) Step(ctx context.Context, step *scenario.Step) (result.Step, *result.Failure) {
	outcome := skippedStep(step)
	failure := performStep(ctx, s.execution, step, &outcome)
	return outcome, failure
}
