package catalog

import (
	"maps"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// Arguments returns what runs a scenario alone on a command line, with the definitions and overrides that it uses. No path in it is absolute.
func (s *Set) Arguments(e Entry) []string {
	arguments := []string{Relative(e.At.File)}
	switch {
	case e.BuiltIn:
		arguments = []string{e.Name}
	case e.replaces != "":
		arguments = []string{e.replaces, "--only", e.Name}
	case e.shared:
		arguments = append(arguments, "--only", e.Name)
	}
	if slices.Contains(s.query.Fixed, e.Name) {
		arguments = append(arguments, "--fixed", e.Name)
	}
	return append(arguments, s.Flags(e.Scenario)...)
}

// Flags returns the command-line flags that give the config, the definitions and the overrides which some scenarios use.
func (s *Set) Flags(scenarios ...*scenario.Scenario) (flags []string) {
	switch found := FindConfig(); {
	case s.gate == nil && found != "":
		flags = []string{"--no-config"}
	case s.gate != nil && (found == "" || absolute(found) != absolute(s.query.Config)):
		flags = []string{"--config", Relative(s.query.Config)}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Overrides)) {
		source := s.Overrides[name].Version
		if source == "" {
			source = Relative(s.Overrides[name].Checkout)
		}
		if s.query.Providers[name]+s.query.KeptProviders[name] != "" && s.usesComponent(scenarios, name) {
			flags = append(flags, "--provider", name+"="+source)
		}
	}
	for _, file := range slices.Compact(slices.Clone(s.DefinitionFiles)) {
		if s.usesFile(scenarios, file) && (s.gate == nil || !slices.Contains(s.gate.definitionFiles, file)) {
			flags = append(flags, "--provider-file", Relative(file))
		}
	}
	return flags
}
