package steps

import (
	"cmp"
	"context"
	"fmt"
	"strings"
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
	// The condition is evaluated again after its step, whose end must not stop its CEL.
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, stop)()
	condition, err := x.condition(life, e)
	if err != nil {
		return err
	}
	if err := x.catchUp(ctx, condition.Scopes()); err != nil {
		return err
	}
	window := check.Window{Sent: x.last.sent, Accepted: x.last.accepted, Start: time.Now()}
	window.Within, window.Holds = e.Bounds()
	verdict, err := x.await(ctx, condition, window)
	// What was true before the change says nothing until the managers have reacted. A hold beside a fault times a delay itself.
	if err == nil && verdict.Outcome == check.Met && verdict.AlreadyTrue && (window.Holds == 0 || x.faults == nil) {
		_, err = x.settle(ctx, max(x.patience(), window.Within)-time.Since(window.Accepted))
		if err = cmp.Or(err, x.catchUp(ctx, condition.Scopes())); err == nil {
			verdict, err = x.await(ctx, condition, window)
		}
	}
	// A simulator's kinds show their fields only once there is an object.
	if err = cmp.Or(err, x.proofreadClaim(ctx, e)); err != nil {
		return err
	}
	if verdict.Outcome != check.Met {
		return x.unmet(ctx, e, condition, window, verdict, outcome)
	}
	x.last.met = append(x.last.met, met{e, verdict.At})
	x.noteReasons(condition)
	if outcome.AlreadyTrue = verdict.AlreadyTrue; !verdict.AlreadyTrue {
		outcome.ConvergenceSeconds = new(verdict.Convergence.Seconds())
		x.history.Add(history.Event{At: verdict.At, Type: history.Converged, Text: e.Summary()})
	}
	switch {
	case e.KnownBug == "":
	case x.crashes.optional.Load(): // The marker is not about this crash, and a restart cures a missing watch.
	case x.Supplied || x.Scenario.Fixed:
		outcome.Status = result.Fixed
	default:
		return &unmetError{&result.Failure{
			Blame: result.BlameProvider, Message: e.Summary() + ": this is marked as a known bug, and it passed",
			Why: []string{fmt.Sprintf("The marker %q is stale for the pinned provider; remove it.", e.KnownBug)},
		}}
	}
	if e.Always {
		x.promises = append(x.promises, &promise{e, condition, history.Latest(verdict.At, window.Start)})
		return nil
	}
	return x.checkEmptiness(e, condition)
}

// checkEmptiness looks into a claim that was met by something not happening.
func (x *Execution) checkEmptiness(e *scenario.Expect, condition check.Condition) error {
	switch c := condition.(type) {
	case check.Absent:
		return x.checkAbsence(e, c)
	case check.NoCalls:
		return x.checkSilence(c)
	}
	return nil
}

// unmet works out whose fault a failed expectation is, and whether its marker excuses it.
func (x *Execution) unmet(ctx context.Context, e *scenario.Expect, c check.Condition, w check.Window, verdict check.Verdict, outcome *result.Step) error {
	x.history.Add(history.Event{At: verdict.At, Type: history.Deadline, Text: e.Summary()})
	failure := x.diagnose(e, c, w, verdict)
	blame, cause, err := x.blame(ctx, e, c, w, verdict)
	switch failure.Blame = blame; {
	case err != nil:
		return err
	case cause != "":
		failure.Message, failure.Why = cause+"\n"+failure.Message, nil
		return &unmetError{failure}
	case e.KnownBug == "":
		return &unmetError{failure}
	case x.Scenario.Fixed:
		failure.Why = append(failure.Why, "--fixed says that this known bug is gone, and it is back: "+strings.TrimSpace(e.KnownBug))
		return &unmetError{failure}
	default:
		if err := x.matchesKnownBug(ctx, e, c, w, failure); err != nil {
			return err
		}
	}
	failure.Line = outcome.Line
	outcome.Status, outcome.Evidence = result.KnownBug, failure
	return nil
}

// await judges the record each time it grows, until there is a verdict. A
// verdict that rests on something not having happened stands only once the
// record is known to be complete, and the managers to be answering.
func (x *Execution) await(ctx context.Context, c check.Condition, w check.Window) (check.Verdict, error) {
	// The scope that selects nothing keeps a condition without scopes from getting every object.
	scopes := append(c.Scopes(), history.Scope{Name: "-"})
	c = check.Remembering(c)
	for confirmed, within := false, w.Within; ; {
		record, more := x.history.Snapshot(scopes...)
		if err := x.brokenPromise(); err != nil {
			return check.Verdict{}, err
		}
		w.Stalls, w.Within = x.Stalls(w.Accepted, x.managers()), x.crashes.allow(within)
		verdict := check.Judge(c, record, w)
		switch {
		case ctx.Err() != nil:
			return verdict, context.Cause(ctx)
		case verdict.Outcome == check.Undecided && w.Stalls.Between(record.Until.Add(-time.Second), record.Until) == time.Second:
			// A hold does not run out while a program is silent, so the silence must.
			if err := x.Answering(ctx, x.managers()); err != nil {
				return verdict, err
			}
			confirmed = false
		case verdict.Outcome == check.Undecided:
			confirmed = false
		case confirmed || verdict.Outcome == check.Met && w.Holds == 0:
			return verdict, nil
		default:
			if err := cmp.Or(x.Answering(ctx, x.managers()), x.catchUp(ctx, c.Scopes())); err != nil {
				return check.Verdict{}, err
			}
			confirmed = true
			continue
		}
		// Verdicts take their times from the record, so a rest moves none. It leaves the core to the managers when the record is long.
		time.Sleep(min(4*time.Since(record.Until), time.Second/4))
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
		condition, err = c.Condition(e, history.Key{Kind: x.Definition.InfrastructureKind(), Namespace: x.namespaceOf(e.Namespace), Name: e.Cluster})
		err = result.Blamed(result.BlameInput, err)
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
