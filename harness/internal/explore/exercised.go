package explore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
)

// Exercised says what the sequences put to the test. Each count is of sequences, and 0 marks what was tried in vain.
type Exercised struct {
	// Faults counts those in which a fault took effect, and Rules those that a standing rule judged.
	Faults map[string]int `json:"faults"`
	Rules  map[string]int `json:"rules"`
	// Reasons counts those in which a check that passed rested on a branch of the model.
	Reasons map[string]int `json:"reasons"`
}

func newExercised() Exercised {
	return Exercised{Faults: map[string]int{}, Rules: map[string]int{}, Reasons: map[string]int{}}
}

// count adds a run, and reports whether any of its faults took effect.
func (x Exercised) count(s *script, r result.Scenario) (disturbed bool) {
	effective := map[string]bool{}
	for i, name := range s.faults {
		// A verb that has no count takes effect by being performed.
		effect := i < len(r.Steps) && (r.Steps[i].Effects > 0 || r.Steps[i].Status.OK() && !steps.VerbOf(&s.Steps[i]).Traits().CountsEffects)
		effective[name], disturbed = effective[name] || effect, disturbed || effect
	}
	for name, effect := range effective {
		x.Faults[name] += oneIf(effect)
	}
	for _, rule := range r.Rules {
		x.Rules[rule.Name] += oneIf(rule.Status != result.Skipped)
	}
	for _, reason := range r.Reasons {
		x.Reasons[reason]++
	}
	return disturbed
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (x Exercised) describe(b *strings.Builder) {
	line := func(title string, counts map[string]int) {
		var parts []string
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			parts = append(parts, fmt.Sprint(name, " ", counts[name]))
		}
		fmt.Fprintf(b, "%s: %s\n", title, cmp.Or(strings.Join(parts, ", "), "none"))
	}
	line("Faults that took effect", x.Faults)
	line("Rules judged", x.Rules)
	line("Branches of the model reached", x.Reasons)
}
