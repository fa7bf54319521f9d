package explore

import (
	"context"
	"fmt"
	"slices"
)

const (
	// maxRounds bounds the shrinking of a failure that comes and goes.
	maxRounds = 10
	// witnesses is how many of a group's failures are replayed to find one that repeats.
	witnesses = 3
	// crashWitnesses is greater because a crash also fails the bystanders in its environment.
	crashWitnesses = 32
)

// group is failures that look alike.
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

func (e *explorer) file(f *failure) {
	i := slices.IndexFunc(e.groups, func(g *group) bool { return g.failures[0].key() == f.key() })
	if i < 0 {
		i, e.groups = len(e.groups), append(e.groups, &group{})
	}
	g := e.groups[i]
	g.failures = append(g.failures, f)
	slices.SortFunc(g.failures, simplest)
}

func (e *explorer) filtered(g *group) bool { return g.failures[0].known && !e.IncludeKnown }

// attempt is one run that may repeat a group's failure.
type attempt struct {
	group  *group
	script *script
	// repeated is called if it does.
	repeated func(*failure)
}

func (e *explorer) attempt(g *group, q sequence, repeated func(*failure)) attempt {
	e.scripts++
	return attempt{g, q.script(fmt.Sprint("shrink-", e.scripts), fmt.Sprint("try-", e.scripts)), repeated}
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
			if alone == (a.group.failures[0].symptom == managersStayUp) {
				scripts = append(scripts, a.script)
			}
		}
		if err := e.run(ctx, scripts, alone, func(s *script, f *failure) { failures[s] = f }); err != nil {
			return err
		}
	}
	for _, a := range attempts {
		if f := failures[a.script]; f != nil && f.symptom == a.group.failures[0].symptom {
			a.repeated(f)
		}
	}
	return context.Cause(ctx)
}

// triage replays, shrinks and confirms the failures of all groups in step, so that their runs overlap.
func (e *explorer) triage(ctx context.Context) error {
	if err := e.replay(ctx); err != nil {
		return err
	}
	for round := 1; round <= maxRounds; round++ {
		if err := e.shrink(ctx, round); err != nil {
			return err
		}
		e.merge()
	}
	// Shrinking can follow a chance failure astray, so the unshrunk sequence gets a turn too.
	for range 2 {
		if err := e.confirm(ctx); err != nil {
			return err
		}
	}
	return nil
}

// confirm runs each unconfirmed group's scenario exactly as it would be written, and drops those that pass.
func (e *explorer) confirm(ctx context.Context) error {
	var attempts []attempt
	names := map[string]int{}
	for _, g := range e.groups {
		if g.best != nil && !g.confirmed {
			attempts = append(attempts, attempt{g, g.best.script(names), func(f *failure) { g.confirmed, g.best.detail = true, f.detail }})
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

func (e *explorer) replay(ctx context.Context) error {
	var attempts []attempt
	for _, g := range e.groups {
		if e.filtered(g) {
			continue
		}
		n := witnesses
		if g.failures[0].symptom == managersStayUp {
			n = crashWitnesses
		} else if g.failures[0].known {
			n = 1 // It is not in doubt.
		}
		for _, f := range g.failures[:min(n, len(g.failures))] {
			attempts = append(attempts, e.attempt(g, f.sequence, g.improve))
		}
	}
	err := e.try(ctx, "replaying", attempts)
	for _, g := range e.groups {
		if g.shrinker.done = g.best == nil; !g.shrinker.done {
			g.shrinker.best, g.unshrunk = g.best.sequence, g.best
		}
	}
	return err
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
			attempts = append(attempts, e.attempt(g, t.sequence, func(f *failure) {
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

// merge joins the groups that have shrunk to the same symptom and trigger.
func (e *explorer) merge() {
	kept := map[string]*group{}
	e.groups = slices.DeleteFunc(e.groups, func(g *group) bool {
		if g.best == nil {
			return false
		}
		twin := kept[g.best.key()]
		if twin == nil {
			kept[g.best.key()] = g
			return false
		}
		if twin.failures = append(twin.failures, g.failures...); compare(g.best.sequence, twin.best.sequence) < 0 {
			twin.best, twin.shrinker = g.best, g.shrinker
		}
		return true
	})
}

// script is the scenario that is handed over. names counts those so far, to keep theirs distinct.
func (f *failure) script(names map[string]int) *script {
	s := f.sequence.script(f.key(), "zone")
	if names[f.key()]++; names[f.key()] > 1 {
		s.Name += fmt.Sprint("-", names[f.key()])
	}
	s.Description = "Found by simctl explore."
	return s
}

// conclude puts the groups in the report, however far triage got.
func (e *explorer) conclude() error {
	names := map[string]int{}
	for _, g := range e.groups {
		f := g.best
		if f == nil {
			f = g.failures[0]
		}
		s := f.script(names)
		text, err := s.YAML()
		if err != nil {
			return err
		}
		finding := Finding{Name: s.Name, Symptom: f.symptom, KnownDefect: f.known, Confirmed: g.confirmed, Steps: len(s.Steps), Scenario: string(text), Failure: f.detail}
		for _, each := range g.failures {
			finding.Runs = append(finding.Runs, each.run)
		}
		slices.Sort(finding.Runs)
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
