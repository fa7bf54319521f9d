package report

import (
	"io"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/internal/plain"
)

// GitHub refuses a job summary of more than 1 MiB.
const (
	maxMarkdownFailures = 20
	maxMarkdownBlock    = 8000
	maxMarkdownRows     = 500
	maxMarkdownCell     = 200
)

func writeMarkdown(w io.Writer, r *result.Report, _ string) error {
	var out text
	out.printf("## simctl %s: %s\n\n", badges[verdict(r)].word, headline(r))
	if line := clocks(r); line != "" {
		out.printf("%s\n\n", code(line))
	}
	if r.Failure != nil {
		var body text
		body.failure(r.Failure)
		out.fenced(body.String())
	}
	var rows, changes [][]string
	failures, seen := 0, causes{}
	for _, s := range failuresFirst(r.Scenarios) {
		notes := slices.Concat(s.Lacks, s.Warnings)
		if line := unjudged(s); line != "" {
			notes = append([]string{line}, notes...)
		}
		if broke(s.Status) {
			notes = append([]string{reason(s)}, notes...)
			if note := onBase(s); note != "" {
				notes[0] = note + ": " + notes[0]
			}
			if earlier := seen.earlier(s); earlier != "" {
				notes[0] = "same cause as " + earlier + ": " + notes[0]
			} else if failures++; failures <= maxMarkdownFailures {
				var body text
				body.scenario(s, true)
				out.fenced(body.String())
			}
		} else if text := bugs(s); text != "" {
			notes = append([]string{text}, notes...)
		}
		if s.Repeat == 0 || s.Status != result.Passed || len(notes) > 0 {
			rows = append(rows, []string{string(known(s.Status)), code(title(s)), took(s), code(strings.Join(notes, "; ")), code(oneLine(s.Description))})
		}
		for _, a := range s.Accepted {
			if s.Repeat <= 1 {
				changes = append(changes, []string{code(s.Name), code(a.Action()), code(oneLine(a.Reason)), code(a.At)})
			}
		}
	}
	out.markdownChanges(r)
	if commands := rerunAll(r); commands != nil {
		out.printf("To rerun what failed:\n\n")
		out.fenced(strings.Join(commands, "\n"))
	}
	if lines := toAccept(failuresFirst(r.Scenarios)...); lines != "" {
		out.printf("%s\n\n", acceptHint)
		out.fenced(lines)
	}
	out.markdownTable([]string{"Accepted change", "How", "Reason", "Where"}, changes)
	out.markdownTable([]string{"Status", "Scenario", "Time", "Notes", "Description"}, rows)

	if rows = conformance(r); rows != nil {
		for _, row := range rows {
			for i := range row {
				row[i] = code(row[i])
			}
		}
		out.markdownTable(rows[0], rows[1:])
	}

	rows = nil
	for _, sum := range repeats(r) {
		rows = append(rows, []string{code(sum.Name), sum.Flakes(), "", "", ""})
		for _, step := range sum.Steps {
			rows = append(rows, []string{"", code(step.Summary), latency(step.Median), latency(step.P95), latency(step.Worst)})
		}
	}
	out.markdownTable([]string{"Repeated", "Step", "Median", "p95", "Worst"}, rows)

	rows = nil
	for _, c := range r.Components {
		rows = append(rows, []string{code(c.Name), code(c.Version), code(c.Source)})
	}
	out.markdownTable([]string{"Component", "Version", "Source"}, rows)
	_, err := io.WriteString(w, out.String())
	return err
}

func (t *text) markdownTable(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	t.printf("| %s |\n|%s\n", strings.Join(header, " | "), strings.Repeat("---|", len(header)))
	for _, row := range rows[:min(len(rows), maxMarkdownRows)] {
		t.printf("| %s |\n", strings.Join(row, " | "))
	}
	if more := len(rows) - maxMarkdownRows; more > 0 {
		t.printf("\nreport.html has %s.\n", plural(more, "more row"))
	}
	t.printf("\n")
}

// fence returns a run of backticks that is longer than any in s.
func fence(s string, least int) string {
	ticks := strings.Repeat("`", least)
	for strings.Contains(s, ticks) {
		ticks += "`"
	}
	return ticks
}

func (t *text) fenced(body string) {
	body = clip(strings.TrimRight(body, "\n"), maxMarkdownBlock)
	ticks := fence(body, 3)
	t.printf("%stext\n%s\n%s\n\n", ticks, body, ticks)
}

// code puts text in a table cell. Only in a code span are links, mentions and markup all inert.
func code(s string) string {
	if s = clip(strings.TrimSpace(plain.Line(s)), maxMarkdownCell); s == "" {
		return ""
	}
	ticks := fence(s, 1)
	// Renderers disagree on a backslash before an escaped bar, so the two are kept apart.
	s = strings.NewReplacer(`\|`, `\ \|`, `|`, `\|`).Replace(s)
	return ticks + " " + s + " " + ticks
}
