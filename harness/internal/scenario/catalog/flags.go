package catalog

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// checkSelection reports the flags that can have no effect on the selected scenarios, and marks those that are fixed or acceptable.
func (s *Set) checkSelection(q Query) error {
	var marked []string
	for _, entry := range s.Entries {
		entry.Fixed = entry.Fixed || slices.Contains(q.Fixed, entry.Name)
		for name, override := range s.Overrides {
			entry.Acceptable = entry.Acceptable || entry.BuiltIn && !entry.Fixed && override.Checkout != "" && s.usesComponent([]*scenario.Scenario{entry.Scenario}, name)
		}
		if entry.HasKnownBug() {
			marked = append(marked, entry.Name)
		}
	}
	problems := []error{s.checkOnly(q)}
	for _, name := range q.Fixed {
		if !slices.Contains(marked, name) {
			problems = append(problems, fmt.Errorf("--fixed %s has no effect: no selected scenario of that name has a knownBug; %s", name, yamlfile.Suggest(name, marked)))
		}
	}
	if !q.AllowEmpty {
		problems = append(problems, s.CheckProviders(s.Scenarios()...))
	}
	return errors.Join(problems...)
}

func (s *Set) checkOnly(q Query) error {
	names := namesOf(s.Entries)
	if i := slices.IndexFunc(q.Only, func(name string) bool { return !slices.Contains(names, name) }); i >= 0 {
		return fmt.Errorf("--only: the selection has no scenario %q; %s", q.Only[i], yamlfile.Suggest(q.Only[i], names))
	}
	return nil
}

// CheckProviders reports each --provider and --provider-file that none of some scenarios uses. Load calls it, unless the query has AllowEmpty.
func (s *Set) CheckProviders(scenarios ...*scenario.Scenario) error {
	var problems []error
	runnable := slices.DeleteFunc(slices.Clone(scenarios), func(sc *scenario.Scenario) bool {
		d := s.Definitions[sc.Provider]
		return d == nil || d.Plugin.Unsupported != ""
	})
	for _, name := range slices.Sorted(maps.Keys(s.query.Providers)) {
		switch flag := "--provider " + name + "=" + s.query.Providers[name]; {
		case !s.usesComponent(scenarios, name):
			problems = append(problems, fmt.Errorf("%s has no effect: nothing that is selected runs that %s; select something that does, or remove the flag", flag, name))
		case !s.usesComponent(runnable, name):
			problems = append(problems, fmt.Errorf("%s has no effect: its scenarios cannot run on this platform", flag))
		}
	}
	for _, file := range s.query.ProviderFiles {
		if !s.usesFile(scenarios, file) {
			problems = append(problems, fmt.Errorf("--provider-file %s has no effect: nothing that is selected uses a provider that it defines", file))
		}
	}
	return errors.Join(problems...)
}

func (s *Set) usesComponent(scenarios []*scenario.Scenario, name string) bool {
	return slices.ContainsFunc(scenarios, func(sc *scenario.Scenario) bool {
		d := s.Definitions[sc.Provider]
		return d != nil && slices.Contains(d.Managers(false), name) && sc.Tests(name)
	})
}

func (s *Set) usesFile(scenarios []*scenario.Scenario, file string) bool {
	return slices.ContainsFunc(scenarios, func(sc *scenario.Scenario) bool {
		d := s.Definitions[sc.Provider]
		return d != nil && absolute(d.At.File) == absolute(file)
	})
}
