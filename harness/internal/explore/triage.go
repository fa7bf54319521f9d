package explore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/result"
)

const (
	// maxRounds bounds the shrinking of a failure that comes and goes.
	maxRounds = 10
	// witnesses is how many failures with one key are replayed to find one that repeats.
	witnesses = 3
	// crashWitnesses is greater because a crash also fails the bystanders in its environment.
	crashWitnesses = 32
)

// group is the failures that are taken for one defect, simplest first.
type group struct {
	failures []*failure
	// best is the simplest failure that has been seen twice, or nil.
	best *failure
	// unshrunk is what best was before shrinking.
	unshrunk *failure
	// confirmed is set once the scenario that will be written has failed in a run of its own.
	confirmed bool
	shrinker  shrinker
}

// file makes one group of a failure and all the groups that resemble it.
func (e *explorer) file(f *failure) {
	joined := &group{failures: []*failure{f}}
	e.groups = append(slices.DeleteFunc(e.groups, func(g *group) bool {
		alike := slices.ContainsFunc(g.failures, f.resembles)
		if alike {
			joined.failures = append(joined.failures, g.failures...)
		}
		return alike
	}), joined)
	slices.SortFunc(joined.failures, simplest)
}

func (e *explorer) filtered(g *group) bool { return g.failures[0].known && !e.IncludeKnown }

// attempt is one run that may repeat a symptom.
type attempt struct {
	symptom string
	script  *script
	// repeated is called if it does.
	repeated func(*failure)
}

func (e *explorer) attempt(symptom string, q sequence, repeated func(*failure)) attempt {
	e.scripts++
	return attempt{symptom, q.script(fmt.Sprint("shrink-", e.scripts), fmt.Sprint("try-", e.scripts)), repeated}
}

// try runs attempts at once, apart from those that may take a manager down.
// It reports their outcomes in the order given, whatever order they end in.
func (e *explorer) try(ctx context.Context, phase string, attempts []attempt) error {
	if len(attempts) == 0 {
		return nil
	}
	e.begin(phase, len(attempts))
	failures := map[*script]*failure{}
	for _, alone := range []bool{false, true} {
		var scripts []*script
		for _, a := range attempts {
			if alone == (a.symptom == managersStayUp) {
				scripts = append(scripts, a.script)
			}
		}
		if err := e.run(ctx, scripts, alone, func(s *script, _ result.Scenario, f *failure) { failures[s] = f }); err != nil {
			return err
		}
	}
	for _, a := range attempts {
		if f := failures[a.script]; f != nil && f.symptom == a.symptom {
			a.repeated(f)
		}
	}
	return context.Cause(ctx)
}

// triage replays, shrinks and confirms the failures of all groups in step, so that their runs overlap.
func (e *explorer) triage(ctx context.Context) error {
	// The simplest nearly always repeats, so the others are replayed only if it does not.
	for _, first := range []bool{true, false} {
		if err := e.replay(ctx, first); err != nil {
			return err
		}
	}
	for _, g := range e.groups {
		if g.shrinker.done = g.best == nil || g.best.variant != nil; !g.shrinker.done {
			g.shrinker.best, g.unshrunk = g.best.sequence, g.best
		}
	}
	for round := 1; round <= maxRounds; round++ {
		if err := e.shrink(ctx, round); err != nil {
			return err
		}
	}
	// Shrinking can follow a chance failure astray, so the unshrunk sequence gets a turn too.
	for range 2 {
		if err := e.confirm(ctx); err != nil {
			return err
		}
	}
	return e.control(ctx)
}

// confirm runs each unconfirmed group's scenario exactly as it would be written, and drops those that pass.
func (e *explorer) confirm(ctx context.Context) error {
	var attempts []attempt
	names := map[string]int{}
	for _, g := range e.groups {
		if g.best != nil && !g.confirmed {
			attempts = append(attempts, attempt{g.best.symptom, g.best.script(names), func(f *failure) { g.confirmed, g.best.outcome = true, f.outcome }})
		}
	}
	if err := e.try(ctx, "confirming", attempts); err != nil {
		return err
	}
	for _, g := range e.groups {
		if !g.confirmed {
			g.best, g.unshrunk = g.unshrunk, nil
		}
	}
	return nil
}

