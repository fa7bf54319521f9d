package explore

import (
	"maps"
	"slices"
)

type verb string

const (
	add     verb = "add"
	edit    verb = "edit"
	remove  verb = "delete"
	hold    verb = "hold"
	release verb = "release"
)

type class string

const (
	zone       class = "zone"
	sharedZone class = "shared-zone"
	cluster    class = "cluster"
)

// target is something that operations act on.
type target struct {
	class class
	// namespace is as a step names it.
	namespace string
	number    int
}

// settings are a target's properties by name. An empty or missing value is the default.
type settings map[property]string

// operation is one change. A sequence keeps its meaning when operations are
// taken out, because one that no longer applies is skipped.
type operation struct {
	// id stays the same while a sequence shrinks.
	id     int
	verb   verb
	target target
	// settings are those of a new target, or the one that an edit changes.
	settings settings
	// fault, if any, surrounds the change.
	fault fault
	// hurried is true if the next operation follows at once, with no check between.
	hurried bool
}

// sequence is a generated scenario, in a form that can shrink.
type sequence struct {
	mode *mode
	// gateOff leaves the mode's gate off.
	gateOff    bool
	operations []operation
}

type phase int

const (
	absent phase = iota
	// fresh targets have not been through a check since they were added.
	fresh
	settled
	held
	// leaving targets are deleted, and may still exist until the next check.
	leaving
)

// state is what the operations so far have made.
type state struct {
	phases   map[target]phase
	settings map[target]settings
	// leftovers holds the zones that may leave a part behind when they go, so their names are not used again.
	leftovers map[target]bool
	// checkable is true once there has been a cluster.
	checkable bool
	// growing is true while Machines that no check has seen may be starting.
	withMachines, growing bool
}

func newState(m *mode) *state {
	return &state{withMachines: m.withMachines, phases: map[target]phase{}, settings: map[target]settings{}, leftovers: map[target]bool{}}
}

func (s *state) exists(t target) bool { return s.phases[t] != absent && s.phases[t] != leaving }

func (s *state) paused(t target) bool {
	return s.settings[t][paused] != "" || s.settings[t][pausedInfrastructure] != ""
}

// allows reports whether an operation would change something, and has an outcome that the contract defines.
func (s *state) allows(op operation) bool {
	if s.withMachines {
		return s.allowsWithMachines(op)
	}
	now := s.phases[op.target]
	switch op.verb {
	case add:
		// The expectation names invalid zones without their namespace, so namesakes must agree.
		for t, other := range s.settings {
			if t.class == op.target.class && t.number == op.target.number && s.exists(t) && other[broken] != op.settings[broken] {
				return false
			}
		}
		return now == absent && !s.leftovers[op.target]
	case edit:
		for name, value := range op.settings {
			if s.settings[op.target][name] != value {
				return s.exists(op.target)
			}
		}
		return false
	case release:
		return now == held
	default:
		if op.target.class == cluster {
			// A paused Cluster is never deleted, and one that has not yet adopted its infrastructure orphans it.
			return now == settled && !s.paused(op.target)
		}
		return now == fresh || now == settled
	}
}

func (s *state) apply(op operation) {
	if grows, _ := s.grows(op); grows {
		s.growing = true
	}
	// A provider deletes the parts that a zone names, if it has seen that zone.
	if op.settings[dangling] != "" || s.phases[op.target] == fresh && (op.verb == remove || op.verb == hold) {
		s.leftovers[op.target] = true
	}
	switch op.verb {
	case add:
		s.phases[op.target], s.settings[op.target] = fresh, settings{}
		s.checkable = s.checkable || op.target.class == cluster
	case hold:
		s.phases[op.target] = held
	case remove, release:
		s.phases[op.target] = leaving
	case roll:
		return // Its settings only say what to roll out.
	}
	maps.Copy(s.settings[op.target], op.settings)
}

// checks reports whether a check follows an operation that has been applied.
func (s *state) checks(op operation) bool {
	// Only a check shows that Machines are there, replaced or held, and that Cluster API has heard of a zone's going.
	needed := s.withMachines && op.verb != edit && op.verb != release && (op.verb != remove || op.target != web) && (op.verb != add || op.target == web)
	return s.checkable && (!op.hurried || op.fault != noFault || needed)
}

// settle notes that a check has passed.
func (s *state) settle() {
	s.growing = false
	for t, now := range s.phases {
		if now == leaving {
			s.phases[t] = absent
		} else if now == fresh && !s.paused(t) {
			s.phases[t] = settled
		}
	}
}

// step applies an operation, and the check after it, if the state allows it.
func (s *state) step(op operation) bool {
	if !s.allows(op) {
		return false
	}
	if s.apply(op); s.checks(op) {
		s.settle()
	}
	return true
}

// with returns the sequence with those of the operations that apply, ending in
// a check. It has none if they make no cluster, since it could then not fail.
func (q sequence) with(operations []operation) sequence {
	s := newState(q.mode)
	q.operations = slices.DeleteFunc(slices.Clone(operations), func(op operation) bool { return !s.step(op) })
	if !s.checkable {
		q.operations = nil
		return q
	}
	q.operations[len(q.operations)-1].hurried = false
	return q
}
