package explore

import (
	"cmp"
	"context"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// CrashPoints counts the writes and the mutating calls of the clean runs.
type CrashPoints struct {
	Seen int `json:"seen"`
	// Distinct leaves out those that are equivalent to another, and those that only one of two clean runs passed.
	Distinct int `json:"distinct"`
}

// crashes returns a variant for each crash point of the scenarios.
func (e *explorer) crashes(ctx context.Context) (source, error) {
	var baselines []*baseline
	for _, s := range e.Scenarios {
		steps.Anchor(s)
		b := &baseline{header: *s, model: e.Definitions[s.Provider].Model, steps: func(string) []scenario.Step { return s.Steps }}
		b.header.Steps, b.header.Labels, b.header.Description = nil, nil, ""
		baselines = append(baselines, b)
	}
	err := e.survey(ctx, baselines, scenario.Survey{State: true, CrashPoints: true})
	e.report.CrashPoints = &CrashPoints{}
	var calls, writes []*variant
	for _, b := range baselines {
		if b.survey == nil {
			continue
		}
		e.report.CrashPoints.Seen += b.seen
		// The order in which a manager passes them varies, and that of a seed must not.
		for _, p := range slices.SortedFunc(slices.Values(b.survey.CrashPoints), func(a, b result.CrashPoint) int {
			return cmp.Or(cmp.Compare(a.Step, b.Step), cmp.Compare(a.Call+a.Write, b.Call+b.Write))
		}) {
			if p.Call != "" {
				calls = append(calls, b.crashAt(p))
			} else {
				writes = append(writes, b.crashAt(p))
			}
		}
	}
	// Calls go first, since they are what can leak.
	random := rand.New(rand.NewPCG(e.Seed, 0))
	all := slices.Concat(shuffled(random, calls), shuffled(random, writes))
	e.report.CrashPoints.Distinct, e.Runs = len(all), min(e.Runs, len(all))
	if e.Runs == 0 {
		e.Runs = len(all)
	}
	return func(run int, name, prefix string) *script {
		if run > len(all) {
			return nil
		}
		return all[run-1].script(name, prefix, all[run-1].survey.State, false)
	}, err
}

func shuffled[T any](random *rand.Rand, items []T) []T {
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

func (b *baseline) crashAt(p result.CrashPoint) *variant {
	return &variant{baseline: b, causes: []string{"crash after " + p.Call + p.Write}, write: func(s *script, end []scenario.Step) {
		own, at := b.steps(s.prefix), p.Step
		if at == len(own) {
			at += len(end)
		}
		s.Steps = slices.Concat(own, end)
		// Only an optional crash may cure a known bug.
		crash := &steps.Crash{Write: p.Write, Call: p.Call, Optional: !s.strict || s.HasKnownBug()}
		s.Steps = slices.Insert(s.Steps, at, scenario.NewStep("crash", crash))
		s.faults[at] = "crash after a write"
		if p.Call != "" {
			s.faults[at] = "crash after " + p.Call
		}
	}}
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// slug makes text fit for the name of a scenario and its file.
func slug(text string) string {
	const longest = 120
	text = notInName.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(text[:min(len(text), longest)], "-")
}
