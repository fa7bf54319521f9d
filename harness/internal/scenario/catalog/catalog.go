// Package catalog finds, reads and selects scenarios and provider definitions, built in or the user's.
package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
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
	// implied is set if it was written for any provider, and nothing asked for this one.
	implied bool
	// doc is what it was decoded from.
	doc yamlfile.Document
	// shared is set if its file holds other scenarios too.
	shared bool
	// replaces names the built-in scenario in whose place a config runs it.
	replaces string
	// line is the one that it was asked for by, if any.
	line int
}

func (e Entry) same(other Entry) bool {
	return e.At.Line == other.At.Line && e.Provider == other.Provider && e.BuiltIn == other.BuiltIn && (e.At.File == other.At.File || !e.BuiltIn && absolute(e.At.File) == absolute(other.At.File))
}

// distinct keeps the first of the entries that are one scenario.
func distinct(entries []Entry) (kept []Entry) {
	for _, e := range entries {
		if !slices.ContainsFunc(kept, func(k Entry) bool { return (k.Name == e.Name || k.replaces != "") && k.same(e) }) {
			kept = append(kept, e)
		}
	}
	return kept
}

func named(entries []Entry, name string) (Entry, bool) {
	if i := slices.IndexFunc(entries, func(e Entry) bool { return e.Name == name }); i >= 0 {
		return entries[i], true
	}
	return Entry{}, false
}

func namesOf(entries []Entry) (names []string) {
	for _, e := range entries {
		names = append(names, e.Name)
	}
	return names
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
	// whole holds the entries of all shards.
	whole []Entry
	// gate is nil without a config.
	gate *gate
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
	// Config is the file of one, if any. The rest of the query overrides it, and with no Args its gate is selected.
	Config string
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
	if q.Config != "" {
		config, problems := readConfig(q.Config)
		if problems != nil {
			return nil, problems
		}
		l.gate = l.readGate(config)
	}
	for _, path := range slices.Concat(q.KeptProviderFiles, q.ProviderFiles) {
		l.definitionFile(path)
	}
	if l.gate != nil {
		l.gate.builtIn, l.gate.own = slices.DeleteFunc(l.forGate(l.builtIns()), func(e Entry) bool { return !l.runs(e) }), l.forGate(l.gate.own)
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
	if l.gate != nil {
		if checkout := l.checkGate(); providers[l.gate.Provider] == "" {
			l.Overrides[l.gate.Provider] = checkout
		}
	}
	if l.instantiate(); l.gate != nil {
		l.applyGate()
	}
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
	// seen holds the entries as they were before they were narrowed.
	seen []Entry
	// definitions counts the documents that are those, even if they were read before.
	definitions int
}

func (l *loader) gather(q Query) error {
	switch {
	case l.gate != nil && (q.Suite != "" || len(q.Args) == 0):
		return l.gatherGate(q)
	case q.Suite != "":
		return l.gatherSuite(q.Suite)
	}
	var problems []error
	for _, arg := range q.Args {
		problems = append(problems, l.argument(arg))
	}
	return errors.Join(problems...)
}

func (l *loader) gatherSuite(suite string) error {
	if !slices.Contains(Suites, suite) {
		return fmt.Errorf("unknown suite %q; %s", suite, yamlfile.Suggest(suite, Suites))
	}
	l.Entries = slices.DeleteFunc(l.builtIns(), func(e Entry) bool { return suite != "all" && !slices.Contains(e.Labels, suite) })
	return nil
}

func (l *loader) definitionFile(path string) {
	if before := l.definitions; !l.read[absolute(path)] {
		if l.file(path, false); l.definitions == before && l.problems == nil {
			l.problems.Addf(yamlfile.Position{File: path, Line: 1}, "it holds no provider definition; one has kind: %s", cloud.Kind)
		}
	}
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

func isName(arg string) bool { return !strings.ContainsAny(arg, "/.") }

// argument adds a scenario by its name or its place, a file or a folder. A name takes precedence over a path; ./NAME is the path.
func (l *loader) argument(arg string) error {
	var known []Entry
	if isName(arg) {
		if known = l.builtIns(); l.gate != nil {
			known = append(known, l.gate.own...)
		}
	}
	entry, isKnown := named(known, arg)
	for _, generic := range known {
		if provider, ok := strings.CutPrefix(arg, generic.Name+"-"); ok && generic.Provider == scenario.AnyProvider && l.Definitions[provider] != nil {
			entry, isKnown = l.instance(generic, l.Definitions[provider]), true
		}
	}
	switch _, err := os.Stat(arg); {
	case isKnown:
		l.Entries = append(l.Entries, entry)
	case err == nil:
		l.path(arg)
	case slices.Contains(Suites, arg):
		return fmt.Errorf("%q is a suite; use: simctl run suite %s", arg, arg)
	case l.place(arg):
	case known != nil:
		return fmt.Errorf("no built-in scenario or file is named %q; %s", arg, yamlfile.Suggest(arg, namesOf(known)))
	default:
		l.path(arg)
	}
	return nil
}

var withLine = regexp.MustCompile(`^(.+?)(?::(\d+))?:?$`)

// place adds what a failure prints as FILE:LINE, which is the scenario at that line, or all of a built-in FILE. It reports whether there is such a file.
func (l *loader) place(arg string) bool {
	parts := withLine.FindStringSubmatch(arg)
	if parts == nil {
		return false
	}
	file := parts[1]
	line, _ := strconv.Atoi(parts[2])
	entries := slices.DeleteFunc(l.builtIns(), func(e Entry) bool { return e.At.File != file })
	if _, err := os.Stat(file); err == nil && !isFolder(file) {
		others := l.Entries
		l.Entries = nil
		delete(l.read, absolute(file))
		l.file(file, false)
		delete(l.read, absolute(file))
		entries, l.Entries = l.Entries, others
	} else if len(entries) == 0 {
		return false
	}
	for line > 0 && len(entries) > 1 && entries[1].At.Line <= line {
		entries = entries[1:]
	}
	if line > 0 && len(entries) > 0 {
		entries, entries[0].line = entries[:1], line
	}
	l.Entries = append(l.Entries, entries...)
	return true
}

func (l *loader) definition(doc yamlfile.Document) {
	l.definitions++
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
	for _, entry := range l.unselected() {
		l.problems = append(l.problems, l.Format.Validate(entry.Scenario)...)
		for _, path := range entry.Needs.Manifests {
			manifests[absolute(path)] = true
		}
	}
	l.dropUnsupported()
	l.problems = append(l.problems, slices.DeleteFunc(l.unparsed, func(p yamlfile.Problem) bool { return manifests[absolute(p.At.File)] })...)
}
