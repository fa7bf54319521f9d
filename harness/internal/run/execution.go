package run

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/build/toolbox"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/env/pool"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/history/recorder"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// stepTimeout bounds a step that is not an expectation, so that a hung API server cannot hang the run.
const stepTimeout = 5 * time.Minute

// execution is one scenario at work in an environment.
type execution struct {
	*blueprint
	*site
	scenario *scenario.Scenario
	tools    *toolbox.Toolbox
	// base is the scenario's own namespace.
	base  string
	began time.Time

	history  history.History
	recorder *recorder.Recorder
	cloud    cloud.Cloud
	// abort ends the steps, with a cause.
	abort context.CancelCauseFunc

	holdings
	last change
	// endFaults ends the faults in progress, and onClose whatever else steps have started.
	endFaults, onClose []func()
}

// change is the latest step that changed something, from which time bounds count.
type change struct {
	summary        string
	sent, accepted time.Time
}

// namespacePrefix begins the namespace of every scenario.
const namespacePrefix = "sim-"

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func (u *run) newExecution(t *task, s *site) *execution {
	const longest = 63 - scenario.MaxSuffix - len("-sim--12345")
	slug := notInName.ReplaceAllString(strings.ToLower(t.scenario.Name), "-")
	return &execution{
		blueprint: t.blueprint, site: s, scenario: t.scenario, tools: u.Tools, began: time.Now(),
		base: strings.ReplaceAll(namespacePrefix+strings.Trim(slug[:min(len(slug), longest)], "-")+"-"+strings.ToLower(rand.Text()[:5]), "--", "-"),
	}
}

// execute runs a task to its outcome, and releases its lease.
func (u *run) execute(ctx context.Context, t *task, lease *pool.Lease[*site]) {
	s, err := lease.Wait(u.admission)
	if err != nil {
		if u.admission.Err() == nil {
			u.fail(t, result.FailureOf(err))
		}
		lease.Release(nil)
		return
	}
	u.used(s, t.blueprint)
	x := u.newExecution(t, s)
	t.outcome.Environment, t.outcome.Namespace = s.Name, x.base
	logs := x.markLogs()

	watched, stop := s.Watch(ctx, ManagersOf(x.definition, t.scenario.Needs.Kubeadm))
	defer stop()
	if failure := u.steps(watched, x, t); failure != nil {
		u.fail(t, failure)
	}
	t.outcome.DurationSeconds = time.Since(x.began).Seconds()
	u.conclude(x, &t.outcome, logs)
	x.clearFaults()

	if u.Keep && !t.outcome.Status.OK() && ctx.Err() == nil && s.Broken() == nil {
		u.runner.keep(x, lease)
		return
	}
	x.release(lease)
}

// release gives the environment back, and leaves the scenario's clean-up to the pool.
func (x *execution) release(lease *pool.Lease[*site]) {
	pinned := lease.Pinned()
	if x.Broken() != nil || !pinned && !x.Runs(x.managers) {
		lease.Retire()
	}
	lease.Release(func(ctx context.Context) error {
		defer x.close()
		return x.cleanUp(ctx, pinned)
	})
}

func (u *run) fail(t *task, failure *result.Failure) {
	t.outcome.Status, t.outcome.Failure = statusOf(failure.Blame), failure
	if u.FailFast {
		u.failFast(errFailFast)
	}
}

// steps performs the steps until one fails, and sets the status if none does.
func (u *run) steps(ctx context.Context, x *execution, t *task) *result.Failure {
	ctx, x.abort = context.WithCancelCause(ctx)
	defer x.abort(nil)
	if err := x.open(ctx); err != nil {
		return x.explain(ctx, err)
	}
	status := result.Passed
	for i := range t.scenario.Steps {
		step, outcome := &t.scenario.Steps[i], &t.outcome.Steps[i]
		u.Progress(result.Progress{Running: &result.Running{
			Name: t.outcome.Name, Repeat: t.outcome.Repeat, Step: i + 1, Steps: len(t.outcome.Steps), Summary: outcome.Summary,
		}})
		if failure := x.step(ctx, step, outcome); failure != nil {
			return failure
		}
		if outcome.Status == result.KnownBug || outcome.Status == result.Fixed && status == result.Passed {
			status = outcome.Status
		}
	}
	t.outcome.Status = status
	return nil
}

// open gives the scenario its cloud and namespace, and starts recording all that it will ask about.
func (x *execution) open(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	x.recorder = recorder.New(x.Client, &x.history, x.abort)
	if err := x.CheckExternal(ctx); err != nil && len(x.scenario.Steps) > 0 {
		return err
	}
	session := cloud.Session{Namespace: x.base, Scenario: x.scenario, Config: x.Client.Config, History: &x.history, Dir: x.Dir}
	opened, err := x.driver.Open(ctx, session)
	if err != nil {
		return fmt.Errorf("starting the simulated cloud: %w", err)
	}
	x.cloud = opened
	if _, err := x.namespace(ctx, ""); err != nil {
		return err
	}
	x.last = change{summary: "the start", sent: time.Now(), accepted: time.Now()}
	for i := range x.scenario.Steps {
		// A kind that is unknown now may come with a later step. If not, its own step says so.
		if e := x.scenario.Steps[i].Expect; e != nil {
			_, _ = x.condition(ctx, e)
		}
	}
	return nil
}

func (x *execution) close() {
	for _, f := range x.onClose {
		f()
	}
	if x.cloud != nil {
		_ = x.cloud.Close()
	}
	x.recorder.Close()
}

func skippedStep(step *scenario.Step) result.Step {
	outcome := result.Step{Name: step.Name, Verb: step.Verb(), Summary: step.Action().Summary(), Line: step.At.Line, Status: result.Skipped}
	if e := step.Expect; e != nil {
		within, holds := e.Bounds()
		outcome.WithinSeconds, outcome.HoldsSeconds, outcome.KnownBug = within.Seconds(), holds.Seconds(), e.KnownBug
	}
	return outcome
}

// step performs one step and fills in its outcome.
func (x *execution) step(ctx context.Context, step *scenario.Step, outcome *result.Step) *result.Failure {
	began := time.Now()
	outcome.Status = result.Passed
	var err error
	if step.Expect != nil {
		err = x.expect(ctx, step.Expect, outcome)
	} else {
		err = x.act(ctx, step.Action())
	}
	outcome.DurationSeconds = time.Since(began).Seconds()
	if err = cmp.Or(err, context.Cause(ctx)); err == nil {
		return nil
	}
	failure := x.explain(ctx, fmt.Errorf("%s: %w", outcome.Summary, err))
	failure.Line, outcome.Status = step.At.Line, statusOf(failure.Blame)
	return failure
}

// explain describes an error. If something broke meanwhile, that is the cause, whatever the step made of it.
func (x *execution) explain(ctx context.Context, err error) *result.Failure {
	if unmet := (*unmetError)(nil); errors.As(err, &unmet) && ctx.Err() == nil {
		return unmet.failure
	}
	// The news of a process's end can trail the errors that it causes.
	watched, cancel := x.Watch(context.WithoutCancel(ctx), nil)
	defer cancel()
	select {
	case <-watched.Done():
	case <-time.After(200 * time.Millisecond):
	}
	failure := result.FailureOf(cmp.Or(x.Broken(), context.Cause(ctx), err))
	if failure.Blame == result.BlameProvider {
		failure.Why = x.Denials()
	}
	return failure
}
