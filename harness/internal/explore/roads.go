package explore

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// layout is a whole spec: some zones, and a cluster.
type layout struct {
	name string
	// sites has a letter for each zone: e or w for its label, or a dash if it does not exist.
	sites string
	// choice is a key of selectors. A cluster that lists its zones lists those that this would select.
	choice string
	// spec is more of the infrastructure cluster's.
	spec scenario.Object
}

// The first layouts are also destinations.
var (
	zonalLayouts = []layout{
		{name: "two-of-three-zones", sites: "eew-", choice: "east"}, {name: "no-zones", sites: "----", choice: "east"}, {name: "no-choice", sites: "eew-"},
		{name: "one-zone", sites: "e---", choice: "east"}, {name: "all-of-four-zones", sites: "eeww", choice: "all"}, {name: "other-labels", sites: "wwe-", choice: "east"},
	}
	siteNames = map[byte]string{'e': "east", 'w': "west"}
)

const zonalDestinations = 3

// editSpace is what can be edited in a provider. It is read from the definition alone.
type editSpace struct {
	*cloud.Definition
	scenario.Provider
	layouts, destinations []layout
	// choice is the path to the infrastructure cluster's selector or list, and variable the one that its template has there.
	choice   []string
	variable string
	fields   []field
}

// field is text in a zone or in the infrastructure cluster, which can be given a bad value.
type field struct {
	kind string
	path []string
}

// address matches the fields that are left alone, so that no manager is sent anywhere.
var address = regexp.MustCompile(`(?i)server|address|host|endpoint|url|port|region|\.zone `)

func editSpaceOf(d *cloud.Definition) *editSpace {
	t := &editSpace{Definition: d, Provider: d.Describe(nil)}
	for _, template := range slices.Concat(d.ZoneObjects()[max(0, len(d.ZoneObjects())-1):], d.Cluster[len(d.Cluster)-1:]) {
		kind, _ := template["kind"].(string)
		texts(template["spec"], []string{"spec"}, func(path []string, text string) {
			if slices.Contains([]string{"${SELECTOR}", "${ZONES}", "${ZONE_REFS}"}, text) {
				t.choice, t.variable = path, text
			} else if !address.MatchString(strings.Join(path, ".") + " " + text) {
				t.fields = append(t.fields, field{kind, path})
			}
		})
	}
	for i, l := range zonalLayouts {
		if t.Provider.ZoneKinds != nil && (t.choice != nil || l.choice != "") {
			if t.layouts = append(t.layouts, l); i < zonalDestinations {
				t.destinations = append(t.destinations, l)
			}
		}
	}
	if t.layouts == nil {
		for _, name := range slices.Sorted(maps.Keys(d.Plugin.Specs)) {
			t.layouts = append(t.layouts, layout{name: name, spec: d.Plugin.Specs[name]})
		}
		if t.layouts == nil {
			t.layouts = []layout{{name: "the-template"}}
		}
		t.destinations = t.layouts
	}
	return t
}

// texts visits the text in a value, but not in its lists, in order of path.
func texts(value any, path []string, visit func([]string, string)) {
	switch v := value.(type) {
	case string:
		visit(path, v)
	case scenario.Object:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			texts(v[key], append(slices.Clip(path), key), visit)
		}
	}
}

// roadEdit is a part of a road: a move to a layout, perhaps while the cluster is paused, or a bad value in a field.
type roadEdit struct {
	layout layout
	paused bool
	field  *field
}

// road is a history that begins with a new layout and edits it into others, such as one zone, then four, then none.
type road struct {
	start layout
	edits []roadEdit
}

func (r road) causes() []string {
	causes := []string{"from " + r.start.name}
	for _, s := range r.edits {
		switch {
		case s.field != nil:
			causes = append(causes, "bad "+s.field.kind+" "+strings.Join(s.field.path, "."))
		case s.paused:
			causes = append(causes, "paused to "+s.layout.name)
		default:
			causes = append(causes, "to "+s.layout.name)
		}
	}
	return causes
}

