package steps

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// ending is an execution whose steps have all passed, for the standing rules.
type ending struct {
	*Execution
	past check.Past
	// idle is set if the managers came to rest, and knownBug if a step showed one.
	idle, knownBug bool
	// yield lets other scenarios start.
	yield func()
}

// Finish judges what can be judged only after the last step: that the faults took effect, and the standing rules.
func (x *Execution) Finish(ctx context.Context, outcome *result.Scenario, yield func()) *result.Failure {
	return x.guarded(ctx, func(ctx context.Context) (err error) {
		e := &ending{Execution: x, knownBug: outcome.Status == result.KnownBug, yield: yield}
		if e.idle, err = x.settle(ctx, x.patience()); err == nil {
			err = cmp.Or(x.idleFault(), x.catchUp(ctx, x.recorder.Scopes()), x.endPromises(ctx))
		}
		if err != nil {
			return err
		}
		e.past = x.past()
		x.surveyEnd(e.past.Latest(), outcome)
		for _, r := range rules {
			verdict, err := e.judge(ctx, r)
			if outcome.Rules = append(outcome.Rules, verdict); err != nil {
				x.final = nil
				return err
			}
		}
		return x.endCrashes(ctx)
	})
}

func (x *Execution) past() check.Past {
	record, _ := x.history.Snapshot()
	p := check.Past{
		Record: record, Model: x.Definition.Model, InfrastructureKind: x.Definition.InfrastructureKind(),
		Gates: x.gatesAt, Stalls: x.Stalls(x.began, x.managers()), Forged: x.forged,
		Zones: slices.DeleteFunc(slices.Clone(x.defaults), func(s history.Scope) bool { return x.hop(s.Kind) != "zone" }),
	}
	for _, rules := range p.Model {
		for _, kind := range rules.Reads {
			if x.hop(kind.Name) != "zone" {
				p.Unread = append(p.Unread, kind.Name)
			}
		}
	}
	return p
}

// judge returns a rule's outcome, and an error unless the scenario can go on.
func (e *ending) judge(ctx context.Context, r rule) (result.Rule, error) {
	outcome := result.Rule{Name: r.name, Status: result.Skipped}
	if reason, waived := e.Scenario.Waive[r.name]; waived {
		outcome.Reason = "waived: " + strings.TrimSpace(reason)
		e.warn("the rule %s is %s", r.name, outcome.Reason)
		return outcome, nil
	}
	breaches, err := r.judge(e, ctx)
	if reason := notJudged(""); errors.As(err, &reason) {
		outcome.Reason = string(reason)
		return outcome, nil
	} else if err != nil {
		outcome.Status = result.Error
		return outcome, fmt.Errorf("rule %s: %w", r.name, err)
	}
	outcome.Status = result.Passed
	slices.SortStableFunc(breaches, func(a, b check.Breach) int { return a.At.Compare(b.At) })
	breaches = slices.DeleteFunc(breaches, func(b check.Breach) bool {
		if b.Defect == "" || e.Scenario.Fixed {
			return false
		}
		if outcome.Status, outcome.Reason = result.KnownBug, b.Defect; !e.knownBug {
			e.warn("the rule %s is broken by the known defect %s", r.name, b.Defect)
		}
		return true
	})
	if len(breaches) == 0 {
		return outcome, nil
	}
	outcome.Status = result.Failed
	return outcome, &unmetError{e.describe(r, breaches)}
}

// describe names the rule and the moment of its first breach.
func (e *ending) describe(r rule, breaches []check.Breach) *result.Failure {
	first := breaches[0]
	moment := fmt.Sprintf("%.2fs into the scenario", first.At.Sub(e.began).Seconds())
	record, _ := e.history.Snapshot()
	if changes := record.At(first.At).Events(history.Change); changes != nil {
		change := changes[len(changes)-1]
		moment += fmt.Sprintf(", %.2fs after %q", first.At.Sub(change.At).Seconds(), change.Text)
	}
	failure := &result.Failure{
		Blame: result.BlameProvider, Message: fmt.Sprintf("rule %s is broken by %s: %s\n%s", r.name, first.Subject, first.Note, moment),
		Why: []string{r.doc, fmt.Sprintf("If the scenario breaks it on purpose, add waive: {%s: REASON}.", r.name)},
	}
	for _, b := range breaches[:min(len(breaches), 2*mostEvents)] {
		b.Guarantee = r.name
		failure.Observed = append(failure.Observed, result.Observation(b.Row))
	}
	return failure
}

// disturbed passes over crash points, after which a provider owes all that it did before.
func (e *ending) disturbed() bool {
	return slices.ContainsFunc(e.past.Latest().Events(history.Fault), func(f history.Event) bool { return f.Source != crashSource })
}

// changesMention reports whether the text of any step but an expectation matches, manifests included.
func (e *ending) changesMention(pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(e.Scenario.Steps, func(step scenario.Step) bool {
		text, _ := json.Marshal(step.Action())
		if apply, ok := step.Action().(*Apply); ok {
			text, _ = json.Marshal(apply.Objects)
		}
		return step.Expect() == nil && pattern.Match(text)
	})
}

// withdrew reports whether a step has deleted anything but a Cluster, or a zone that no Machine could need.
func (e *ending) withdrew() bool {
	for key, deleted := range e.deleted {
		if hop := e.hop(key.Kind); deleted && hop != "cluster" && (hop != "zone" || e.past.OfKind(capi.MachineKind) != nil) {
			return true
		}
	}
	return false
}
