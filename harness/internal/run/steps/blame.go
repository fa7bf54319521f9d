package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// mostOvertime bounds how long a missed bound is looked into, beyond three times its own length.
const mostOvertime = time.Minute

// strain measures what has kept the managers from working since the last change.
func (x *Execution) strain() check.Strain {
	s := check.Strain{From: x.last.accepted, To: time.Now(), Stalls: x.Stalls(x.last.accepted, x.managers())}
	s.Busy = slices.Concat(x.activity.own.Busy(s.To), x.activity.others.Busy(s.To))
	if !x.Observed(x.managers()) {
		s.Busy = history.Spans{{From: s.From, To: s.To}}
	}
	s.Ran, s.Waited = x.Usage().Since(x.last.usage)
	return s
}

// excuse says how the machine made an expectation fail, if it did. It waits until the managers have had the time that they
// lost: if the claim is true by then it is the machine's fault, and otherwise the provider's. Neither is a pass.
func (x *Execution) excuse(ctx context.Context, c check.Condition, w check.Window, verdict check.Verdict) (string, error) {
	strain := x.strain()
	if verdict.Outcome == check.Broken && w.Within == 0 {
		// No more time could mend it. But a stall moves a hold, against whatever else the scenario has timed.
		if strain.To = verdict.At; strain.Stalled() >= time.Second || strain.Stalled() > 0 && verdict.At.After(w.Start.Add(w.Holds)) {
			return strain.String(), nil
		}
		return "", nil
	}
	bound := w.Deadline().Sub(w.Accepted)
	for w.Within = bound; strain.Lost() > w.Within-bound+max(bound/20, inFlight); strain = x.strain() {
		if strain.Lost() > mostOvertime+3*bound {
			return strain.String(), nil
		}
		w.Within = bound + strain.Lost()
		if verdict, err := x.await(ctx, c, w); err != nil || verdict.Outcome == check.Met {
			return fmt.Sprintf("it took %.1fs, but %s", verdict.Convergence.Seconds(), x.strain()), err
		}
	}
	return "", nil
}

// blame returns whose fault a failed expectation is, with the cause, or no cause if it is the provider's.
func (x *Execution) blame(ctx context.Context, e *scenario.Expect, c check.Condition, w check.Window, verdict check.Verdict) (result.Blame, string, error) {
	if mistake := verdict.Finding.Mistake; mistake != nil {
		return result.BlameInput, mistake.Error(), nil
	}
	record, _ := x.history.Snapshot()
	if slip := x.slip(ctx, e, record); slip != "" {
		return result.BlameInput, slip, nil
	}
	if excuse, err := x.excuse(ctx, c, w, verdict); excuse != "" || err != nil {
		return result.BlameEnvironment, excuse, err
	}
	if gaps := record.Latest().Events(history.Gap); gaps != nil {
		return result.BlameEnvironment, "a simulator could not answer: " + gaps[0].Text, nil
	}
	if err := x.idleFault(); err != nil && e.KnownBug == "" {
		return result.BlameOf(err), err.Error(), nil
	}
	return result.BlameProvider, "", nil
}

// bounded waits for a condition as an expectation would, from now on, and returns what is wrong if it is not met.
func (x *Execution) bounded(ctx context.Context, c check.Condition, within, holds time.Duration) (breaches []check.Breach, err error) {
	now := time.Now()
	x.last.accepted, x.last.usage = now, x.Usage()
	w := check.Window{Sent: now, Accepted: now, Start: now, Within: within, Holds: holds}
	verdict, err := x.await(ctx, c, w)
	if err != nil || verdict.Outcome == check.Met {
		return nil, err
	}
	if excuse, err := x.excuse(ctx, c, w, verdict); excuse != "" || err != nil {
		return nil, cmp.Or(err, errors.New(excuse))
	}
	record, _ := x.history.Snapshot()
	if gaps := record.Latest().Events(history.Gap); gaps != nil {
		return nil, errors.New("a simulator could not answer: " + gaps[0].Text)
	}
	for _, row := range verdict.Finding.Rows {
		row.Note = fmt.Sprintf("after %s, %s", within, cmp.Or(row.Note, "it is still being written to"))
		breaches = append(breaches, check.Breach{At: verdict.At, Row: row})
	}
	return breaches, nil
}
