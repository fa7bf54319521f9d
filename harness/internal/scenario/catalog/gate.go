package catalog

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/build/toolbox"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// gate is a config, with the files that it names.
type gate struct {
	*Config
	// builtIn are those of the catalogue that run its provider, own those that it lists, and replacements those that take the place of each built-in one.
	builtIn, own []Entry
	replacements map[string][]Entry
	// definitionFiles are those that it led to.
	definitionFiles []string
}

// readGate reads what a config names. It leaves the loader with more definitions, and no more entries.
func (l *loader) readGate(c *Config) *gate {
	g := &gate{Config: c, replacements: map[string][]Entry{}}
	read := func(at yamlfile.Position, path string, add func(string)) []Entry {
		if _, err := os.Stat(c.path(path)); err != nil || path == "" {
			l.problems.Addf(at, "there is no file or folder %q; a path is relative to this file", path)
			return nil
		}
		add(c.path(path))
		entries := l.Entries
		l.Entries = nil
		return entries
	}
	for _, path := range c.ProviderFiles {
		read(c.At.Field("providerFiles"), path, l.definitionFile)
	}
	clear(l.read)
	// These come first, so that a folder of the repository's scenarios may hold them too.
	for _, a := range c.Accept {
		if before := len(l.problems); a.Replace != "" {
			delete(l.read, absolute(c.path(a.Replace)))
			g.replacements[a.Scenario] = read(a.At.Field("replace"), a.Replace, func(path string) { l.file(path, false) })
			if g.replacements[a.Scenario] == nil && len(l.problems) == before {
				l.problems.Addf(a.At.Field("replace"), "%s holds no scenario; `simctl show %s` prints the one to start from", a.Replace, a.Scenario)
			}
		}
	}
	for _, item := range c.Scenarios {
		entry, builtIn := named(l.builtIns(), item)
		switch _, err := os.Stat(c.path(item)); {
		case builtIn:
			g.own = append(g.own, entry)
		case err != nil && isName(item):
			l.problems.Addf(c.At.Field("scenarios"), "no built-in scenario or file is named %q; %s", item, yamlfile.Suggest(item, namesOf(l.builtIns())))
		default:
			before := l.definitions + len(l.problems) + len(l.unparsed)
			entries := read(c.At.Field("scenarios"), item, l.path)
			if g.own = append(g.own, entries...); entries == nil && l.definitions+len(l.problems)+len(l.unparsed) == before && !l.readBelow(c.path(item)) {
				l.problems.Addf(c.At.Field("scenarios"), "%s holds no scenario or definition; add one, or remove it from the list", item)
			}
		}
	}
	clear(l.read)
	g.definitionFiles = slices.Clone(l.DefinitionFiles)
	return g
}

// readBelow reports whether a path is, or holds, a file that has been read, such as a replacement.
func (l *loader) readBelow(path string) bool {
	for file := range l.read {
		if !isFolder(file) && strings.HasPrefix(file+"/", absolute(path)+"/") {
			return true
		}
	}
	return false
}

// runs reports whether a scenario has a manager of the config's provider.
func (l *loader) runs(e Entry) bool {
	d := l.Definitions[e.Provider]
	return d != nil && slices.Contains(d.Managers(false), l.gate.Provider)
}

// forGate puts a scenario for each of the config's providers in place of one that is written for any.
func (l *loader) forGate(entries []Entry) (all []Entry) {
	for _, entry := range entries {
		if entry.Provider != scenario.AnyProvider {
			all = append(all, entry)
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(l.Definitions)) {
			if slices.Contains(l.Definitions[name].Managers(false), l.gate.Provider) {
				all = append(all, l.instance(entry, l.Definitions[name]))
			}
		}
	}
	return all
}

// checkGate reports each name in the config that names nothing, whatever is selected. It returns the checkout.
func (l *loader) checkGate() toolbox.Override {
	g := l.gate
	checkout, err := toolbox.ParseOverride(g.Provider, absolute(g.path(g.Checkout)), l.Definitions)
	if _, known := toolbox.Modules(l.Definitions)[g.Provider]; !known {
		if len(l.broken) == 0 {
			l.problems.Addf(g.At.Field("provider"), "provider %q: %v", g.Provider, err)
		}
		return checkout
	} else if err != nil {
		l.problems.Addf(g.At.Field("checkout"), "%s is no checkout of %s: %v", g.path(g.Checkout), g.Provider, err)
	}
	for _, d := range l.Definitions {
		if module := toolbox.Modules(l.Definitions)[g.Provider]; !d.BuiltIn && module != "" && d.Source.Module == module && !slices.Contains(d.Managers(false), g.Provider) {
			l.problems.Addf(d.At.Field("name"), "this would run a release of %s, and not the checkout; give it family: %s", module, g.Provider)
		}
	}
	builtIns := g.builtIn
	var rules []string
	for _, rule := range l.Format.Rules() {
		rules = append(rules, rule.Name)
	}
	for _, a := range g.Accept {
		_, builtIn := named(builtIns, a.Scenario)
		switch own, isOwn := named(g.own, a.Scenario); {
		case !builtIn && isOwn && !own.BuiltIn:
			l.problems.Addf(a.At.Field("scenario"), "%s is the repository's own; change %s instead", a.Scenario, own.At.File)
		case !builtIn:
			l.problems.Addf(a.At.Field("scenario"), "no built-in scenario of %s is named %q; %s", g.Provider, a.Scenario, yamlfile.Suggest(a.Scenario, namesOf(builtIns)))
		case a.Waive != "" && !slices.Contains(rules, a.Waive):
			l.problems.Addf(a.At.Field("waive"), "unknown rule %q; %s", a.Waive, yamlfile.Suggest(a.Waive, rules))
		case a.Replace != "" && slices.ContainsFunc(g.replacements[a.Scenario], func(e Entry) bool {
			return l.Definitions[e.Provider] != nil && !l.runs(e)
		}):
			l.problems.Addf(a.At.Field("replace"), "%s holds a scenario that does not run %s", a.Replace, g.Provider)
		case a.Waive == "" && slices.Contains(g.Fixed, a.Scenario):
			l.problems.Addf(a.At, "%s is listed as fixed, and so must pass; remove it there or here", a.Scenario)
		}
	}
	marked := namesOf(slices.DeleteFunc(slices.Concat(builtIns, g.own), func(e Entry) bool { return !e.HasKnownBug() }))
	for _, name := range g.Fixed {
		if !slices.Contains(marked, name) {
			l.problems.Addf(g.At.Field("fixed"), "no scenario of %s that has a known bug is named %q; %s", g.Provider, name, yamlfile.Suggest(cmp.Or(scenarioOf(name), name), marked))
		}
	}
	if g.At.Has("labelFilter") {
		if _, err := l.labelFilter(g.LabelFilter); err != nil {
			l.problems.Addf(g.At.Field("labelFilter"), "labelFilter %v", err)
		}
	}
	return checkout
}

