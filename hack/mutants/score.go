package main

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
)

//go:embed equivalent.txt
var equivalentText string

// parseEquivalent returns the reason for each mutant ID that a line gives.
func parseEquivalent(text string) map[string]string {
	reasons := map[string]string{}
	for line := range strings.Lines(text) {
		if id, reason, ok := strings.Cut(strings.TrimSpace(line), " "); ok && id != "#" {
			reasons[id] = strings.TrimSpace(reason)
		}
	}
	return reasons
}

type tally struct{ byPR, byAll, survived, equivalent, pending int }

// score renders results as Markdown, and reports whether each has a verdict. total is how many mutants they were drawn from.
func score(results []result, total int, equivalent map[string]string) (text string, whole bool) {
	tallies, sum := map[string]*tally{}, &tally{}
	var details strings.Builder
	for _, r := range results {
		if tallies[r.component] == nil {
			tallies[r.component] = &tally{}
		}
		var note string
		for _, t := range []*tally{tallies[r.component], sum} {
			switch {
			case r.Verdict == "":
				t.pending, note = t.pending+1, "has no verdict from `"+r.Suite+"` yet"
			case r.Verdict == caught && r.Suite == "pr":
				t.byPR++
			case r.Verdict == caught:
				t.byAll, note = t.byAll+1, "survived `pr`, and was caught by `"+r.Suite+"`"
			case equivalent[r.ID] != "":
				t.equivalent, note = t.equivalent+1, "survived `"+r.Suite+"`, and is equivalent: "+equivalent[r.ID]
			default:
				t.survived, note = t.survived+1, "survived `"+r.Suite+"`"
			}
		}
		if note != "" {
			fmt.Fprintf(&details, "\n`%s` %s\n\n```diff\n%s```\n", r.ID, note, r.Diff)
		}
	}
	row := func(name string, t *tally) string {
		return fmt.Sprintf("| %s | %d | %d | %d | %d | %d |\n", name, t.byPR, t.byAll, t.survived, t.equivalent, t.pending)
	}
	text = "| Component | Caught by `pr` | Only by `all` | Survived | Equivalent | No verdict |\n|---|---|---|---|---|---|\n"
	for _, name := range slices.Sorted(maps.Keys(tallies)) {
		text += row(name, tallies[name])
	}
	text += row("Total", sum) + fmt.Sprintf("\nThe sample has %d of %d mutants. ", len(results), total)
	if changed := sum.byPR + sum.byAll + sum.survived; sum.pending > 0 || changed == 0 {
		text += "It has no score yet.\n"
	} else {
		text += fmt.Sprintf("`pr` caught %d of the %d that are not known to be equivalent (%d%%).\n", sum.byPR, changed, 100*sum.byPR/changed)
	}
	return text + details.String(), sum.pending == 0
}
