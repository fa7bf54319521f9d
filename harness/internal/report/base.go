package report

import (
	"slices"

	"github.com/capi-sim/simctl/harness/internal/behaviour"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// CompareWithBase fills in a report's Base, and that of its scenarios, from their runs on the base.
func CompareWithBase(r *result.Report, onBase []result.Scenario) {
	b, timing := r.Base, &Comparison{}
	// A run that the environment spoiled says nothing of the base.
	_, before := runsByName(&result.Report{Scenarios: slices.DeleteFunc(slices.Clone(onBase), func(s result.Scenario) bool {
		return s.Failure != nil && s.Failure.Blame == result.BlameEnvironment
	})})
	names, after := runsByName(r)
	for _, name := range names {
		if before[name] == nil {
			b.NotCompared = append(b.NotCompared, name)
			continue
		}
		was, is := slices.MaxFunc(before[name], bySeverity), slices.MaxFunc(after[name], bySeverity)
		b.Verdicts = append(b.Verdicts, verdictChanges(was, is)...)
		timing.compareSteps(name, samplesByStep(before[name]), samplesByStep(after[name]))
		if x, y := behaviourOf(before[name]), behaviourOf(after[name]); x != nil && y != nil {
			b.Behaviour, b.Compared = append(b.Behaviour, behaviour.Diff(name, x, y)...), b.Compared+1
		} else {
			b.NotCompared = append(b.NotCompared, name)
		}
		for i, s := range r.Scenarios {
			if s.Name == name {
				r.Scenarios[i].Base = &result.BaseVerdict{Status: was.Status, SameFailure: slices.ContainsFunc(before[name], func(old result.Scenario) bool { return sameFailure(old, s) })}
			}
		}
	}
	b.Behaviour = result.JoinBehaviour(b.Behaviour)
	for _, shift := range timing.Slower {
		b.Slower = append(b.Slower, result.Slowdown{Scenario: shift.Scenario, Step: shift.Step, BeforeSeconds: median(shift.Before), AfterSeconds: median(shift.After)})
	}
}

func behaviourOf(runs []result.Scenario) result.Behaviour {
	for _, s := range runs {
		if s.Conduct != nil && s.Conduct.Behaviour != nil {
			return s.Conduct.Behaviour
		}
	}
	return nil
}

// verdictChanges returns that of a scenario or, if its status is the same, those of the rules that were judged both times.
func verdictChanges(was, is result.Scenario) (changes []result.VerdictChange) {
	if was.Status != is.Status {
		return []result.VerdictChange{{Scenario: is.Name, Before: was.Status, After: is.Status}}
	}
	for _, rule := range is.Rules {
		for _, old := range was.Rules {
			if old.Name == rule.Name && old.Status != rule.Status && old.Status != result.Skipped && rule.Status != result.Skipped {
				changes = append(changes, result.VerdictChange{Scenario: is.Name, Rule: rule.Name, Before: old.Status, After: rule.Status})
			}
		}
	}
	return changes
}

func sameFailure(a, b result.Scenario) bool {
	where := func(s result.Scenario) [2]int {
		return [2]int{
			slices.IndexFunc(s.Steps, func(step result.Step) bool { return broke(step.Status) }),
			slices.IndexFunc(s.Rules, func(rule result.Rule) bool { return broke(rule.Status) }),
		}
	}
	if a.Failure == nil || b.Failure == nil || a.Failure.Blame != b.Failure.Blame || a.Failure.Crashed != b.Failure.Crashed {
		return false
	}
	return a.Failure.Crashed || where(a) == where(b)
}

// mergeBases joins the comparisons of shards. A line ran if it did in any.
func mergeBases(parts []Part) *result.Base {
	if parts[0].Base == nil {
		return nil
	}
	merged := &result.Base{Ref: parts[0].Base.Ref, Commit: parts[0].Base.Commit}
	for _, part := range parts {
		b := part.Base
		if merged.Problem == "" {
			merged.Problem = b.Problem
		}
		merged.Cached, merged.Compared = merged.Cached+b.Cached, merged.Compared+b.Compared
		merged.NotCompared, merged.Verdicts = append(merged.NotCompared, b.NotCompared...), append(merged.Verdicts, b.Verdicts...)
		merged.Behaviour, merged.Slower, merged.Lines = append(merged.Behaviour, b.Behaviour...), append(merged.Slower, b.Slower...), append(merged.Lines, b.Lines...)
	}
	merged.Behaviour, merged.Lines = result.JoinBehaviour(merged.Behaviour), result.JoinLines(merged.Lines)
	return merged
}
