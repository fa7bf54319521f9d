package explain

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/model"
	"github.com/capi-sim/simctl/harness/internal/report/redact"
	"github.com/capi-sim/simctl/internal/plain"
)

// WriteJSON writes the report for programs.
func (r *Report) WriteJSON(w io.Writer) error {
	// Cluster by cluster, since encoding a fleet at once would take several times its size.
	rest := *r
	rest.Clusters = []model.Cluster{}
	head, tail, _ := strings.Cut(encode(rest, ""), "[]")
	out := bufio.NewWriter(w)
	_, _ = out.WriteString(head + "[")
	for i, c := range r.Clusters {
		after := ","
		if i == len(r.Clusters)-1 {
			after = "\n  "
		}
		_, _ = out.WriteString("\n    " + strings.TrimSuffix(encode(c, "    "), "\n") + after)
	}
	_, _ = out.WriteString("]" + tail)
	return out.Flush()
}

func encode[T Report | model.Cluster](value T, prefix string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent(prefix, "  ")
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // They hold only text, numbers and booleans.
	return redact.Text(text.String(), nil)
}

// WriteText writes the report for people.
func (r *Report) WriteText(w io.Writer) error {
	p := printer{bufio.NewWriter(w)}
	for i, c := range r.Clusters {
		if i > 0 {
			p.line("")
		}
		p.cluster(c)
	}
	if len(r.Clusters) > 0 && len(r.Notes) > 0 {
		p.line("")
	}
	for _, note := range r.Notes {
		p.line("note: %s.", note)
	}
	return p.Flush()
}

// printer keeps its first error for Flush.
type printer struct{ *bufio.Writer }

// line keeps names and messages from the input from driving the terminal, and leaves out credentials.
func (p printer) line(format string, args ...any) {
	_, _ = p.WriteString(plain.Line(redact.Text(fmt.Sprintf(format, args...), nil)) + "\n")
}

func (p printer) cluster(c model.Cluster) {
	title := c.Namespace + "/" + c.Name
	if about := strings.Trim(c.Infrastructure+", "+c.Provider, ", "); about != "" {
		title += "  (" + about + ")"
	}
	p.line("%s", title)
	switch {
	case c.Undetermined:
		p.line("  failure domains: cannot tell")
	case c.Instead != "":
		p.line("  failure domains: none; %s", c.Instead)
	case len(c.FailureDomains) == 0:
		p.line("  failure domains: none")
	default:
		p.line("  failure domains: %s", strings.Join(c.FailureDomains, ", "))
	}
	p.zones(c)
	if len(c.Findings)+len(c.Differences)+len(c.Unsettled) > 0 {
		p.line("")
	}
	for _, f := range c.Findings {
		p.line("  %-9s  %s.", "finding", f.Message)
		p.detail(f.Fix, f.Defect)
	}
	for _, d := range c.Differences {
		p.line("  %-9s  %s: %s.", "differs", d.Object, d.Message)
		p.detail("", d.Defect)
	}
	for _, question := range c.Unsettled {
		p.line("  %-9s  %s.", "unsettled", question)
	}
}

// fewZones is how many zones of other clusters may still be what an operator is looking for.
const fewZones = 5

func (p printer) zones(c model.Cluster) {
	shown := slices.DeleteFunc(slices.Clone(c.Zones), func(z model.Zone) bool { return z.Far })
	if len(c.FailureDomains) == 0 && len(c.Zones)-len(shown)+c.OmittedZones <= fewZones {
		shown = c.Zones
	}
	counted := c.OmittedZones + len(c.Zones) - len(shown)
	if len(shown)+counted+len(c.Subnets) > 0 {
		p.line("")
	}
	for _, z := range shown {
		verdict := "left out"
		if z.Included {
			verdict = "included"
		}
		p.line("  %-9s  %s: %s.", verdict, z.Name, strings.TrimSuffix(z.Message, "."))
		p.detail(z.Fix, nil)
	}
	if counted > 0 {
		p.line("  %-9s  %d more of other servers, namespaces or labels; ask about one with --zone.", "left out", counted)
	}
	for _, s := range c.Subnets {
		where := ""
		if s.Zone != "" {
			where = " in " + s.Zone
		}
		p.line("  %-9s  %s%s: %s.", "subnet", s.Name, where, s.Message)
	}
}

func (p printer) detail(fix string, defect *model.Defect) {
	if fix != "" {
		p.line("%13sfix: %s", "", fix)
	}
	if defect != nil {
		p.line("%13sknown defect %s: %s.", "", defect.ID, defect.Summary)
	}
}
