package report

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/internal/plain"
)

// style is the parameter of an ANSI colour sequence.
type style string

const (
	bold    style = "1"
	dim     style = "2"
	red     style = "1;31"
	green   style = "32"
	yellow  style = "33"
	magenta style = "1;35"
	cyan    style = "36"
)

var badges = map[result.Status]struct {
	word  string
	style style
}{
	result.Passed:   {"PASS", green},
	result.Failed:   {"FAIL", red},
	result.Error:    {"ERROR", magenta},
	result.KnownBug: {"KNOWN", yellow},
	result.Fixed:    {"FIXED", cyan},
	result.Accepted: {"ACCEPT", yellow},
	result.Skipped:  {"SKIP", dim},
}

// logTail is how many lines of a log a failure shows when the log was not saved.
const logTail = 5

// text lays results out as lines, for the terminal and for the bodies of JUnit and Markdown.
type text struct {
	strings.Builder
	colour bool
	// described gives the description of every scenario, and not only of one that did not pass.
	described bool
}

func (t *text) printf(format string, args ...any) { _, _ = fmt.Fprintf(t, format, args...) }

// paint is also the gate for text that stays on one line: it makes it printable.
func (t *text) paint(s style, words string) string {
	if words = plain.Line(words); !t.colour || words == "" {
		return words
	}
	return "\x1b[" + string(s) + "m" + words + "\x1b[0m"
}

func (t *text) badge(status result.Status) string {
	b := badges[known(status)]
	return t.paint(b.style, b.word) + strings.Repeat(" ", max(1, 6-len(b.word)))
}

// block writes text of any number of lines, each after the indent.
func (t *text) block(indent, words string) {
	for line := range strings.SplitSeq(strings.TrimRight(plain.Text(words), "\n"), "\n") {
		t.printf("%s\n", strings.TrimRight(indent+line, " "))
	}
}

// table writes rows in aligned columns.
func (t *text) table(indent string, rows [][]string) {
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			_, _ = fmt.Fprint(table, plain.Line(cell), "\t")
		}
		_, _ = fmt.Fprintln(table)
	}
	if _ = table.Flush(); rows != nil {
		t.block(indent, aligned.String())
	}
}

func (t *text) heading(s result.Scenario) {
	t.printf("%s%s  ", t.badge(s.Status), t.paint(bold, title(s)))
	if where := location(s); broke(s.Status) && where != "" {
		t.printf("%s  ", plain.Line(where))
	}
	t.printf("%s\n", t.paint(dim, "("+took(s)+")"))
}

// sameCause writes a failure whose cause has been shown for an earlier scenario.
func (t *text) sameCause(s result.Scenario, earlier string) {
	t.heading(s)
	t.printf("  %s %s\n", t.paint(dim, "same cause as "+earlier+":"), clip(plain.Line(reason(s)), 160))
}

// scenario writes one result. With detail, it lists the expectations that were met.
func (t *text) scenario(s result.Scenario, detail bool) {
	t.heading(s)
	if s.Description != "" && (t.described || broke(s.Status)) {
		t.printf("  %s\n", t.paint(dim, oneLine(s.Description)))
	}
	if detail && s.Status.OK() && s.Evidence == nil {
		var rows [][]string
		for _, step := range s.Steps {
			if times := timing(step); times != "" {
				rows = append(rows, []string{times, stepTitle(step)})
			}
		}
		t.table("  ", rows)
	}
	t.knownBugs(s, detail)
	if s.Failure != nil {
		t.failure(s.Failure)
	} else if broke(s.Status) {
		t.block("  ", reason(s))
	}
	if note := onBase(s); note != "" {
		t.printf("  %s\n", t.paint(yellow, note))
	}
	for _, sentence := range accepted(s) {
		t.printf("  %s %s\n", t.paint(yellow, "accepted:"), plain.Line(sentence))
	}
	if s.Evidence != nil {
		t.printf("  %s %s\n", t.paint(dim, "it fails on:"), plain.Line(firstLine(s.Evidence.Message)))
	}
	for _, lack := range s.Lacks {
		t.printf("  %s\n", t.paint(yellow, lack))
	}
	if line := unjudged(s); line != "" {
		t.printf("  %s\n", t.paint(yellow, line))
	}
	for _, warning := range s.Warnings {
		t.printf("  %s %s\n", t.paint(yellow, "warning"), plain.Line(warning))
	}
	if lines := toAccept(s); lines != "" {
		t.block("  ", acceptHint)
		t.block("    ", lines)
	}
	if broke(s.Status) {
		t.pointers(s)
	}
}

func (t *text) knownBugs(s result.Scenario, detail bool) {
	for _, step := range s.Steps {
		switch step.Status {
		case result.KnownBug:
			t.printf("  %s %s\n", t.paint(yellow, "known bug"), plain.Line(strings.TrimSpace(step.KnownBug)))
			if detail && step.Evidence != nil {
				var evidence text
				evidence.failure(step.Evidence)
				t.block("  ", evidence.String())
			}
		case result.Unmet:
			if !detail || !s.Status.OK() {
				t.printf("  %s %s\n", t.paint(dim, "not met (optional)"), plain.Line(stepTitle(step)))
			}
		case result.Fixed:
			t.printf("  %s %s\n", t.paint(cyan, "no longer fails"), plain.Line(strings.TrimSpace(step.KnownBug)))
		}
	}
}

