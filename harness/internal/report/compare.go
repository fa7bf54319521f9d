package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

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
	// Worse says which verdicts got worse, or are missing from the later run.
	Worse []string
	// Notes say what could not be compared, and which versions differ.
	Notes []string
}

// Shift is the convergence of one step in two runs.
type Shift struct {
	Scenario, Step string
	// Before and After are sorted samples, in seconds.
	Before, After []float64
}

// Regressed reports whether a step got slower or a verdict got worse.
func (c *Comparison) Regressed() bool { return len(c.Slower)+len(c.Worse) > 0 }

// Compare matches scenarios by name and steps by their summaries. Runs with nothing in common are an error.
func Compare(before, after *result.Report) (*Comparison, error) {
	c := &Comparison{}
	oldNames, oldRuns := runsByName(before)
	names, runs := runsByName(after)
	if !slices.ContainsFunc(after.Scenarios, func(s result.Scenario) bool { return oldRuns[s.Name] != nil }) {
		return nil, badInput("no scenario ran in both reports; compare two runs of the same selection")
	}
	if after.Failure != nil {
		c.Worse = append(c.Worse, "the second run failed as a whole: "+after.Failure.Message)
	} else if after.Interrupted {
		c.Worse = append(c.Worse, "the second run was interrupted")
	}
	for _, name := range oldNames {
		if runs[name] == nil {
			c.Worse = append(c.Worse, name+" ran only in the first run")
		} else {
			c.compareVerdicts(name, oldRuns[name], runs[name])
			c.compareSteps(name, samplesByStep(oldRuns[name]), samplesByStep(runs[name]))
		}
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return oldRuns[name] != nil }) {
		if anyBroke(runs[name]) {
			c.Worse = append(c.Worse, name+" ran only in the second run, and did not pass")
		} else {
			c.Notes = append(c.Notes, "only in the second run: "+name)
		}
	}
	for _, component := range after.Components {
		if old := versions(before, component.Name); old != nil && !slices.Contains(old, component.Version) {
			c.Notes = append(c.Notes, fmt.Sprintf("%s went from %s to %s", component.Name, list(old), component.Version))
		}
	}
	return c, nil
}

// severity orders statuses from good to bad.
func severity(s result.Status) int {
	switch s {
	case result.Passed, result.Fixed:
		return 0
	case result.KnownBug, result.Accepted:
		return 1
	default:
		return 2
	}
}

func bySeverity(a, b result.Scenario) int {
	return cmp.Or(severity(a.Status)-severity(b.Status), cmp.Compare(a.Status, b.Status))
}

// worse reports whether a status is a step back. A failure in place of an error is new, and an error in place of a failure hides it.
func worse(before, after result.Status) bool {
	return severity(after) > severity(before) || broke(after) && after != before
}

// compareVerdicts looks at the worst and the best of a scenario's repeats, and then at what a status can hide.
func (c *Comparison) compareVerdicts(name string, before, after []result.Scenario) {
	was, is := slices.MaxFunc(before, bySeverity), slices.MaxFunc(after, bySeverity)
	bestWas, bestIs := slices.MinFunc(before, bySeverity), slices.MinFunc(after, bySeverity)
	worsened := func(what string, from, to result.Status) {
		c.Worse = append(c.Worse, fmt.Sprintf("%s went from %s to %s", what, from, to))
	}
	switch {
	case worse(was.Status, is.Status):
		worsened(name, was.Status, is.Status)
		return
	case severity(bestIs.Status) > severity(bestWas.Status):
		worsened("the best repeat of "+name, bestWas.Status, bestIs.Status)
		return
	case broke(is.Status):
		c.Notes = append(c.Notes, name+" did not pass in either run")
	}
	old, now := partStatuses(before), partStatuses(after)
	for _, part := range slices.Sorted(maps.Keys(old)) {
		if status, judged := now[part]; !judged {
			// Whether a rule applies can depend on timing, and a step may have been reworded.
			c.Notes = append(c.Notes, name+": judged only in the first run: "+part)
		} else if worse(old[part], status) {
			worsened(name+": "+part, old[part], status)
		}
	}
	for _, lack := range is.Lacks {
		if !slices.Contains(was.Lacks, lack) {
			c.Worse = append(c.Worse, name+" left out steps only in the second run: "+lack)
		}
	}
}

// partStatuses returns the worst status of each step and standing rule that was judged.
func partStatuses(runs []result.Scenario) map[string]result.Status {
	statuses := map[string]result.Status{}
	add := func(part string, status result.Status) {
		if status != result.Skipped && (statuses[part] == "" || severity(status) > severity(statuses[part])) {
			statuses[part] = status
		}
	}
	for _, run := range runs {
		seen := map[string]int{}
		for _, step := range run.Steps {
			part := strconv.Quote(step.Summary)
			if seen[step.Summary]++; seen[step.Summary] > 1 {
				part += fmt.Sprintf(" (%d)", seen[step.Summary])
			}
			add(part, step.Status)
		}
		for _, rule := range run.Rules {
			add("rule "+rule.Name, rule.Status)
		}
	}
	return statuses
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
	for _, sentence := range c.Worse {
		out.printf("BROKEN   %s\n", plain.Line(sentence))
	}
	for _, note := range c.Notes {
		out.printf("note: %s\n", plain.Line(note))
	}
	out.printf("%s compared: %d slower, %d faster, %d within noise; %s worse\n",
		plural(c.Compared, "step"), len(c.Slower), len(c.Faster), c.Compared-len(c.Slower)-len(c.Faster), plural(len(c.Worse), "verdict"))
	return out.String()
}