// shortest lists the roads with one edit.
func (t *editSpace) shortest() (roads []road) {
	for _, to := range t.destinations {
		for _, from := range t.layouts {
			if from.name != to.name {
				roads = append(roads, road{from, []roadEdit{{layout: to}}})
			}
		}
	}
	home := t.destinations[0]
	roads = append(roads, road{t.layouts[len(t.layouts)/2], []roadEdit{{layout: home, paused: true}}})
	for _, f := range t.fields {
		roads = append(roads, road{home, []roadEdit{{layout: home, field: &f}}})
	}
	return roads
}

// random draws a road with several.
func (t *editSpace) random(g *generator) road {
	r := road{start: pick(g, t.layouts)}
	for at, n := r.start, 1+g.IntN(3); len(r.edits) < n; at = r.edits[len(r.edits)-1].layout {
		s := roadEdit{layout: pick(g, t.layouts), paused: g.oneIn(6)}
		if t.fields != nil && !strings.HasPrefix(at.sites, "-") && g.oneIn(3) {
			s = roadEdit{layout: at, field: new(pick(g, t.fields))}
		}
		r.edits = append(r.edits, s)
	}
	r.edits = append(r.edits, roadEdit{layout: pick(g, t.destinations)})
	return r
}

// roads returns each of the shortest roads, and then random ones without end.
func (e *explorer) roads(ctx context.Context) (source, error) {
	t := editSpaceOf(e.Definitions[e.Provider])
	var baselines []*baseline
	for _, to := range t.destinations {
		b := &baseline{model: t.Model, header: scenario.Scenario{APIVersion: scenario.APIVersion, Kind: scenario.Kind, Name: to.name, Provider: e.Provider},
			steps: func(prefix string) []scenario.Step { return roadWriter{t, prefix}.create(to) }}
		if t.Model != nil && t.Model[0].Gate != "" {
			b.header.FeatureGates = map[string]bool{t.Model[0].Gate: true}
		}
		baselines = append(baselines, b)
	}
	err := e.survey(ctx, baselines, scenario.Survey{State: true})
	shortest := shuffled(rand.New(rand.NewPCG(e.Seed, 0)), t.shortest())
	return func(run int, name, prefix string) *script {
		if e.report.Errors != nil {
			return nil
		}
		r := t.random(&generator{Rand: rand.New(rand.NewPCG(e.Seed, uint64(run)))})
		if run <= len(shortest) {
			r = shortest[run-1]
		}
		b := baselines[slices.IndexFunc(baselines, func(b *baseline) bool { return b.header.Name == r.edits[len(r.edits)-1].layout.name })]
		v := &variant{baseline: b, causes: r.causes(), write: func(s *script, end []scenario.Step) { roadWriter{t, s.prefix}.write(s, r, end) }}
		return v.script(name, prefix, b.survey.State, false)
	}, err
}

// roadWriter writes the steps of one scenario. The cluster has the name of its prefix, and the zones begin with it.
type roadWriter struct {
	*editSpace
	prefix string
}

func (t roadWriter) zone(i int) string { return fmt.Sprint(t.prefix, "-zone-", i+1) }

func (t roadWriter) ref(kind string, zone int) scenario.ObjectRef {
	if slices.Contains(t.Provider.ZoneKinds, kind) {
		return scenario.ObjectRef{Kind: kind, Name: t.zone(zone)}
	}
	return scenario.ObjectRef{Kind: kind, Name: t.prefix}
}

func (t roadWriter) patch(kind string, zone int, merge scenario.Object) scenario.Step {
	return scenario.NewStep("patch", &steps.Patch{Object: t.ref(kind, zone), Merge: merge})
}

func (t roadWriter) listed(l layout) []string {
	names := []string{}
	for i, letter := range l.sites {
		if l.choice == "east" && letter == 'e' || l.choice == "all" && letter != '-' {
			names = append(names, t.zone(i))
		}
	}
	return names
}

