package steps

import (
	"context"
	"fmt"
	"time"

	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// unmetError is an expectation that the provider failed.
type unmetError struct{ failure *result.Failure }

func (e *unmetError) Error() string { return e.failure.Message }

func (x *Execution) expect(ctx context.Context, e *scenario.Expect, outcome *result.Step) error {
	condition, err := x.condition(ctx, e)
	if err != nil {
		return err
	}
	if err := x.catchUp(ctx, condition.Scopes()); err != nil {
		return err
	}
	window := check.Window{Sent: x.last.sent, Accepted: x.last.accepted, Start: time.Now()}
	window.Within, window.Holds = e.Bounds()
	verdict, err := x.await(ctx, condition, window)
	if err != nil {
		return err
	}

	if verdict.Outcome != check.Met {
		x.history.Add(history.Event{At: verdict.At, Type: history.Deadline, Text: e.Summary()})
		failure := x.diagnose(e, condition, window, verdict)
		if e.KnownBug == "" {
			return &unmetError{failure}
		}
		failure.Line = outcome.Line
		outcome.Status, outcome.Evidence = result.KnownBug, failure
		return nil
	}

	if outcome.AlreadyTrue = verdict.AlreadyTrue; !verdict.AlreadyTrue {
		outcome.ConvergenceSeconds = new(verdict.Convergence.Seconds())
		x.history.Add(history.Event{At: verdict.At, Type: history.Converged, Text: e.Summary()})
	}
	switch {
	case e.KnownBug == "":
	case x.Supplied:
		outcome.Status = result.Fixed
	default:
		return &unmetError{&result.Failure{
			Blame: result.BlameProvider, Message: e.Summary() + ": this is marked as a known bug, and it passed",
			Why: []string{fmt.Sprintf("The marker %q is stale for the pinned provider; remove it.", e.KnownBug)},
		}}
	}
	return nil
}

// await judges the record each time it grows, until there is a verdict. A
// verdict that rests on something not having happened stands only once the
// record is known to be complete.
func (x *Execution) await(ctx context.Context, c check.Condition, w check.Window) (check.Verdict, error) {
	// The scope that selects nothing keeps a condition without scopes from getting every object.
	scopes := append(c.Scopes(), history.Scope{Name: "-"})
	c = check.Remembering(c)
	for confirmed := false; ; {
		record, more := x.history.Snapshot(scopes...)
		verdict := check.Judge(c, record, w)
		switch {
		case verdict.Outcome == check.Undecided:
			confirmed = false
		case confirmed || verdict.Outcome == check.Met && w.Holds == 0:
			return verdict, nil
		default:
			if err := x.catchUp(ctx, c.Scopes()); err != nil {
				return check.Verdict{}, err
			}
			confirmed = true
			continue
		}
		select {
		case <-more:
		case <-time.After(time.Until(verdict.At)):
		case <-ctx.Done():
			return check.Verdict{}, context.Cause(ctx)
		}
	}
}

// condition returns an expectation's condition, and starts recording all that it reads.
func (x *Execution) condition(ctx context.Context, e *scenario.Expect) (condition check.Condition, err error) {
	switch c := e.Claim().(type) {
	case claim:
		condition, err = c.condition(ctx, x, e)
	case cloud.Claim:
		condition = c.Condition(e, history.Key{Kind: x.Definition.InfrastructureKind(), Namespace: x.namespaceOf(e.Namespace), Name: e.Cluster})
	default:
		err = fmt.Errorf("%T has no check", c)
	}
	if err != nil {
		return nil, err
	}
	for _, scope := range condition.Scopes() {
		if x.inCloud(scope.Kind) || x.recorder.Watches(scope) {
			continue
		}
		if _, err := x.scope(ctx, "", scope.Kind, scope.Namespace); err != nil {
			return nil, err
		}
	}
	return condition, nil
}
