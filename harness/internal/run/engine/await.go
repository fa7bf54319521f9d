package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/objects"
)

// judged is a failure that the judge already has.
type judged struct{ *result.Failure }

func (j judged) Error() string { return j.Message }

// atLine is an error in a step that is not the one in progress.
type atLine struct {
	line int
	error
}

func (e atLine) Unwrap() error { return e.error }

// guarded runs some work, and ends it as soon as the record, the control plane or one of the scenario's managers breaks.
// It returns the first failure that the judge finds meanwhile.
func (x *Execution) guarded(ctx context.Context, work func(context.Context) error) *result.Failure {
	ctx, stop := x.verbs.Managers.Guard(ctx)
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(x.aborted, func() { cancel(context.Cause(x.aborted)) })()
	before := len(x.judge.Failures())
	if err := cmp.Or(work(ctx), context.Cause(ctx), context.Cause(x.aborted)); err != nil {
		x.Fail(ctx, err)
	}
	return cmp.Or(x.judge.Failures()[before:]...)
}

// Fail implements steps.Judge. If something broke meanwhile, that is the cause, whatever the step made of it.
func (x *Execution) Fail(ctx context.Context, err error) {
	if errors.As(err, &judged{}) {
		return
	}
	cause := cmp.Or(x.verbs.Managers.Env.RootCause(), context.Cause(ctx), err)
	failure := result.FailureOf(cause)
	problem := &history.Problem{Message: failure.Message, Origin: failure.Blame, Crashed: failure.Crashed, Unfit: failure.Unfit}
	if write, ok := errors.AsType[*objects.WriteError](cause); ok {
		problem.Refusal, problem.Unanswered = write.Refusal, write.Refusal == nil
	}
	if elsewhere, ok := errors.AsType[atLine](err); ok {
		problem.Line = elsewhere.line
	}
	x.verbs.Observe()
	x.verbs.History.Add(history.Event{Type: history.Failed, Problem: problem})
	_ = x.judge.Advance(x.verbs.History.Record())
}

// Await implements steps.Judge.
func (x *Execution) Await(ctx context.Context, event history.Event) error {
	c, before := &x.verbs, len(x.judge.Failures())
	if c.Observe(); event.Expectation != nil && event.Expectation.OfVerb {
		c.Managers.ResetLoad()
	}
	c.History.Add(event)
	for ; ctx.Err() == nil; c.Observe() {
		record, more := c.History.Snapshot()
		request := x.judge.Advance(record)
		if failure := cmp.Or(x.judge.Failures()[before:]...); request == nil && failure != nil {
			return result.Blamed(failure.Blame, judged{failure})
		} else if request == nil {
			return nil
		}
		if err := x.answer(ctx, request, record, more); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// answer does what the judge asks of a record. more is closed when that grows.
func (x *Execution) answer(ctx context.Context, request *judge.Request, record *history.Record, more <-chan struct{}) error {
	c := &x.verbs
	switch request.Action {
	case judge.Sync:
		return x.sync(ctx, request.Scopes, false)
	case judge.WaitForIdle:
		// Whether they came to rest or not, they have had their time.
		if _, err := c.Managers.WaitForIdle(ctx, history.Latest(request.Until, request.From.Add(c.Managers.IdleTimeout)).Sub(c.Clock.Now())); err != nil {
			return err
		}
		return x.sync(ctx, request.Scopes, true)
	case judge.BeginWait:
		return x.beginWait(ctx, request)
	case judge.Decide:
		// A simulator's kinds show their fields only once there is an object.
		if x.current != nil && x.current.Expect() != nil {
			if err := c.ValidateAtRuntime(ctx, x.current, true); err != nil {
				return err
			}
		}
		c.History.Add(history.Event{Type: history.Decided, Span: &history.Span{From: request.Until, To: request.Until}})
		return nil
	case judge.Wait:
	}
	// A hold does not run out while a program is silent, so the silence must.
	if c.Managers.Silent() {
		return c.Managers.Answering(ctx)
	}
	// Verdicts take their times from the record, so a pause moves none. It leaves the core to the managers when the record is long.
	time.Sleep(min(4*c.Clock.Since(record.Until), time.Second/4))
	c.Clock.Wait(ctx, request.Until, more)
	return nil
}

// sync records that the managers answer, and that the history has every write so far to some scopes.
func (x *Execution) sync(ctx context.Context, scopes []history.Scope, waited bool) error {
	c, began := &x.verbs, x.verbs.History.Record().Until
	if err := c.Managers.Answering(ctx); err != nil {
		return err
	}
	if err := c.Objects.CatchUp(ctx, scopes); err != nil {
		return err
	}
	c.Observe()
	load := c.Managers.Load()
	load.Waited = waited
	c.History.Add(history.Event{Type: history.Synced, Span: &history.Span{From: began, To: c.Clock.Now()}, Sync: &load})
	return nil
}

func (x *Execution) beginWait(ctx context.Context, request *judge.Request) error {
	c := &x.verbs
	if request.EndFaults {
		c.EndFaults()
	}
	if request.Delete != nil {
		x.yield()
		for _, key := range request.Delete {
			if object := c.History.Record().Latest().Get(key); object != nil {
				if err := c.Objects.Dispose(ctx, object); err != nil {
					return fmt.Errorf("rule %s: %w", judge.DeletionsFinish, err)
				}
			}
		}
		c.History.Changef("the %s were deleted", request.Name)
	}
	c.Managers.ResetLoad()
	c.History.Add(history.Event{Type: history.RuleWaiting, Source: request.Name})
	return nil
}