func (t roadWriter) addZone(l layout, i int) scenario.Step {
	step := &steps.AddZones{Names: []string{t.zone(i)}}
	if t.ZoneObjects() != nil {
		step.Labels = map[string]string{string(site): siteNames[l.sites[i]]}
	}
	return scenario.NewStep("addZones", step)
}

func (t roadWriter) create(l layout) (all []scenario.Step) {
	for i, letter := range l.sites {
		if letter != '-' {
			all = append(all, t.addZone(l, i))
			all[len(all)-1].Immediately = true
		}
	}
	web := &steps.AddCluster{Name: t.prefix}
	if t.Selector {
		web.Selector = selectors[l.choice]
	} else if t.ZoneList {
		web.Zones = new(t.listed(l))
	}
	if l.spec != nil {
		web.Patches = steps.Patches{t.InfrastructureKind(): {"spec": l.spec}}
	}
	provisioned := steps.CEL("self.status.initialization.infrastructureProvisioned")
	return append(all, scenario.NewStep("addCluster", web), scenario.NewStep("expect", &scenario.Expect{
		Object: new(t.ref(capi.ClusterKind, 0)), Claims: yamlfile.Added{{Key: "cel", Value: &provisioned}}, Within: slowly,
	}))
}

// move edits one layout into another. A zone is there for as long as the cluster names it.
func (t roadWriter) move(from, to layout) []scenario.Step {
	var first, last []scenario.Step
	for i := range to.sites {
		switch was, is := from.sites[i], to.sites[i]; {
		case was == is:
		case was == '-':
			first = append(first, t.addZone(to, i))
		case is == '-':
			last = append(last, scenario.NewStep("deleteZones", &steps.DeleteZones{Names: []string{t.zone(i)}}))
		case t.ZoneObjects() != nil:
			first = append(first, t.patch(t.Provider.ZoneKind(), i, scenario.At([]string{"metadata", "labels", string(site)}, siteNames[is])))
		}
	}
	switch {
	case to.spec != nil:
		first = append(first, t.patch(t.InfrastructureKind(), 0, scenario.Object{"spec": to.spec}))
	case t.choice == nil:
	case t.Selector && from.choice != to.choice:
		first = append(first, t.patch(t.InfrastructureKind(), 0, scenario.At(t.choice, selectorPatch(selectors[to.choice]))))
	case t.ZoneList && !slices.Equal(t.listed(from), t.listed(to)):
		var items []any
		for _, name := range t.listed(to) {
			items = append(items, map[string]any{"${ZONES}": name, "${ZONE_REFS}": scenario.Object{"name": name}}[t.variable])
		}
		first = append(first, t.patch(t.InfrastructureKind(), 0, scenario.At(t.choice, items)))
	}
	if t.InCloud(t.Provider.ZoneKind()) {
		// No watch tells of the cloud's zones.
		last = append(last, t.patch(t.InfrastructureKind(), 0, scenario.At([]string{"metadata", "annotations", "look-again"}, to.name)))
	}
	return append(first, last...)
}

func (t roadWriter) write(s *script, r road, end []scenario.Step) {
	pause := func(paused bool) scenario.Step {
		return t.patch(capi.ClusterKind, 0, scenario.At([]string{"spec", "paused"}, paused))
	}
	s.Steps = t.create(r.start)
	at := r.start
	for _, next := range r.edits {
		switch {
		case next.field != nil:
			path := strings.Join(next.field.path, ".")
			s.faults[len(s.Steps)] = "bad " + path
			s.Steps = append(s.Steps, scenario.NewStep("detour", &steps.Detour{Object: t.ref(next.field.kind, 0), Path: path, Value: "missing.invalid", Optional: true}))
		case next.paused:
			s.Steps = slices.Concat(s.Steps, []scenario.Step{pause(true)}, t.move(at, next.layout), []scenario.Step{pause(false)})
		default:
			s.Steps = append(s.Steps, t.move(at, next.layout)...)
		}
		at = next.layout
	}
	s.Steps = append(s.Steps, end...)
}
