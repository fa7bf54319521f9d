package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/internal/plain"
)

// What counts as noise. Managers reconcile an object at most once a second and
// a change takes two hops, so one sample jitters by about two seconds.
const (
	jitterSeconds = 2.0
	jitterShare   = 0.3

	// With this many samples on each side, a rank test can tell a smaller shift from chance.
	enoughSamples = 5
	// rankScore is the normal quantile for a one-sided chance of 1%.
	rankScore    = 2.33
	shiftSeconds = 0.5
	shiftShare   = 0.2
)

// Comparison says how one run differs from an earlier one.
type Comparison struct {
	// Compared is the number of steps that converged in both runs.
	Compared int
	// Slower and Faster hold the steps whose convergence moved beyond noise.
	Slower, Faster []Shift
	// Broken names the scenarios that failed only in the later run.
	Broken []string
	// Notes say what could not be compared, and which versions differ.
	Notes []string
}

// Shift is the convergence of one step in two runs.
type Shift struct {
	Scenario, Step string
	// Before and After are sorted samples, in seconds.
	Before, After []float64
}

// Regressed reports whether a step got slower or a scenario broke.
func (c *Comparison) Regressed() bool { return len(c.Slower)+len(c.Broken) > 0 }

// Compare matches scenarios by name and steps by their summaries. Runs with nothing in common are an error.
func Compare(before, after *result.Report) (*Comparison, error) {
	c := &Comparison{}
	oldNames, oldRuns := runsByName(before)
	names, runs := runsByName(after)
	var added []string
	for _, name := range names {
		if oldRuns[name] == nil {
			added = append(added, name)
			continue
		}
		if anyBroke(runs[name]) && !anyBroke(oldRuns[name]) {
			c.Broken = append(c.Broken, name)
		}
		c.compareSteps(name, samplesByStep(oldRuns[name]), samplesByStep(runs[name]))
	}
	if len(added) == len(names) {
		return nil, badInput("no scenario ran in both reports; compare two runs of the same selection")
	}
	if removed := slices.DeleteFunc(oldNames, func(name string) bool { return runs[name] != nil }); len(removed) > 0 {
		c.Notes = append(c.Notes, "only in the first run: "+list(removed))
	}
	if len(added) > 0 {
		c.Notes = append(c.Notes, "only in the second run: "+list(added))
	}
	for _, component := range after.Components {
		if old := versions(before, component.Name); old != nil && !slices.Contains(old, component.Version) {
			c.Notes = append(c.Notes, fmt.Sprintf("%s went from %s to %s", component.Name, list(old), component.Version))
		}
	}
	return c, nil
}

func anyBroke(runs []result.Scenario) bool {
	return slices.ContainsFunc(runs, func(s result.Scenario) bool { return broke(s.Status) })
}

func (c *Comparison) compareSteps(name string, before, after []samples) {
	for _, step := range after {
		i := slices.IndexFunc(before, func(old samples) bool { return old.Summary == step.Summary })
		if i < 0 {
			if len(step.seconds) > 0 {
				c.Notes = append(c.Notes, fmt.Sprintf("%s: only in the second run: %s", name, stepTitle(step.Step)))
			}
			continue
		}
		shift := Shift{Scenario: name, Step: stepTitle(step.Step), Before: before[i].seconds, After: step.seconds}
		// Steps that read alike pair off in order.
		before = slices.Delete(before, i, i+1)
		if len(shift.Before) == 0 || len(shift.After) == 0 {
			continue
		}
		c.Compared++
		switch {
		case slower(shift.Before, shift.After):
			c.Slower = append(c.Slower, shift)
		case slower(shift.After, shift.Before):
			c.Faster = append(c.Faster, shift)
		}
	}
}

// slower reports whether the sorted samples b exceed a by more than noise.
func slower(a, b []float64) bool {
	base, gap := median(a), median(b)-median(a)
	n := min(len(a), len(b))
	if n < enoughSamples {
		return median(b) > a[len(a)-1] && b[0] > base && gap > jitterSeconds/math.Sqrt(float64(n))+jitterShare*base
	}
	return gap > max(shiftSeconds, shiftShare*base) && mannWhitney(a, b) > rankScore
}

// mannWhitney is the standard score of how often a sample of b exceeds one of a.
func mannWhitney(a, b []float64) float64 {
	wins := 0.0
	for _, x := range a {
		for _, y := range b {
			if y > x {
				wins++
			} else if y == x {
				wins += 0.5
			}
		}
	}
	m, n := float64(len(a)), float64(len(b))
	return (wins - m*n/2) / math.Sqrt(m*n*(m+n+1)/12)
}

// String lays the comparison out for a terminal.
func (c *Comparison) String() string {
	var rows [][]string
	add := func(word string, shifts []Shift) {
		for _, s := range shifts {
			rows = append(rows, []string{
				word, latency(median(s.Before)), latency(median(s.After)), fmt.Sprintf("%d, %d", len(s.Before), len(s.After)), s.Scenario, s.Step,
			})
		}
	}
	add("SLOWER", c.Slower)
	add("faster", c.Faster)
	var out text
	if len(rows) > 0 {
		out.table("", append([][]string{{"", "before", "after", "samples", "scenario", "step"}}, rows...))
	}
	for _, name := range c.Broken {
		out.printf("BROKEN   %s failed only in the second run\n", plain.Line(name))
	}
	for _, note := range c.Notes {
		out.printf("note: %s\n", plain.Line(note))
	}
	out.printf("%s compared: %d slower, %d faster, %d within noise\n",
		plural(c.Compared, "step"), len(c.Slower), len(c.Faster), c.Compared-len(c.Slower)-len(c.Faster))
	return out.String()
}