func (e *explorer) replay(ctx context.Context, first bool) error {
	var attempts []attempt
	names := map[string]int{}
	for _, g := range e.groups {
		if e.filtered(g) || g.best != nil {
			continue
		}
		tried := map[string]int{}
		for i, f := range g.failures {
			if tried[f.key()]++; first == (i == 0) && (tried[f.key()] <= witnesses || f.symptom == managersStayUp && i < crashWitnesses) {
				attempts = append(attempts, e.again(g, f, names))
			}
		}
	}
	return e.try(ctx, "replaying", attempts)
}

// again replays a failure. A variant is not shrunk, so its first replay can be of what will be written.
func (e *explorer) again(g *group, f *failure, names map[string]int) attempt {
	if f.variant == nil {
		return e.attempt(f.symptom, f.sequence, g.improve)
	}
	return attempt{f.symptom, f.script(names), func(*failure) { g.best, g.confirmed = cmp.Or(g.best, f), true }}
}

func (g *group) improve(f *failure) {
	if g.best == nil || compare(f.sequence, g.best.sequence) < 0 {
		g.best = f
	}
}

func (e *explorer) shrink(ctx context.Context, round int) error {
	var attempts []attempt
	reproduced := map[*group][]trial{}
	for _, g := range e.groups {
		if g.shrinker.done {
			continue
		}
		for _, t := range g.shrinker.candidates() {
			attempts = append(attempts, e.attempt(g.best.symptom, t.sequence, func(f *failure) {
				g.improve(f)
				reproduced[g] = append(reproduced[g], trial{f.sequence, t.reduction})
			}))
		}
	}
	err := e.try(ctx, fmt.Sprint("shrinking, round ", round), attempts)
	for _, g := range e.groups {
		if !g.shrinker.done {
			g.shrinker.learn(reproduced[g])
		}
	}
	return err
}

// script is the scenario that is handed over. names counts those so far, to keep theirs distinct.
func (f *failure) script(names map[string]int) *script {
	var s *script
	if f.variant != nil {
		s = f.variant.script(f.key(), "web", f.facts, true)
	} else {
		s = f.sequence.script(f.key(), "zone")
	}
	if names[f.key()]++; names[f.key()] > 1 {
		s.Name += fmt.Sprint("-", names[f.key()])
	}
	s.Description = "Found by simctl explore."
	return s
}

// finding reports a failure on behalf of some.
func (f *failure) finding(names map[string]int, all []*failure) (Finding, error) {
	s := f.script(names)
	text, err := s.YAML()
	finding := Finding{Name: s.Name, Symptom: f.symptom, KnownDefect: f.known, Steps: len(s.Steps), Scenario: string(text), Failure: f.outcome.Failure, outcome: f.outcome}
	for _, each := range all {
		finding.Runs = append(finding.Runs, each.run)
	}
	slices.Sort(finding.Runs)
	return finding, err
}

// conclude puts the groups in the report, however far triage got.
func (e *explorer) conclude() error {
	names := map[string]int{}
	for _, g := range e.groups {
		f := cmp.Or(g.best, g.failures[0])
		finding, err := f.finding(names, g.failures)
		if err != nil {
			return err
		}
		finding.Confirmed = g.confirmed
		byKey := map[string][]*failure{}
		for _, other := range g.failures {
			byKey[other.key()] = append(byKey[other.key()], other)
		}
		delete(byKey, f.key())
		for _, key := range slices.Sorted(maps.Keys(byKey)) {
			also, err := byKey[key][0].finding(names, byKey[key])
			if err != nil {
				return err
			}
			finding.Also = append(finding.Also, also)
		}
		switch {
		case e.filtered(g):
			e.report.Known = append(e.report.Known, finding)
		case g.best != nil || f.symptom == managersStayUp: // No busy machine explains a crash.
			e.report.Findings = append(e.report.Findings, finding)
		default:
			e.report.Unrepeated = append(e.report.Unrepeated, finding)
		}
	}
	e.report.sort()
	return nil
}