func (t *text) failure(f *result.Failure) {
	t.block("  ", f.Message)
	if len(f.Observed) > 0 {
		var rows [][]string
		for _, o := range f.Observed {
			rows = append(rows, []string{o.Subject, o.State, o.Note})
		}
		t.printf("\n")
		t.table("    ", rows)
	}
	if len(f.Events) > 0 {
		t.printf("\n")
		width := 0
		for _, e := range f.Events {
			width = max(width, len(offset(e.Seconds)))
		}
		for _, e := range f.Events {
			t.printf("    %s  %s\n", t.paint(dim, fmt.Sprintf("%*s", width, offset(e.Seconds))), plain.Line(e.Text))
			for _, line := range e.Diff {
				t.printf("    %*s    %s\n", width, "", t.paint(dim, line))
			}
		}
	}
	if len(f.Observed)+len(f.Events) > 0 {
		t.printf("\n")
	}
	for _, why := range f.Why {
		t.block("  ", why)
	}
	if note := blameNote(f); note != "" {
		t.printf("  %s\n", t.paint(dim, note))
	}
}

func offset(seconds float64) string { return fmt.Sprintf("%+.2fs", seconds) }

func blameNote(f *result.Failure) string {
	switch f.Blame {
	case result.BlameProvider:
		return ""
	case result.BlameInput:
		return "The input is at fault, so this is no verdict on the provider."
	default:
		return "The environment is at fault, so this is no verdict on the provider."
	}
}

// pointers says where to look next.
func (t *text) pointers(s result.Scenario) {
	for _, log := range s.Logs {
		if log.Path != "" {
			t.printf("  %s   %s\n", t.paint(dim, "logs"), plain.Line(log.Path))
		} else if len(log.Lines) > 0 {
			t.printf("  %s   %s (--artifacts DIR saves all of it)\n", t.paint(dim, "logs"), plain.Line(log.Component))
			for _, line := range log.Lines[max(len(log.Lines)-logTail, 0):] {
				t.printf("    %s\n", t.paint(dim, clip(plain.Line(line), 240)))
			}
		}
	}
	if s.Rerun != "" {
		t.printf("  %s  %s\n", t.paint(dim, "rerun"), plain.Line(s.Rerun))
	}
}

func clip(s string, width int) string {
	if runes := []rune(s); len(runes) > width {
		return string(runes[:max(width-1, 0)]) + "…"
	}
	return s
}

// summary writes the end of a run.
func (t *text) summary(r *result.Report) {
	for _, sum := range repeats(r) {
		t.printf("%s  %s\n", t.paint(bold, sum.Name), sum.Flakes())
		rows := [][]string{{"median", "p95", "worst", "step"}}
		for _, step := range sum.Steps {
			rows = append(rows, []string{latency(step.Median), latency(step.P95), latency(step.Worst), step.Summary})
		}
		if len(sum.Steps) > 0 {
			t.table("  ", rows)
		}
		t.printf("\n")
	}
	if rows := conformance(r); rows != nil {
		t.table("", rows)
		t.printf("\n")
	}
	t.changes(r)
	listed, seen := map[string]bool{}, causes{}
	for _, s := range failuresFirst(r.Scenarios) {
		if !broke(s.Status) || listed[s.Name] {
			continue
		}
		if len(listed) == 0 {
			t.printf("%s\n", t.paint(bold, "To rerun what failed:"))
		}
		listed[s.Name] = true
		if seen.earlier(s) == "" {
			t.printf("  %s\n", t.paint(dim, "# "+s.Name+": "+clip(reason(s), 90)))
		}
	}
	for _, command := range rerunAll(r) {
		t.printf("  %s\n", command)
	}
	if len(listed) > 0 {
		t.printf("\n")
	}
	if lines := toAccept(failuresFirst(r.Scenarios)...); lines != "" && len(listed) > 1 {
		t.printf("%s\n", t.paint(bold, acceptHint))
		t.block("", lines)
		t.printf("\n")
	}
	if r.Failure != nil {
		t.printf("%s%s\n", t.badge(result.Error), t.paint(bold, "the run"))
		t.failure(r.Failure)
		t.printf("\n")
	}
	if line := clocks(r); line != "" {
		t.printf("%s\n", t.paint(dim, line))
	}
	t.printf("%s%s\n", t.badge(verdict(r)), headline(r))
}

// FailureText returns a failure as the terminal shows it.
func FailureText(f *result.Failure) string {
	var out text
	out.failure(f)
	return strings.TrimSpace(out.String())
}

// unjudged says in one line which standing rules a scenario's status does not vouch for, or returns "".
func unjudged(s result.Scenario) string {
	var names, reasons []string
	for _, rule := range s.Rules {
		if rule.Status == result.Skipped {
			names, reasons = append(names, rule.Name), append(reasons, rule.Reason)
		}
	}
	if names == nil {
		return ""
	}
	why := "report.json says why"
	if len(slices.Compact(reasons)) == 1 {
		why = clip(reasons[0], 80)
	}
	return fmt.Sprintf("not judged: %s (%s)", strings.Join(names, ", "), why)
}