// gatherGate selects the whole gate. The query's suite and label filter take the place of the config's.
func (l *loader) gatherGate(q Query) error {
	g := l.gate
	suite := cmp.Or(q.Suite, g.Suite, defaultSuite)
	if err := l.gatherSuite(suite); err != nil {
		return err
	}
	if slices.ContainsFunc(l.Entries, func(e Entry) bool { return e.Provider == scenario.AnyProvider }) {
		// It decides whether one that the provider cannot run is reported.
		l.query.Suite = suite
	}
	l.Entries = slices.DeleteFunc(l.forGate(l.Entries), func(e Entry) bool { return !l.runs(e) })
	if _, known := toolbox.Modules(l.Definitions)[g.Provider]; known && len(l.Entries) == 0 && (q.Suite != "" || g.At.Has("suite")) {
		at := g.At.Field("suite")
		if q.Suite != "" {
			at = g.At.Field("provider")
		}
		l.problems.Addf(at, "no scenario of the suite %s runs %s; the suite %s is for any provider", suite, g.Provider, Conformance)
	}
	if matches, err := l.labelFilter(g.LabelFilter); err == nil && q.LabelFilter == "" && g.LabelFilter != "" {
		if l.Entries = slices.DeleteFunc(l.Entries, func(e Entry) bool { return !matches(l.Labels(e)) }); len(l.Entries) == 0 && q.Suite == "" {
			l.problems.Addf(g.At.Field("labelFilter"), "labelFilter %q matches no scenario of the suite; `simctl list` shows the labels", g.LabelFilter)
		}
	}
	for _, name := range g.Fixed {
		if entry, builtIn := named(g.builtIn, name); builtIn {
			l.Entries = append(l.Entries, entry)
		}
	}
	l.Entries = append(l.Entries, g.own...)
	if !slices.ContainsFunc(l.Entries, l.runs) && l.problems == nil {
		return errors.New(g.At.Field("provider").String() + ": nothing that is selected runs " + g.Provider + "; list the repository's own under scenarios")
	}
	return nil
}

// applyGate gives the selected scenarios what the config says of them, and adds their replacements.
func (l *loader) applyGate() {
	g := l.gate
	var cured []string
	for _, name := range g.Fixed {
		if id := defects[name]; id != "" {
			cured = append(cured, id)
		}
	}
	for _, entry := range slices.Clone(l.Entries) {
		for _, a := range g.Accept {
			if !entry.BuiltIn || a.Scenario != entry.Name {
				continue
			}
			entry.Accepted = append(entry.Accepted, result.Acceptance{Waive: a.Waive, Replace: a.Replace, Reason: strings.TrimSpace(a.Reason), At: a.At.String()})
			for _, next := range g.replacements[a.Scenario] {
				if next.Provider == scenario.AnyProvider {
					next = l.instance(next, l.Definitions[entry.Provider])
				}
				// A copy of a built-in scenario has its name.
				if _, taken := named(g.builtIn, next.Name); taken {
					next.Name += "-replacement"
				}
				next.replaces, next.Labels = entry.Name, slices.Compact(slices.Sorted(slices.Values(slices.Concat(entry.Labels, next.Labels))))
				l.Entries = append([]Entry{next}, l.Entries...)
			}
		}
	}
	l.Entries = distinct(l.Entries)
	for _, entry := range l.Entries {
		entry.Fixed, entry.Cured = slices.Contains(g.Fixed, entry.Name), cured
	}
}

// unselected returns the config's scenarios that are not among the entries.
func (l *loader) unselected() (entries []Entry) {
	if l.gate == nil {
		return nil
	}
	entries = slices.Clone(l.gate.own)
	for _, replacements := range l.gate.replacements {
		entries = append(entries, slices.DeleteFunc(slices.Clone(replacements), func(e Entry) bool { return e.Provider == scenario.AnyProvider })...)
	}
	return slices.DeleteFunc(entries, func(e Entry) bool { return slices.ContainsFunc(l.Entries, e.same) })
}
