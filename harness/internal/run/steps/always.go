package steps

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// promise is an expectation with always, which has become true.
type promise struct {
	*scenario.Expect
	condition check.Condition
	// judged is the moment up to which it is known to have held.
	judged time.Time
}

// brokenPromise returns the failure of a promise that the record so far breaks. A stall excuses none, since no time bound is involved.
func (x *Execution) brokenPromise() error {
	for i, p := range x.promises {
		// The scope that selects nothing keeps a condition without scopes from getting every object.
		record, _ := x.history.Snapshot(append(p.condition.Scopes(), history.Scope{Name: "-"})...)
		verdict := check.FirstBreak(p.condition, record, p.judged)
		if p.judged = verdict.At; verdict.Outcome != check.Broken {
			continue
		}
		// A session goes on after a failed step.
		x.promises = append(x.promises[:i], x.promises[i+1:]...)
		if mistake := verdict.Finding.Mistake; mistake != nil {
			return atLine{p.At.Line, result.Blamed(result.BlameInput, mistake)}
		}
		x.history.Add(history.Event{At: verdict.At, Type: history.Deadline, Text: p.Summary()})
		failure := x.diagnose(p.Expect, p.condition, check.Window{Sent: x.last.sent, Accepted: x.last.accepted, Start: verdict.At}, verdict)
		failure.Message = fmt.Sprintf("%s at every moment since line %d; it broke after %q", p.Claim().Describe(p.Expect), p.At.Line, x.last.summary)
		return &unmetError{failure}
	}
	return nil
}

// keepPromises is brokenPromise on a record that is known to be complete.
func (x *Execution) keepPromises(ctx context.Context) error {
	for _, p := range x.promises {
		if err := x.catchUp(ctx, p.condition.Scopes()); err != nil {
			return err
		}
	}
	return x.brokenPromise()
}

// endPromises judges them for the last time, before a standing rule deletes what they are about.
func (x *Execution) endPromises(ctx context.Context) error {
	err := x.brokenPromise()
	for _, p := range x.promises {
		// A simulator's kinds show their fields only once there is an object.
		if slip := cmp.Or(x.proofreadClaim(ctx, p.Expect), x.checkEmptiness(p.Expect, p.condition)); err == nil && slip != nil {
			err = atLine{p.At.Line, slip}
		}
	}
	x.promises = nil
	return err
}
