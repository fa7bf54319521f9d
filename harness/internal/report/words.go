package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/internal/plain"
)

// statusOrder lists the statuses, those that need attention first.
var statusOrder = []result.Status{result.Failed, result.Error, result.Fixed, result.Accepted, result.KnownBug, result.Passed, result.Skipped}

// known maps a status that this version does not know, the zero value too, to an error.
func known(s result.Status) result.Status {
	if slices.Contains(statusOrder, s) {
		return s
	}
	return result.Error
}

func broke(s result.Status) bool { return !s.OK() && s != result.Skipped }

func failuresFirst(scenarios []result.Scenario) []result.Scenario {
	return slices.SortedStableFunc(slices.Values(scenarios), func(a, b result.Scenario) int {
		return cmp.Or(slices.Index(statusOrder, known(a.Status))-slices.Index(statusOrder, known(b.Status)), cmp.Compare(a.Name, b.Name), a.Repeat-b.Repeat)
	})
}

type count struct {
	Status result.Status
	N      int
}

func (c count) String() string {
	switch c.Status {
	case result.Error:
		return plural(c.N, "error")
	case result.KnownBug:
		return plural(c.N, "known bug")
	default:
		return fmt.Sprintf("%d %s", c.N, c.Status)
	}
}

func counts(r *result.Report) []count {
	totals := map[result.Status]int{}
	for _, s := range r.Scenarios {
		totals[known(s.Status)]++
	}
	var out []count
	for _, status := range statusOrder {
		if totals[status] > 0 {
			out = append(out, count{status, totals[status]})
		}
	}
	return out
}

// verdict follows the exit code, so that no report looks better than the run was.
func verdict(r *result.Report) result.Status {
	switch r.ExitCode() {
	case 0:
		return result.Passed
	case result.BlameProvider.ExitCode():
		return result.Failed
	default:
		return result.Error
	}
}

// headline reads like "1 failed, 12 passed in 48.2s".
func headline(r *result.Report) string {
	var parts []string
	for _, c := range counts(r) {
		parts = append(parts, c.String())
	}
	text := cmp.Or(strings.Join(parts, ", "), "no scenario ran") + " in " + duration(r.DurationSeconds)
	if r.Shard != nil {
		text += fmt.Sprintf(" (shard %d/%d)", r.Shard.Index, r.Shard.Count)
	}
	if providers := r.Untested(); providers != nil {
		text += "; the release can run no scenario of " + strings.Join(providers, " or ")
	}
	if r.Interrupted {
		text += "; the run was interrupted"
	}
	return text
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func duration(seconds float64) string {
	if seconds >= 100 {
		return (time.Duration(seconds+0.5) * time.Second).String()
	}
	return fmt.Sprintf("%.1fs", seconds)
}

// took reads like "23.5s; 1m57s simulated".
func took(s result.Scenario) string {
	if s.SimulatedSeconds == 0 {
		return duration(s.DurationSeconds)
	}
	return duration(s.DurationSeconds) + "; " + duration(s.SimulatedSeconds) + " simulated"
}

// clocks says which clocks ran, and why the real one did. It is empty if no scenario says.
func clocks(r *result.Report) string {
	var kinds []string
	for _, s := range r.Scenarios {
		kind := string(s.Clock)
		if s.ClockReason != "" {
			kind += ", since " + s.ClockReason
		}
		if kind = plain.Line(kind); kind != "" && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	if kinds == nil {
		return ""
	}
	return "clock: " + strings.Join(kinds, "; ")
}

func latency(seconds float64) string { return fmt.Sprintf("%.2fs", seconds) }

// bound shows a limit as a scenario would state it.
func bound(seconds float64) string {
	text := time.Duration(seconds * float64(time.Second)).Round(time.Millisecond).String()
	return strings.Replace(text, "m0s", "m", 1)
}

func runName(name string, repeat int) string {
	if repeat > 0 {
		return fmt.Sprintf("%s #%d", name, repeat)
	}
	return name
}

func title(s result.Scenario) string { return runName(s.Name, s.Repeat) }

// location is that of the failed step, or else of the scenario.
func location(s result.Scenario) string {
	line := s.Line
	if s.Failure != nil {
		line = cmp.Or(s.Failure.Line, line)
	}
	if s.File == "" || line == 0 {
		return s.File
	}
	return fmt.Sprintf("%s:%d", s.File, line)
}

func stepTitle(s result.Step) string {
	if s.Name != "" {
		return s.Name + ": " + s.Summary
	}
	return s.Summary
}

// timing says how a step that passed came true, and is empty for a step that only makes a change.
func timing(s result.Step) string {
	var parts []string
	switch {
	case s.ConvergenceSeconds != nil:
		parts = append(parts, "in "+latency(*s.ConvergenceSeconds))
	case s.Status == result.Unmet:
		parts = append(parts, "not met (optional)")
	case s.AlreadyTrue:
		parts = append(parts, "already true")
	}
	if s.HoldsSeconds > 0 && (s.Status == result.Passed || s.Status == result.Fixed) {
		parts = append(parts, "held "+bound(s.HoldsSeconds))
	}
	return strings.Join(parts, ", ")
}

// reason is the first line of why a scenario did not pass.
func reason(s result.Scenario) string {
	if s.Failure == nil {
		return "no verdict was reached"
	}
	return firstLine(s.Failure.Message)
}

func oneLine(s string) string { return plain.Line(strings.Join(strings.Fields(s), " ")) }

func firstLine(s string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(s), "\n")
	return line
}

func anyBroke(runs []result.Scenario) bool {
	return slices.ContainsFunc(runs, func(s result.Scenario) bool { return broke(s.Status) })
}
