package catalog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2/types"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Labels returns what a label filter sees of a scenario: its labels, its provider and that provider's family.
func (s *Set) Labels(entry Entry) []string {
	labels := slices.Clone(entry.Labels)
	if d := s.Definitions[entry.Provider]; d != nil {
		for _, label := range []string{d.Name, d.Family} {
			if !slices.Contains(labels, label) {
				labels = append(labels, label)
			}
		}
	}
	return labels
}

// filterTerm is an operand in Ginkgo's syntax: a /pattern/, a label, or a test of a key such as `size: containsAny {a, b}`.
var filterTerm = regexp.MustCompile(`/[^/]*/|[^&|!,()/{]+(\{[^}]*\})?`)

// labelFilter parses a filter. Each of its terms must match the label of some scenario, selected or not, since one that
// matches none would silently exclude nothing. The error reads on from the name of the flag or the key.
func (l *loader) labelFilter(filter string) (types.LabelFilter, error) {
	matches, err := types.ParseLabelFilter(filter)
	if err != nil {
		return nil, fmt.Errorf("%q is not valid; join labels with &&, ||, ! and parentheses", filter)
	}
	entries := slices.Concat(l.builtIns(), l.seen, l.Entries, l.unselected())
	if l.gate != nil {
		entries = append(entries, l.gate.builtIn...)
	}
	var labels []string
	for _, entry := range entries {
		labels = append(labels, l.Labels(entry)...)
	}
	for _, term := range filterTerm.FindAllString(filter, -1) {
		term = strings.TrimSpace(term)
		alone, err := types.ParseLabelFilter(term)
		if term == "" || err != nil || slices.ContainsFunc(entries, func(e Entry) bool { return alone(l.Labels(e)) }) {
			continue
		}
		hint := yamlfile.Suggest(term, labels)
		if _, isScenario := named(entries, term); isScenario {
			hint = "that is a scenario's name, and `simctl list` shows its labels"
		}
		return nil, fmt.Errorf("%q: no scenario has the label %q; %s", filter, term, hint)
	}
	return matches, nil
}
