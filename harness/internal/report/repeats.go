package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/result"
)

// repeated sums up the runs of one scenario. It is part of report.json.
type repeated struct {
	Name string `json:"name"`
	// Runs leaves out those that were skipped.
	Runs      int     `json:"runs"`
	Failures  int     `json:"failures"`
	FlakeRate float64 `json:"flakeRate"`
	// Steps holds the expectations that converged at least once.
	Steps []spread `json:"steps"`
}

// spread describes the convergence times of one step.
type spread struct {
	// Step counts from 1.
	Step    int     `json:"step"`
	Summary string  `json:"summary"`
	Samples int     `json:"samples"`
	Median  float64 `json:"medianSeconds"`
	P95     float64 `json:"p95Seconds"`
	Worst   float64 `json:"worstSeconds"`
}

// Flakes reads like "1 of 20 runs failed (flake rate 5%)".
func (r repeated) Flakes() string {
	return fmt.Sprintf("%d of %s failed (flake rate %.3g%%)", r.Failures, plural(r.Runs, "run"), 100*r.FlakeRate)
}

// repeats is empty unless the run repeated its scenarios.
func repeats(r *result.Report) []repeated {
	if !slices.ContainsFunc(r.Scenarios, func(s result.Scenario) bool { return s.Repeat > 0 }) {
		return nil
	}
	var out []repeated
	names, runs := runsByName(r)
	for _, name := range names {
		sum := repeated{Name: name, Runs: len(runs[name]), Steps: []spread{}}
		for _, s := range runs[name] {
			if broke(s.Status) {
				sum.Failures++
			}
		}
		sum.FlakeRate = float64(sum.Failures) / float64(sum.Runs)
		for i, step := range samplesByStep(runs[name]) {
			if n := len(step.seconds); n > 0 {
				sum.Steps = append(sum.Steps, spread{
					Step: i + 1, Summary: stepTitle(step.Step), Samples: n,
					Median: median(step.seconds), P95: step.seconds[int(math.Ceil(0.95*float64(n)))-1], Worst: step.seconds[n-1],
				})
			}
		}
		out = append(out, sum)
	}
	return out
}

// runsByName groups the runs that were not skipped. The names are sorted.
func runsByName(r *result.Report) ([]string, map[string][]result.Scenario) {
	var names []string
	runs := map[string][]result.Scenario{}
	for _, s := range r.Scenarios {
		if s.Status == result.Skipped {
			continue
		}
		if runs[s.Name] == nil {
			names = append(names, s.Name)
		}
		runs[s.Name] = append(runs[s.Name], s)
	}
	slices.Sort(names)
	return names, runs
}

// samples holds the convergence times of a step, sorted.
type samples struct {
	result.Step
	seconds []float64
}

func samplesByStep(runs []result.Scenario) []samples {
	var steps []samples
	for _, run := range runs {
		for i, step := range run.Steps {
			if i == len(steps) {
				steps = append(steps, samples{Step: step})
			}
			if step.ConvergenceSeconds != nil {
				steps[i].seconds = append(steps[i].seconds, *step.ConvergenceSeconds)
			}
		}
	}
	for _, step := range steps {
		slices.Sort(step.seconds)
	}
	return steps
}

func median(sorted []float64) float64 {
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
