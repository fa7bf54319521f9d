package result

import (
	"cmp"
	"maps"
	"slices"
)

// Base is what a checkout does differently from its base. It never bears on the exit code.
type Base struct {
	// Ref is the base as it was given, and Commit what that named, unless it is a folder.
	Ref    string `json:"ref"`
	Commit string `json:"commit,omitempty"`
	// Problem says why the base could not be run, if it could not.
	Problem string `json:"problem,omitempty"`
	// Cached counts the scenarios whose run on the base came from the cache, and Compared those whose behaviour was compared.
	Cached   int `json:"cached"`
	Compared int `json:"compared"`
	// NotCompared names the others, which did not get to the end of their steps on both sides.
	NotCompared []string          `json:"notCompared,omitempty"`
	Verdicts    []VerdictChange   `json:"verdicts,omitempty"`
	Behaviour   []BehaviourChange `json:"behaviour,omitempty"`
	Slower      []Slowdown        `json:"slower,omitempty"`
	Lines       []ChangedLines    `json:"lines,omitempty"`
}

// BaseVerdict is what a scenario gave on the base.
type BaseVerdict struct {
	Status Status `json:"status"`
	// SameFailure is set if it failed on both sides, and at the same step or rule.
	SameFailure bool `json:"sameFailure,omitempty"`
}

// VerdictChange is of a scenario or, with Rule, of one standing rule in it.
type VerdictChange struct {
	Scenario string `json:"scenario"`
	Rule     string `json:"rule,omitempty"`
	Before   Status `json:"before"`
	After    Status `json:"after"`
}

// BehaviourChange is one field that differs, in all the objects of a kind and all the scenarios in which it differs so.
type BehaviourChange struct {
	// Kind is that of the Objects, or "calls" for the calls that change the cloud. A * stands for what is generated.
	Kind    string   `json:"kind"`
	Objects []string `json:"objects"`
	// Field is a path, a method, "count", or "exists". Before and After are the values that only one side had; none means unset.
	Field     string   `json:"field"`
	Before    []string `json:"before"`
	After     []string `json:"after"`
	Scenarios []string `json:"scenarios"`
}

// Slowdown is a step whose median convergence grew beyond noise.
type Slowdown struct {
	Scenario      string  `json:"scenario"`
	Step          string  `json:"step"`
	BeforeSeconds float64 `json:"beforeSeconds"`
	AfterSeconds  float64 `json:"afterSeconds"`
}

// ChangedLines are lines of the checkout that differ from the base, and that have one fate. Without From they are a whole file's.
type ChangedLines struct {
	File     string `json:"file"`
	From     int    `json:"from,omitempty"`
	To       int    `json:"to,omitempty"`
	Function string `json:"function,omitempty"`
	// Ran is set if a manager ran them, and Scenarios are those for whose objects it did.
	Ran       bool     `json:"ran"`
	Scenarios []string `json:"scenarios,omitempty"`
	// NotMeasured says why simctl cannot tell, if it cannot.
	NotMeasured string `json:"notMeasured,omitempty"`
}

// JoinBehaviour returns one item for each distinct change, in order.
func JoinBehaviour(changes []BehaviourChange) (joined []BehaviourChange) {
	order := func(a, b BehaviourChange) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Field, b.Field), slices.Compare(a.Before, b.Before), slices.Compare(a.After, b.After))
	}
	for _, c := range slices.SortedFunc(slices.Values(changes), order) {
		if n := len(joined); n > 0 && order(joined[n-1], c) == 0 {
			c.Objects, c.Scenarios, joined = union(joined[n-1].Objects, c.Objects), union(joined[n-1].Scenarios, c.Scenarios), joined[:n-1]
		}
		joined = append(joined, c)
	}
	return joined
}

// JoinLines returns the longest runs of lines that have one fate, in order. A line that is given twice ran if it did either time.
func JoinLines(all []ChangedLines) (joined []ChangedLines) {
	type place struct {
		file string
		line int
	}
	lines, measured := map[place]ChangedLines{}, map[string]bool{}
	for _, c := range all {
		measured[c.File] = measured[c.File] || c.From > 0
		for n := c.From; n <= c.To; n++ {
			line, other := c, lines[place{c.File, n}]
			line.From, line.To, line.Ran, line.Scenarios = n, n, c.Ran || other.Ran, union(c.Scenarios, other.Scenarios)
			lines[place{c.File, n}] = line
		}
	}
	for _, c := range slices.SortedFunc(maps.Values(lines), func(a, b ChangedLines) int { return cmp.Or(cmp.Compare(a.File, b.File), a.From-b.From) }) {
		switch n := len(joined) - 1; {
		case c.From == 0 && measured[c.File]:
		case n >= 0 && joined[n].File == c.File && joined[n].To+1 == c.From && joined[n].Function == c.Function &&
			joined[n].Ran == c.Ran && joined[n].NotMeasured == c.NotMeasured && slices.Equal(joined[n].Scenarios, c.Scenarios):
			joined[n].To = c.To
		default:
			joined = append(joined, c)
		}
	}
	return joined
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
