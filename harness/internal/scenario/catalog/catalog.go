// Package catalog finds, reads and selects scenarios and provider definitions, built in or the user's.
package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/fixtures"
	"github.com/capi-sim/simctl/harness/internal/build/toolbox"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/scenarios"
)

// Entry is a valid scenario, and where it came from.
type Entry struct {
	*scenario.Scenario
	text []byte
	// doc is what it was decoded from.
	doc yamlfile.Document
	// shared is set if its file holds other scenarios too.
	shared bool
}

// Set is what a selection gives.
type Set struct {
	Clouds []*cloud.Plugin
	// Format has every word, and every provider of Definitions.
	Format  scenario.Format
	Entries []Entry
	// Definitions holds the built-in providers and the user's, by name.
	Definitions map[string]*cloud.Definition
	// DefinitionFiles are the user's files that hold definitions.
	DefinitionFiles []string
	Overrides       toolbox.Overrides
	Shard           *result.Shard

	query Query
}

// Query says what to load.
type Query struct {
	// Core holds the words that need no cloud.
	Core scenario.Vocabulary
	// Clouds are those that a definition can name.
	Clouds []*cloud.Plugin
	// Args are names of built-in scenarios, files and folders. With Suite, the catalogue is taken instead.
	Args  []string
	Suite string
	// ProviderFiles hold more definitions.
	ProviderFiles []string
	// Providers maps a component to the folder or version that replaces its pin.
	Providers map[string]string
	// KeptProviders and KeptProviderFiles are those that an earlier command gave. Unlike the others, they need not be used.
	KeptProviders     map[string]string
	KeptProviderFiles []string
	LabelFilter       string
	// Only, if set, keeps just the scenarios of these names.
	Only []string
	// Fixed names the scenarios whose known bugs must not show.
	Fixed []string
	// Shard is I/N, or empty.
	Shard string
	// AllowEmpty accepts a selection with no scenario, as when only definitions are wanted.
	AllowEmpty bool
}

// Load reads and validates a selection. Its error lists every problem, and is blamed on the input.
func Load(q Query) (*Set, error) {
	set, err := load(q)
	return set, result.Blamed(result.BlameInput, err)
}

func load(q Query) (*Set, error) {
	l := &loader{Set: Set{query: q, Clouds: q.Clouds, Format: cloud.Format(q.Core, q.Clouds), Definitions: map[string]*cloud.Definition{}}, read: map[string]bool{}, broken: map[string]bool{}}
	l.builtIn(fixtures.FS, "providers/*.yaml", "fixtures")
	l.DefinitionFiles = nil
	for _, d := range l.Definitions {
		d.BuiltIn = true
	}
	for _, path := range slices.Concat(q.KeptProviderFiles, q.ProviderFiles) {
		before := len(l.DefinitionFiles)
		if l.file(path, false); len(l.DefinitionFiles) == before && l.problems == nil {
			l.problems.Addf(yamlfile.Position{File: path, Line: 1}, "it holds no provider definition; one has kind: %s", cloud.Kind)
		}
	}
	// A scenario beside a definition is not asked for just by that.
	l.Entries = nil
	clear(l.read)
	usage := l.gather(q)

	providers := map[string]string{}
	maps.Copy(providers, q.KeptProviders)
	maps.Copy(providers, q.Providers)
	var err error
	l.Overrides, err = toolbox.ParseOverrides(providers, l.Definitions)
	l.instantiate()
	l.validate()
	if err = errors.Join(usage, err, l.problems.Err()); err != nil {
		return nil, err
	}
	if err := l.narrow(q); err != nil {
		return nil, err
	}
	return &l.Set, nil
}

type loader struct {
	Set
	problems yamlfile.Problems
	// unparsed holds the problems of files found in folders, which may turn out to be manifests.
	unparsed yamlfile.Problems
	// read holds the files already read, and broken the providers whose definitions have problems.
	read, broken map[string]bool
	catalogue    []Entry
}

