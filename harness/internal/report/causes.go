package report

import (
	"regexp"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/internal/plain"
)

// incidental is what differs between two reports of one crash: addresses, times, counts and namespaces.
var incidental = regexp.MustCompile(`\bsim-[a-z0-9-]+|\b(0x)?[0-9a-f-]*\d[0-9a-f-]*`)

// causes remembers the first scenario that failed for each.
type causes map[string]string

// earlier returns the title of a scenario that failed for the same cause as this one, or "" if this is the first.
func (c causes) earlier(s result.Scenario) string {
	f := s.Failure
	if f == nil {
		return ""
	}
	cause := f.Cause
	switch {
	case cause != "":
	case f.Crashed:
		cause = incidental.ReplaceAllString(f.Message, "")
	default:
		cause = f.Message
		for _, o := range f.Observed {
			cause += "\n" + o.Subject + o.State + o.Note
		}
	}
	if cause = string(f.Blame) + cause; c[cause] == "" {
		c[cause] = title(s)
		return ""
	}
	return c[cause]
}

// RunScenario begins the command that runs scenarios again. What selects one follows, and then flags.
var RunScenario = []string{"simctl", "run", "scenario"}

// rerunAll returns the commands that run every failed scenario again. That is one, unless some need another program than simctl.
func rerunAll(r *result.Report) (commands []string) {
	var selectors, only []string
	var flags [][]string
	narrowed := false
	for _, s := range failuresFirst(r.Scenarios) {
		n := len(RunScenario)
		switch {
		case !broke(s.Status) || slices.Contains(only, s.Name):
			continue
		case len(s.RerunArgs) <= n || !slices.Equal(s.RerunArgs[:n], RunScenario):
			if command := plain.Line(s.Rerun); command != "" && !slices.Contains(commands, command) {
				commands = append(commands, command)
			}
			continue
		}
		if only = append(only, s.Name); !slices.Contains(selectors, s.RerunArgs[n]) {
			selectors = append(selectors, s.RerunArgs[n])
		}
		for _, flag := range splitFlags(s.RerunArgs[n+1:]) {
			if flag[0] == "--only" {
				narrowed = true
			} else if !slices.ContainsFunc(flags, func(other []string) bool { return slices.Equal(other, flag) }) {
				flags = append(flags, flag)
			}
		}
	}
	if selectors == nil {
		return commands
	}
	// --only narrows the whole selection, so it must name all or none.
	for i := 0; narrowed && i < len(only); i++ {
		selectors = append(selectors, "--only", only[i])
	}
	return append(commands, plain.Command(slices.Concat(RunScenario, selectors, slices.Concat(flags...))...))
}

// splitFlags returns each flag with its value, if it has one.
func splitFlags(words []string) (flags [][]string) {
	for len(words) > 0 {
		n := 1
		if len(words) > 1 && (words[0] == "--only" || words[0] == "--fixed" || !strings.HasPrefix(words[1], "--")) {
			n = 2
		}
		flags, words = append(flags, words[:n]), words[n:]
	}
	return flags
}
