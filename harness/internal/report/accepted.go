package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/internal/plain"
)

const acceptHint = "If the change is on purpose, add this to " + result.ConfigName + " (`simctl init` writes that file):"

// accepted has a sentence for each change that the repository accepts of a scenario.
func accepted(s result.Scenario) (sentences []string) {
	for _, a := range s.Accepted {
		sentences = append(sentences, fmt.Sprintf("%s (%s): %s", a.Action(), a.At, strings.Join(strings.Fields(a.Reason), " ")))
	}
	return sentences
}

// toAccept returns the lines of a config that accept the failures of some scenarios, or "" if none can be.
func toAccept(scenarios ...result.Scenario) string {
	var items []string
	for _, s := range scenarios {
		if s.ToAccept == nil {
			continue
		}
		how := "skip: true"
		if s.ToAccept.Waive != "" {
			how = "waive: " + plain.Line(s.ToAccept.Waive)
		}
		if item := fmt.Sprintf("  - scenario: %s\n    %s\n    reason: SAY WHY\n", plain.Line(s.Name), how); !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	if items == nil {
		return ""
	}
	return "accept:\n" + strings.Join(items, "")
}
