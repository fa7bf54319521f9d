package catalog

import (
	"maps"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Conformance is the suite that is written once for every provider.
const Conformance = result.ConformanceLabel

// instantiate puts a scenario for each provider in place of one that is written for any.
func (l *loader) instantiate() {
	var entries []Entry
	for _, entry := range l.Entries {
		if entry.Provider != scenario.AnyProvider {
			entries = append(entries, entry)
			continue
		}
		subjects, chosen := l.subjects()
		for _, d := range subjects {
			instance := l.instance(entry, d)
			instance.implied = !chosen && l.query.Suite != Conformance && !slices.Contains(l.query.Only, instance.Name)
			entries = append(entries, instance)
		}
	}
	// A scenario may be asked for in two ways, such as by its name and by that of one of its instances.
	l.Entries = distinct(entries)
}

// subjects returns the providers that the user has defined or replaced or, without any, the built-in ones. A suite of all sorts has them all.
func (l *loader) subjects() (_ []*cloud.Definition, areChosen bool) {
	var all, chosen []*cloud.Definition
	for _, name := range slices.Sorted(maps.Keys(l.Definitions)) {
		d := l.Definitions[name]
		all = append(all, d)
		if _, replaced := l.Overrides[d.Family]; replaced || !d.BuiltIn {
			chosen = append(chosen, d)
		}
	}
	if chosen == nil || l.query.Suite != "" && l.query.Suite != Conformance {
		return all, false
	}
	return chosen, true
}

// instance decodes a scenario again, since validation completes its steps for one provider.
func (l *loader) instance(entry Entry, d *cloud.Definition) Entry {
	s := &scenario.Scenario{}
	_ = yamlfile.Decode(entry.doc, s, l.Format.Keys()...) // Its problems have been reported.
	s.Name, s.Provider, s.Generic, s.BuiltIn = s.Name+"-"+d.Name, d.Name, true, entry.BuiltIn
	// Without its gate, a provider reads other zones than those that addZones makes.
	gates, _ := d.Model.Gates()
	for _, gate := range gates {
		with := map[string]bool{gate: true}
		maps.Copy(with, s.FeatureGates)
		s.FeatureGates = with
	}
	entry.Scenario, entry.shared = s, true
	return entry
}

// dropUnsupported takes out what a provider cannot run, unless that was asked for. It is then reported as skipped.
func (l *loader) dropUnsupported() {
	l.Entries = slices.DeleteFunc(l.Entries, func(e Entry) bool { return e.implied && e.Needs.Unsupported != "" })
}
