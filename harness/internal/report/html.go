package report

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/internal/plain"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
)

// page is what page.html shows. The file has no script and loads nothing.
type page struct {
	*result.Report
	Style    template.CSS
	Verdict  result.Status
	Headline string
	Counts   []count
	Repeats  []repeated
	Cards    []card
	Changes  *changes
	// Reruns run all that failed.
	Reruns []string
}

// card is one run of a scenario.
type card struct {
	result.Scenario
	ID   string
	Open bool
	// Gist is shown while the card is closed.
	Gist string
	// Trimmed is set for a later repeat that passed, whose timeline would only add bulk.
	Trimmed bool
	Chart   chart
	Lives   *livesChart
	Zones   []zoneColumn
}

// zoneColumn holds the Machines whose VMs are in one zone.
type zoneColumn struct {
	Name     string
	Machines []result.Placement
}

func writeHTML(w io.Writer, r *result.Report, dir string) error {
	tmpl, err := template.New("page").Funcs(template.FuncMap{
		"unjudged": unjudged, "badge": func(s result.Status) string { return badges[known(s)].word },
		"onBase":     onBase,
		"accepted":   accepted,
		"toAccept":   toAccept,
		"acceptHint": func() string { return acceptHint },
		"link":       func(file string) string { return link(dir, file) },
		"blameNote":  blameNote,
		"bound":      bound,
		"broke":      broke,
		"diffClass":  diffClass,
		"duration":   duration,
		"took":       took,
		"clocks":     clocks,
		"known":      known,
		"latency":    latency,
		"location":   location,
		"logClass":   logClass,
		"misplaced":  misplaced,
		"offset":     offset,
		"stepTitle":  stepTitle,
		"timing":     timing,
		"title":      title,
		"used":       used,
	}).Parse(pageSource)
	if err != nil {
		return err
	}
	p := page{Report: r, Style: template.CSS(pageStyle), Verdict: verdict(r), Headline: headline(r), Counts: counts(r), Repeats: repeats(r), Reruns: rerunAll(r), Changes: changesOf(r, 0)}
	seen, opened := causes{}, 0
	for i, s := range failuresFirst(r.Scenarios) {
		c := card{Scenario: s, ID: fmt.Sprintf("s%d", i+1), Gist: cmp.Or(strings.Join(accepted(s), "; "), bugs(s), strings.Join(s.Lacks, "; "), firstLine(s.Description)), Zones: zoneColumns(s.Placement)}
		if c.Open = len(r.Scenarios) == 1; broke(s.Status) {
			c.Gist = reason(s)
			if earlier := seen.earlier(s); earlier != "" {
				c.Gist = "same cause as " + earlier + ": " + c.Gist
			} else {
				c.Open, opened = opened < fewScenarios, opened+1
			}
		}
		if c.Trimmed = s.Repeat > 1 && s.Status.OK(); !c.Trimmed {
			c.Chart, c.Lives = newChart(c.ID, s), newLivesChart(s)
		}
		p.Cards = append(p.Cards, c)
	}
	// A template writes each value apart from the markup around it.
	return tmpl.Execute(plain.Writer{To: w}, p)
}

func zoneColumns(placements []result.Placement) []zoneColumn {
	zones := map[string][]result.Placement{}
	for _, p := range placements {
		zones[p.CloudZone] = append(zones[p.CloudZone], p)
		// A zone that a Machine claims is shown even if no VM is in it.
		if _, ok := zones[p.FailureDomain]; !ok && misplaced(p) {
			zones[p.FailureDomain] = nil
		}
	}
	var columns []zoneColumn
	for _, name := range slices.Sorted(maps.Keys(zones)) {
		columns = append(columns, zoneColumn{name, zones[name]})
	}
	return columns
}

// misplaced goes by names where a report does not say.
func misplaced(p result.Placement) bool {
	if p.Fit != "" {
		return p.Fit == result.FitOutside
	}
	return p.FailureDomain != "" && p.FailureDomain != p.CloudZone
}

// used is the share of its bound that a step took, as a percentage.
func used(s result.Step) string {
	if s.ConvergenceSeconds == nil || s.WithinSeconds <= 0 {
		return ""
	}
	return percent(*s.ConvergenceSeconds, s.WithinSeconds)
}

func diffClass(line string) string {
	switch {
	case strings.HasPrefix(line, "+ "):
		return "add"
	case strings.HasPrefix(line, "- "):
		return "del"
	case strings.HasPrefix(line, "~ "):
		return "mod"
	}
	return "more"
}

// logClass picks out errors in klog's text and JSON forms.
func logClass(line string) string {
	if len(line) > 1 && strings.ContainsRune("EF", rune(line[0])) && line[1] >= '0' && line[1] <= '9' ||
		strings.Contains(line, `"err":`) || strings.HasPrefix(line, "panic") {
		return "del"
	}
	return ""
}
