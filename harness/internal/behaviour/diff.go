package behaviour

import (
	"maps"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/result"
)

// Diff returns how a scenario's behaviour differs between two runs.
//
// What is steady on both sides must end the same. Anything else may have got further on one side, by no more than
// luck. So a field differs if each side rested in a value that the other never had, or if one side did and the
// statuses show that neither is behind.
func Diff(scenario string, before, after result.Behaviour) (changes []result.BehaviourChange) {
	pairs := pairUp(before, after)
	allLevel := !slices.ContainsFunc(pairs, func(p pair) bool { return p.both() && !p.level() })
	for _, p := range pairs {
		note := func(field string, was, is []string) {
			changes = append(changes, result.BehaviourChange{
				Kind: p.Kind, Objects: []string{strings.TrimSpace(p.Name + " " + p.Chance)}, Field: field, Scenarios: []string{scenario},
				Before: append([]string{}, without(was, is)...), After: append([]string{}, without(is, was)...),
			})
		}
		x, y := p.a.values(existsField), p.b.values(existsField)
		steady := p.Steady && p.a.settled() && p.b.settled()
		if steady && p.Chance == "" && !slices.Equal(x.End, y.End) {
			note(existsField, x.End, y.End)
			continue
		}
		if !p.both() {
			if p.Chance == "" && allLevel && len(x.Rested)+len(y.Rested) > 0 {
				note(existsField, x.Rested, y.Rested)
			}
			continue
		}
		level := slices.ContainsFunc(p.fields(), isStatus) && p.level()
		for _, field := range p.fields() {
			x, y := p.a.values(field), p.b.values(field)
			// A later change to a spec follows some other object, so the subject's own status cannot vouch for that.
			own := level && (strings.HasPrefix(field, "metadata.") || !slices.Equal(x.First, y.First))
			switch lost, gained := p.a.restedAlone(field, p.b), p.b.restedAlone(field, p.a); {
			case p.Core && isStatus(field) && !strings.HasPrefix(field, "status.failureDomain"):
				// The rest of such a status follows the Machines at Cluster API's own pace.
			case (steady || field == countField && allLevel) && !slices.Equal(x.End, y.End):
				note(field, x.End, y.End)
			case lost && gained, (lost || gained) && (allLevel || own) && !isStatus(field):
				note(field, x.Rested, y.Rested)
			}
		}
	}
	return result.JoinBehaviour(changes)
}

func isStatus(field string) bool { return strings.HasPrefix(field, "status.") }

// side is one run's view of a subject, which is nil if that run has no such thing.
type side struct {
	*result.Subject
	run result.Behaviour
	// leftOut is what is unfinished in either run.
	leftOut []string
}

// pair is one subject in both runs. Its own Subject is either's.
type pair struct {
	*result.Subject
	a, b side
}

func pairUp(before, after result.Behaviour) (pairs []pair) {
	index := map[subjectID]int{}
	of := func(s *result.Subject) *pair {
		id := subjectID{s.Kind, s.Name, s.Chance}
		if _, known := index[id]; !known {
			index[id], pairs = len(pairs), append(pairs, pair{s, side{run: before}, side{run: after}})
		}
		return &pairs[index[id]]
	}
	for i := range before {
		of(&before[i]).a.Subject = &before[i]
	}
	for i := range after {
		of(&after[i]).b.Subject = &after[i]
	}
	for i, p := range pairs {
		if p.both() {
			either := slices.Concat(p.a.Unfinished, p.b.Unfinished)
			pairs[i].a.leftOut, pairs[i].b.leftOut = either, either
		}
	}
	return pairs
}

func (p pair) both() bool { return p.a.Subject != nil && p.b.Subject != nil }

func (p pair) fields() []string {
	fields := maps.Clone(p.a.Fields)
	maps.Copy(fields, p.b.Fields)
	return slices.Collect(maps.Keys(fields))
}

// level reports whether the subject got as far on both sides: no part of its status has a value on one side alone.
func (p pair) level() bool {
	return !slices.ContainsFunc(p.fields(), func(field string) bool {
		return isStatus(field) && p.a.hadAlone(field, p.b) != p.b.hadAlone(field, p.a)
	})
}

// settled reports whether nothing was left to do at the run's end, which is so if anything in it is steady.
func (s side) settled() bool {
	return slices.ContainsFunc(s.run, func(o result.Subject) bool { return o.Steady })
}

func (s side) values(field string) result.Values {
	if s.Subject == nil || s.Fields[field] == nil {
		return result.Values{}
	}
	v := *s.Fields[field]
	v.End, v.Rested = without(v.End, s.leftOut), without(v.Rested, s.leftOut)
	return v
}

// restedAlone reports whether a field rested in a value that it never had on the other side. hadAlone counts its last value too.
func (s side) restedAlone(field string, other side) bool {
	return without(s.values(field).Rested, other.ever(field)) != nil
}

func (s side) hadAlone(field string, other side) bool {
	return s.restedAlone(field, other) || without(s.values(field).End, other.ever(field)) != nil
}

// ever returns the values that a field has had, whatever was left to chance: the Machine that one run put in a zone, the other may have put in the next.
func (s side) ever(field string) (values []string) {
	for i, o := range s.run {
		if o.Kind == s.Kind && o.Name == s.Name && (o.Chance == s.Chance || o.Kind != callsKind) {
			values = append(values, side{Subject: &s.run[i]}.values(field).Ever...)
		}
	}
	return values
}

func without(values, others []string) (rest []string) {
	for _, value := range values {
		if !slices.Contains(others, value) {
			rest = append(rest, value)
		}
	}
	return rest
}
