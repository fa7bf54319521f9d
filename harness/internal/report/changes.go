package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/result"
)

// The terminal and a job summary show a part of a long comparison. The HTML and the JSON have all of it.
const (
	maxChangeRows = 25
	maxChangeCell = 100
	fewNames      = 3
)

// changes is a comparison with a base, as every form lays it out.
type changes struct {
	// Name is the base's, and Gist sums the comparison up in words of simctl's own.
	Name, Gist string
	Notes      []string
	Tables     []changeTable
}

type changeTable struct {
	Title  string
	Header []string
	Rows   [][]string
}

func baseName(b *result.Base) string {
	switch short := b.Commit[:min(len(b.Commit), 12)]; {
	case short == "":
		return b.Ref
	case strings.HasPrefix(b.Commit, b.Ref):
		return short
	default:
		return b.Ref + " (" + short + ")"
	}
}

// onBase says how a scenario that did not pass fared on the base, or returns "".
func onBase(s result.Scenario) string {
	switch {
	case s.Base == nil || !broke(s.Status):
		return ""
	case s.Base.SameFailure:
		return "it fails on the base too"
	case broke(s.Base.Status):
		return "it fails on the base too, but in another way"
	}
	return "on the base it is " + string(known(s.Base.Status))
}

// changesOf returns nil for a run with no base. most is how many names a cell lists, or 0 for all.
func changesOf(r *result.Report, most int) *changes {
	b := r.Base
	if b == nil {
		return nil
	}
	some := func(names []string) string {
		if most > 0 && len(names) > most+1 {
			return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
		}
		return strings.Join(names, ", ")
	}
	verdicts := changeTable{Title: "Verdicts that changed", Header: []string{"Scenario", "Base", "Checkout"}}
	for _, v := range b.Verdicts {
		verdicts.Rows = append(verdicts.Rows, []string{strings.TrimSuffix(v.Scenario+", rule "+v.Rule, ", rule "), string(v.Before), string(v.After)})
	}
	old := changeTable{Title: "Failures that the base has too", Header: []string{"Scenario", "Failure"}}
	for _, s := range failuresFirst(r.Scenarios) {
		if s.Base != nil && broke(s.Status) && broke(s.Base.Status) {
			if old.Rows = append(old.Rows, []string{title(s), reason(s)}); !s.Base.SameFailure {
				old.Rows[len(old.Rows)-1][1] = "another one"
			}
		}
	}
	behaviour := changeTable{Title: "Behaviour that changed", Header: []string{"Object", "Field", "Base", "Checkout", "Scenarios"}}
	for _, c := range b.Behaviour {
		behaviour.Rows = append(behaviour.Rows, []string{c.Kind + " " + some(c.Objects), c.Field, cmp.Or(some(c.Before), "-"), cmp.Or(some(c.After), "-"), some(c.Scenarios)})
	}
	slower := changeTable{Title: "Convergence that got slower", Header: []string{"Scenario", "Base", "Checkout", "Step"}}
	for _, s := range b.Slower {
		slower.Rows = append(slower.Rows, []string{s.Scenario, latency(s.BeforeSeconds), latency(s.AfterSeconds), s.Step})
	}
	unreached := changeTable{Title: "Changed lines that no scenario ran", Header: []string{"Lines", "Function"}}
	reached := changeTable{Title: "Changed lines that ran", Header: []string{"Lines", "Function", "Scenarios"}}
	unmeasured := changeTable{Title: "Changes that are not measured", Header: []string{"Lines", "Why"}}
	ran, measured := 0, 0
	for _, l := range b.Lines {
		switch n := l.To - l.From + 1; {
		case l.NotMeasured != "":
			unmeasured.Rows = append(unmeasured.Rows, []string{lineRange(l), l.NotMeasured})
		case l.Ran:
			ran, measured = ran+n, measured+n
			reached.Rows = append(reached.Rows, []string{lineRange(l), l.Function, cmp.Or(some(l.Scenarios), "for no scenario's object, as at start-up")})
		default:
			unreached.Rows, measured = append(unreached.Rows, []string{lineRange(l), l.Function}), measured+n
		}
	}

	c := &changes{Name: baseName(b)}
	var parts []string
	if b.Problem != "" {
		parts, c.Notes = []string{"the comparison is incomplete"}, []string{"The base could not be compared: " + b.Problem}
	} else {
		parts = []string{
			plural(len(b.Verdicts), "verdict") + " changed", plural(len(b.Behaviour), "change") + " in behaviour in " + plural(b.Compared, "scenario"),
			plural(len(b.Slower), "step") + " slower",
		}
	}
	if measured > 0 {
		parts = append(parts, fmt.Sprintf("%d of %s ran", ran, plural(measured, "changed line")))
	}
	if c.Gist = strings.Join(parts, ", "); b.NotCompared != nil && b.Problem == "" {
		c.Notes = append(c.Notes, "Behaviour is not compared where a side did not get to the end of the steps, or the base got no verdict: "+some(b.NotCompared))
	}
	for _, table := range []changeTable{verdicts, old, behaviour, slower, unreached, reached, unmeasured} {
		if table.Rows != nil {
			c.Tables = append(c.Tables, table)
		}
	}
	return c
}

func lineRange(l result.ChangedLines) string {
	switch l.From {
	case 0:
		return l.File
	case l.To:
		return fmt.Sprintf("%s:%d", l.File, l.From)
	}
	return fmt.Sprintf("%s:%d-%d", l.File, l.From, l.To)
}

func (t *text) changes(r *result.Report) {
	c := changesOf(r, fewNames)
	if c == nil {
		return
	}
	t.printf("%s %s\n", t.paint(bold, "Compared with "+c.Name+":"), c.Gist)
	for _, note := range c.Notes {
		t.block("  ", note)
	}
	for _, table := range c.Tables {
		t.printf("\n  %s\n", t.paint(bold, table.Title))
		rows := [][]string{table.Header}
		for _, row := range table.Rows[:min(len(table.Rows), maxChangeRows)] {
			cells := make([]string, len(row))
			for i, cell := range row {
				cells[i] = clip(cell, maxChangeCell)
			}
			rows = append(rows, cells)
		}
		if t.table("    ", rows); len(table.Rows) > maxChangeRows {
			t.printf("    %s\n", t.paint(dim, fmt.Sprintf("and %d more, which the reports of --artifacts have", len(table.Rows)-maxChangeRows)))
		}
	}
	t.printf("\n")
}

func (t *text) markdownChanges(r *result.Report) {
	c := changesOf(r, fewNames)
	if c == nil {
		return
	}
	t.printf("### Compared with %s: %s\n\n", code(c.Name), c.Gist)
	for _, note := range c.Notes {
		var body text
		body.block("  ", note)
		t.fenced(body.String())
	}
	for _, table := range c.Tables {
		t.printf("**%s**\n\n", table.Title)
		rows := table.Rows[:min(len(table.Rows), 2*maxChangeRows)]
		for _, row := range rows {
			for i := range row {
				row[i] = code(row[i])
			}
		}
		if t.markdownTable(table.Header, rows); len(table.Rows) > len(rows) {
			t.printf("report.html has %s.\n\n", plural(len(table.Rows)-len(rows), "more row"))
		}
	}
}
