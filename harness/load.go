package harness

import (
	"errors"
	"maps"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/scenario/catalog"
)

// Selection chooses scenarios, and the providers to run them against.
type Selection struct {
	// Scenarios are names of built-in scenarios, files and folders.
	Scenarios []string
	// Suite is pr, periodic, conformance or all, and takes the place of Scenarios.
	Suite string
	// Config is the path of a repository's config, such as FindConfig returns. The other fields override it, and without
	// Scenarios its gate is selected.
	Config string
	// LabelFilter is in Ginkgo's syntax.
	LabelFilter string
	// Only, if set, keeps just the scenarios of these names.
	Only []string
	// Fixed names the selected scenarios whose known bugs the provider under test no longer has. If one returns, the scenario fails.
	Fixed []string
	// Shard is I/N, counting from 1.
	Shard string
	// ProviderFiles hold provider definitions. Those among Scenarios are read too.
	ProviderFiles []string
	// Providers maps a component, such as capv, to the checkout or the version to test in place of its pin.
	// It is an error if no selected scenario runs one of these, or uses one of ProviderFiles.
	Providers map[string]string
}

func (s Selection) query() catalog.Query {
	return catalog.Query{
		Args: s.Scenarios, Suite: s.Suite, Config: s.Config, LabelFilter: s.LabelFilter, Only: s.Only, Fixed: s.Fixed,
		Shard: s.Shard, ProviderFiles: s.ProviderFiles, Providers: s.Providers,
	}
}

// Scenario is a valid scenario, ready to run. Changing its fields has no effect on that.
type Scenario struct {
	Name, Description, Provider string
	// Labels include the provider and its family.
	Labels []string
	File   string

	entry catalog.Entry
	set   *catalog.Set
}

// YAML returns the scenario as it is written.
func (s Scenario) YAML() string { return s.entry.Text() }

// Load reads and validates scenarios, without building or starting anything.
// Its error lists every problem with its file and line.
func Load(selection Selection) ([]Scenario, error) {
	set, err := load(selection.query())
	if err != nil {
		return nil, err
	}
	scenarios := make([]Scenario, len(set.Entries))
	for i, e := range set.Entries {
		scenarios[i] = Scenario{Name: e.Name, Description: e.Description, Provider: e.Provider, Labels: set.Labels(e), File: e.At.File, entry: e, set: set}
	}
	return scenarios, nil
}

// Lint is Load for files that may hold only provider definitions, or a config. It returns how many of each it checked.
func Lint(selection Selection) (scenarios, definitions int, err error) {
	if i := slices.IndexFunc(selection.Scenarios, catalog.IsConfig); i >= 0 {
		selection.Config, selection.Scenarios = selection.Scenarios[i], slices.Delete(slices.Clone(selection.Scenarios), i, i+1)
	}
	query := selection.query()
	query.AllowEmpty = true
	set, err := load(query)
	if err != nil {
		return 0, 0, err
	}
	if len(set.Entries)+len(set.DefinitionFiles) == 0 {
		return 0, 0, badInput(errors.New("no scenario or provider definition found"))
	}
	if len(set.Entries) > 0 {
		err = badInput(set.CheckProviders(set.Scenarios()...))
	}
	return len(set.Entries), len(set.DefinitionFiles), err
}

// Providers names the built-in providers.
func Providers() []string {
	set, err := load(catalog.Query{AllowEmpty: true})
	if err != nil {
		return nil
	}
	return slices.Sorted(maps.Keys(set.Definitions))
}
