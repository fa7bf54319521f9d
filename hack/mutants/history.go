package main

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

//go:embed history/*.yaml
var corpus embed.FS

// reversal undoes, on a pin, a change that its repository has merged. history/COMPONENT.yaml lists them.
type reversal struct {
	// Pull is the number of the pull request. Part tells its reversals apart, if it has several.
	Pull int    `json:"pull"`
	Part string `json:"part"`
	// Fault is what then goes wrong.
	Fault string `json:"fault"`
	// Scenario is the one that is meant to catch it. It runs alone first, which is quicker.
	Scenario string `json:"scenario"`
	// Filter selects the scenarios that run if that one passes.
	Filter string `json:"filter"`
	// Edits are made in turn.
	Edits []edit `json:"edits"`
	// Missed is why pr cannot catch it, if it cannot.
	Missed string `json:"missed"`
}

// edit replaces the one place in a file, or in one of its functions, that has the text Find or matches the regexp Match.
type edit struct {
	File  string `json:"file"`
	Func  string `json:"func"`
	Find  string `json:"find"`
	Match string `json:"match"`
	// Put may use $0 for what it replaces, and $1 and so on for the groups of Match.
	Put string `json:"put"`
}

func reverseAll(sources map[string]source) (all []mutant, err error) {
	for _, c := range components {
		mutants, err := reverse(c.name, sources[c.name])
		if err != nil {
			return nil, err
		}
		all = append(all, mutants...)
	}
	return all, nil
}

// reverse returns the mutants of a component's history.
func reverse(component string, s source) (mutants []mutant, err error) {
	name := "history/" + component + ".yaml"
	var reversals []reversal
	data, err := corpus.ReadFile(name)
	if err = errors.Join(err, yaml.UnmarshalStrict(data, &reversals)); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for _, r := range reversals {
		m, failed := r.mutant(component, s)
		if failed == nil && slices.ContainsFunc(mutants, func(other mutant) bool { return other.ID == m.ID }) {
			failed = errors.New("it is there twice; give each a part")
		}
		if mutants = append(mutants, m); failed != nil {
			err = errors.Join(err, fmt.Errorf("%s: %s: %w", name, m.ID, failed))
		}
	}
	return mutants, err
}

func (r reversal) mutant(component string, s source) (m mutant, err error) {
	texts := map[string][]byte{}
	m = mutant{
		ID: strings.TrimSuffix(fmt.Sprintf("%s/%d-%s", component, r.Pull, r.Part), "-"), component: component, filter: r.Filter, fault: r.Fault, scenario: r.Scenario, missed: r.Missed,
		texts: func() (map[string][]byte, error) { return texts, nil },
	}
	if r.Pull <= 0 || r.Fault == "" || r.Filter == "" || len(r.Edits) == 0 {
		return m, errors.New("it needs a pull, a fault, a filter and edits")
	}
	for _, e := range r.Edits {
		if texts[e.File] == nil {
			if texts[e.File], err = s.read(e.File); err != nil {
				return m, err
			}
		}
		var diff string
		if texts[e.File], diff, err = e.apply(texts[e.File]); err != nil {
			return m, fmt.Errorf("%s: %w", e.File, err)
		}
		m.Diff += strings.TrimSpace("@@ "+e.File+" "+e.Func) + "\n" + diff
	}
	return m, nil
}

func (e edit) apply(text []byte) (edited []byte, diff string, err error) {
	if (e.Find == "") == (e.Match == "") {
		return nil, "", errors.New("give either find or match")
	}
	anchor, err := regexp.Compile(cmp.Or(e.Match, regexp.QuoteMeta(e.Find)))
	if err != nil {
		return nil, "", err
	}
	from, to := 0, len(text)
	if e.Func != "" {
		g, err := parseGo(e.File, text)
		if err != nil {
			return nil, "", err
		}
		found, _ := g.functions(e.Func)
		if found == nil {
			return nil, "", fmt.Errorf("it has no function %s", e.Func)
		}
		from, to = g.tokens.Offset(found[0].Body.Pos()), g.tokens.Offset(found[0].End())
	}
	scope := text[from:to]
	matches := anchor.FindAllSubmatchIndex(scope, -1)
	if len(matches) != 1 {
		return nil, "", fmt.Errorf("%s matches %d times, not once", cmp.Or(e.Match, e.Find), len(matches))
	}
	at := matches[0]
	put := anchor.Expand(nil, []byte(e.Put), scope, at)
	return slices.Concat(text[:from+at[0]], put, text[from+at[1]:]), marked("-", string(scope[at[0]:at[1]])) + marked("+", string(put)), nil
}

// scoreHistory renders the results of reversals as Markdown. It fails unless exactly those that pr misses have a reason.
// total is how many the corpus has.
func scoreHistory(slots []slot, results []result, total int) (text string, err error) {
	const byPR, missed, pending = 0, 1, 2
	tallies, sum := map[string][3]int{}, [3]int{}
	var details string
	for _, m := range slices.Concat(slots...) {
		column, problem := pending, ""
		i := slices.IndexFunc(results, func(r result) bool { return r.ID == m.ID })
		switch {
		case i < 0:
			problem = "does not compile"
		case results[i].Suite == "pr" && results[i].Verdict == "":
			problem = "has no verdict; run it again"
		case results[i].Suite == "pr" && results[i].Verdict == caught:
			if column = byPR; m.missed != "" {
				problem = "is caught; remove its `missed:`"
			}
		default:
			if column = missed; m.missed == "" {
				problem = "is missed, and has no reason in `missed:`"
			}
			details += fmt.Sprintf("\n`%s` is missed. %s\n", m.ID, strings.TrimSpace(m.fault+" "+m.missed))
			if results[i].Verdict == caught {
				details += "`" + results[i].Suite + "` catches it.\n"
			}
			details += "\n```diff\n" + m.Diff + "```\n"
		}
		if problem != "" {
			err = errors.Join(err, fmt.Errorf("%s %s", m.ID, problem))
		}
		t := tallies[m.component]
		t[column]++
		sum[column]++
		tallies[m.component] = t
	}
	row := func(name string, t [3]int) string {
		return fmt.Sprintf("| %s | %d | %d | %d |\n", name, t[byPR], t[missed], t[pending])
	}
	text = "| Component | Caught by `pr` | Missed | No verdict |\n|---|---|---|---|\n"
	for _, name := range slices.Sorted(maps.Keys(tallies)) {
		text += row(name, tallies[name])
	}
	text += row("Total", sum) + fmt.Sprintf("\nThese are %d of the history's %d reversals. ", len(slots), total)
	if sum[pending] > 0 || len(slots) == 0 {
		return text + "They have no score yet.\n" + details, err
	}
	return text + fmt.Sprintf("`pr` caught %d (%d%%).\n", sum[byPR], 100*sum[byPR]/len(slots)) + details, err
}