func (l *loader) gather(q Query) error {
	if q.Suite != "" {
		if !slices.Contains(Suites, q.Suite) {
			return fmt.Errorf("unknown suite %q; %s", q.Suite, yamlfile.Suggest(q.Suite, Suites))
		}
		l.Entries = slices.DeleteFunc(l.builtIns(), func(e Entry) bool { return q.Suite != "all" && !slices.Contains(e.Labels, q.Suite) })
		return nil
	}
	var problems []error
	for _, arg := range q.Args {
		problems = append(problems, l.argument(arg))
	}
	return errors.Join(problems...)
}

// Suites names the suites.
var Suites = []string{"pr", "periodic", Conformance, "all"}

func (l *loader) builtIns() []Entry {
	if l.catalogue == nil {
		others := l.Entries
		l.Entries = nil
		l.builtIn(scenarios.FS, "*/*.yaml", "scenarios")
		l.catalogue, l.Entries = l.Entries, others
	}
	return slices.Clone(l.catalogue)
}

func (l *loader) builtIn(files fs.FS, pattern, root string) {
	paths, _ := fs.Glob(files, pattern)
	for _, path := range paths {
		text, _ := fs.ReadFile(files, path)
		l.parse(root+"/"+path, text, true, false)
	}
}

// argument adds a built-in scenario, a file or a folder. A name takes precedence over a path; ./NAME is the path.
func (l *loader) argument(arg string) error {
	var names []string
	if !strings.ContainsAny(arg, "/.") {
		for _, entry := range l.builtIns() {
			if provider, ok := strings.CutPrefix(arg, entry.Name+"-"); ok && entry.Provider == scenario.AnyProvider && l.Definitions[provider] != nil {
				entry = l.instance(entry, l.Definitions[provider])
			}
			if names = append(names, entry.Name); entry.Name != arg {
				continue
			}
			if !l.read[arg] {
				l.read[arg], l.Entries = true, append(l.Entries, entry)
			}
			return nil
		}
	}
	info, _ := os.Stat(arg)
	switch {
	case info == nil && slices.Contains(Suites, arg):
		return fmt.Errorf("%q is a suite; use: simctl run suite %s", arg, arg)
	case info == nil && names != nil:
		return fmt.Errorf("no built-in scenario or file is named %q; %s", arg, yamlfile.Suggest(arg, names))
	case info == nil || !info.IsDir():
		l.file(arg, false)
		return nil
	}
	l.folder(arg)
	return nil
}

func (l *loader) definition(doc yamlfile.Document) {
	d, problems := cloud.Parse(doc, l.Clouds)
	other := l.Definitions[d.Name]
	switch {
	case problems != nil:
		l.problems, l.broken[d.Name] = append(l.problems, problems...), true
	case other != nil && absolute(other.At.File) == absolute(d.At.File) && other.At.Line == d.At.Line:
	case other != nil:
		l.problems.Addf(d.At.Field("name"), "provider %q is already defined at %s; use another name", d.Name, other.At)
	default:
		l.Definitions[d.Name], l.DefinitionFiles = d, append(l.DefinitionFiles, doc.File)
	}
}

// providers describes the set's providers for validation.
func (s *Set) providers() map[string]scenario.Provider {
	providers := map[string]scenario.Provider{}
	_, otherCore := s.Overrides[scenario.CoreManager]
	for name, d := range s.Definitions {
		p := d.Describe(toolbox.CoreGates)
		_, other := s.Overrides[d.Family]
		p.AnyGate = p.AnyGate || other || otherCore
		providers[name] = p
	}
	return providers
}

func (l *loader) validate() {
	l.Format.Providers = l.providers()
	for name := range maps.Keys(l.broken) {
		l.Format.Providers[name] = scenario.Provider{}
	}
	first := map[string]yamlfile.Position{}
	manifests := map[string]bool{}
	for _, entry := range l.Entries {
		l.problems = append(l.problems, l.Format.Validate(entry.Scenario)...)
		if at, taken := first[entry.Name]; taken && entry.Name != "" {
			l.problems.Addf(entry.At.Field("name"), "scenario %q is already defined at %s; use another name", entry.Name, at)
		} else {
			first[entry.Name] = entry.At.Field("name")
		}
		for _, path := range entry.Needs.Manifests {
			manifests[absolute(path)] = true
		}
	}
	l.dropUnsupported()
	l.problems = append(l.problems, slices.DeleteFunc(l.unparsed, func(p yamlfile.Problem) bool { return manifests[absolute(p.At.File)] })...)
}
