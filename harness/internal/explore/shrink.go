package explore

import (
	"cmp"
	"maps"
	"slices"
)

// reduction makes operations simpler in one way. It finds its operation by id,
// so reductions can be combined. It does not modify its argument.
type reduction func([]operation) []operation

func changing(id int, change func(*operation)) reduction {
	return func(operations []operation) []operation {
		operations = slices.Clone(operations)
		for i := range operations {
			if op := &operations[i]; op.id == id {
				own := settings{}
				maps.Copy(own, op.settings)
				op.settings = own
				change(op)
			}
		}
		return operations
	}
}

func without(id int) reduction {
	return func(operations []operation) []operation {
		return slices.DeleteFunc(slices.Clone(operations), func(op operation) bool { return op.id == id })
	}
}

// reductions lists the single ways to simplify a sequence, those that save steps first.
func (q sequence) reductions() []reduction {
	var major, minor []reduction
	added := map[target]int{}
	for _, op := range q.operations {
		major = append(major, without(op.id))
		if op.fault != noFault {
			major = append(major, changing(op.id, func(op *operation) { op.fault = noFault }))
		}
		if op.hurried { // A failure that needs no race replays more surely.
			minor = append(minor, changing(op.id, func(op *operation) { op.hurried = false }))
		}
		if first := added[op.target]; op.verb != add && op.target.class != cluster {
			// If any change to a zone will do here, its creation will.
			major = append(major, func(operations []operation) []operation {
				return without(first)(changing(op.id, func(op *operation) { op.verb, op.settings = add, settings{} })(operations))
			})
		}
		switch op.verb {
		case add:
			added[op.target] = op.id
		case hold:
			major = append(major, changing(op.id, func(op *operation) { op.verb = remove }))
		}
		for _, p := range slices.Sorted(maps.Keys(op.settings)) {
			if op.verb == add && op.settings[p] != "" {
				minor = append(minor, changing(op.id, func(op *operation) { delete(op.settings, p) }))
			} else if op.verb == edit && slices.Contains(q.mode.initial[op.target.class], p) {
				// Give the target this setting from the start.
				early := changing(added[op.target], func(first *operation) { first.settings[p] = op.settings[p] })
				major = append(major, func(operations []operation) []operation { return without(op.id)(early(operations)) })
			}
		}
	}
	return append(major, minor...)
}

// compare orders sequences from simple to complex. Every reduction descends it, so shrinking ends.
func compare(a, b sequence) int {
	return cmp.Or(cmp.Compare(len(a.operations), len(b.operations)), cmp.Compare(a.details(), b.details()))
}

func (q sequence) details() int {
	n := 0
	for _, op := range q.operations {
		for _, has := range []bool{op.fault != noFault, op.hurried, op.verb == hold} {
			if has {
				n++
			}
		}
		n += len(op.settings)
	}
	return n
}

// shrinker looks for a simpler sequence with the same failure, in rounds whose
// candidates all run at once: first each reduction alone, then those that worked together.
type shrinker struct {
	best sequence
	// base and useful are the last round's start and the reductions that worked on it, if several did.
	base   sequence
	useful []reduction
	done   bool
}

// trial is a candidate, and the reduction that made it if there is just one.
type trial struct {
	sequence
	reduction reduction
}

// candidates returns the trials of the next round.
func (s *shrinker) candidates() []trial {
	var trials []trial
	offer := func(operations []operation, r reduction) {
		if q := s.best.with(operations); q.operations != nil && compare(q, s.best) < 0 {
			trials = append(trials, trial{q, r})
		}
	}
	operations := s.base.operations
	for _, r := range s.useful {
		operations = r(operations)
		offer(operations, nil)
	}
	if trials == nil {
		s.useful = nil
		for _, r := range s.best.reductions() {
			offer(r(s.best.operations), r)
		}
	}
	return trials
}

// learn takes the trials that failed in the same way, each cut off at its failure.
func (s *shrinker) learn(reproduced []trial) {
	s.done = len(reproduced) == 0 && s.useful == nil
	s.base, s.useful = s.best, nil
	for _, t := range reproduced {
		if t.reduction != nil {
			s.useful = append(s.useful, t.reduction)
		}
		if compare(t.sequence, s.best) < 0 {
			s.best = t.sequence
		}
	}
}
