package harness

import (
	"cmp"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/capi/kubeadm"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/run"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/scenario/catalog"
	"github.com/capi-sim/simctl/harness/internal/schema"
)

var pins = flag.Bool("pins", false, "also run the tests that read the pinned modules, and fetch them if need be")

// placement matches the names of the fields that bear on zones or placement. All those of a zone's own kinds do.
var placement = regexp.MustCompile(`(?i)zone|failureDomain|region|placement|metro|subnets?$|datacenter|computeCluster|datastore|resourcePool|folder|` +
	`storagePolicy|storageClass|affinity|prismElement|serverGroup|^classRef$`)

// trial is one way to try a field, such as {"VSphereCluster.failureDomainSelector", "removed"}. A template's fields count as those of what it makes.
type trial struct{ field, way string }

// TestPlacementFields holds the pr suite to trying each such field of the pins' CRDs in each way that its schema allows.
// scenarios/fields has the excuses, each a line "PATTERN WAY...: REASON". PATTERN may have *, and no WAY means all.
func TestPlacementFields(t *testing.T) {
	if !*pins {
		t.Skip("it needs -pins, which make test-e2e gives")
	}
	set, err := load(catalog.Query{Suite: "pr"})
	if err != nil {
		t.Fatal(err)
	}
	runner, err := run.New(run.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer runner.Close()
	tools := runner.Toolbox(nil, func(string) {})
	for _, name := range append(slices.Sorted(maps.Keys(set.Definitions)), scenario.CoreManager) {
		t.Run(name, func(t *testing.T) {
			d, manager, zoneKinds := set.Definitions[name], name, []string(nil)
			if d != nil {
				manager, zoneKinds = d.Family, d.ZoneKinds()
			}
			m, err := tools.Rendered(t.Context(), d, manager, "")
			if err != nil {
				t.Fatal(err)
			}
			due := trialsOf(t, m.Config.Objects, zoneKinds)
			if len(due) == 0 {
				t.Fatal("no field was found")
			}
			for _, s := range set.Scenarios() {
				if d == nil || s.Provider == name {
					strike(s, set.Definitions[s.Provider], due)
				}
			}
			excuse(t, "../scenarios/fields/"+name+".txt", due)
			ways := map[string][]string{}
			for one := range due {
				ways[one.field] = append(ways[one.field], one.way)
			}
			for _, field := range slices.Sorted(maps.Keys(ways)) {
				t.Errorf("neither tried nor excused: %s %s", field, strings.Join(slices.Sorted(slices.Values(ways[field])), " "))
			}
		})
	}
}

func excuse(t *testing.T, file string, due map[trial]bool) {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Error(err)
	}
	for i, line := range strings.Split(string(text), "\n") {
		if line == "" || line[0] == '#' {
			continue
		}
		what, reason, _ := strings.Cut(line, ": ")
		words, before := strings.Fields(what), len(due)
		pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(words[0]), `\*`, ".*") + "$")
		maps.DeleteFunc(due, func(one trial, _ bool) bool {
			return pattern.MatchString(one.field) && (len(words) == 1 || slices.Contains(words[1:], one.way))
		})
		if strings.TrimSpace(reason) == "" || len(due) == before {
			t.Errorf("%s:%d: it has no reason, or excuses nothing", file, i+1)
		}
	}
}

// specOf returns the kind that an object or a template stands for, and the path to its spec.
func specOf(kind string) (string, []string) {
	if made, ok := strings.CutSuffix(kind, "Template"); ok {
		return made, []string{"spec", "template", "spec"}
	}
	return kind, []string{"spec"}
}

func trialsOf(t *testing.T, objects []build.Object, zoneKinds []string) map[trial]bool {
	due := map[trial]bool{}
	var visit func(path string, s *spec.Schema, all bool)
	visit = func(path string, s *spec.Schema, all bool) {
		for name, field := range s.Properties {
			at, item, ways := path+"."+name, &field, []string{"set", "changed"}
			if field.Items != nil {
				item, ways = field.Items.Schema, append(ways, "one", "several")
			}
			if !slices.Contains(s.Required, name) {
				ways = append(ways, "unset", "removed")
			}
			if identifies(item.Properties, byName) && identifies(item.Properties, byID) {
				ways = append(ways, "byName", "byID")
			}
			if all || placement.MatchString(name) {
				for _, way := range ways {
					due[trial{at, way}] = true
				}
			}
			// The parts of a reference are its two ways.
			visit(at, item, all && !slices.Contains(ways, "byID"))
		}
	}
	for _, object := range objects {
		var crd struct {
			Spec struct {
				Names    struct{ Kind string }
				Versions []struct {
					Name    string
					Storage bool
				}
			}
		}
		if object.Kind != build.CRDKind {
			continue
		}
		versions, err := schema.OfCRD(object.JSON)
		if err = cmp.Or(err, json.Unmarshal(object.JSON, &crd)); err != nil {
			t.Fatal(err)
		}
		for _, version := range crd.Spec.Versions {
			kind, path := specOf(crd.Spec.Names.Kind)
			if s, _ := schema.Field(versions[version.Name], path...); s != nil && version.Storage {
				visit(kind, s, slices.Contains(zoneKinds, kind))
			}
		}
	}
	return due
}

var byName, byID = []string{"name", "filter"}, []string{"id", "uuid"}

func identifies[T any](fields map[string]T, keys []string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { _, has := fields[key]; return has })
}

// strike takes out of those that are due each trial that a scenario's steps make.
func strike(s *scenario.Scenario, d *cloud.Definition, due map[trial]bool) {
	report := func(one trial) { delete(due, one) }
	// written holds the fields that have had a value, and named the objects that have been applied.
	written, named := map[string]bool{}, map[history.Key]bool{}
	write := func(kind string, object history.Object, update, whole bool) {
		kind, path := specOf(kind)
		var visit func(at string, value any, whole bool)
		visit = func(at string, value any, whole bool) {
			switch value := value.(type) {
			case []any:
				if len(value) > 0 {
					report(trial{at, map[bool]string{true: "one", false: "several"}[len(value) == 1]})
				}
				for _, item := range value {
					visit(at, item, true)
				}
			case map[string]any:
				for way, keys := range map[string][]string{"byName": byName, "byID": byID} {
					if identifies(value, keys) {
						report(trial{at, way})
					}
				}
				for one := range due {
					name, below := strings.CutPrefix(one.field, at+".")
					if name, _, _ = strings.Cut(name, "."); below && whole && value[name] == nil && (!update || written[one.field]) {
						report(trial{one.field, map[bool]string{true: "removed", false: "unset"}[update]})
					}
				}
				for name, field := range value {
					if field == nil && update {
						report(trial{at + "." + name, "removed"})
						visit(at+"."+name, map[string]any{}, true)
					} else if field != nil {
						written[at+"."+name] = true
						report(trial{at + "." + name, map[bool]string{true: "changed", false: "set"}[update]})
						visit(at+"."+name, field, whole)
					}
				}
			}
		}
		visit(kind, map[string]any(object.Map(path...)), whole)
	}
	for i := range s.Steps {
		traits := steps.VerbOf(&s.Steps[i]).Traits()
		for _, object := range slices.Concat(templatesOf(&s.Steps[i], traits, d), traits.Objects) {
			key := history.Object(object).Key()
			write(key.Kind, overlay(object, traits.Patches[key.Kind]), named[key] && traits.Objects != nil, true)
			named[key] = true
		}
		for _, use := range traits.Uses {
			if use.Merge != nil {
				write(use.Ref.Kind, use.Merge, true, false)
			}
		}
	}
}

// templatesOf returns what a step makes from a definition. A variable of the cloud counts as a value.
func templatesOf(step *scenario.Step, traits steps.Traits, d *cloud.Definition) (objects []scenario.Object) {
	several := []any{"a", "b"}
	variables := cloud.Variables{"SELECTOR": nil, "ZONES": nil, "ZONE_REFS": several}
	if a, ok := step.Action().(*steps.AddCluster); ok {
		if a.Selector != nil {
			variables["SELECTOR"] = scenario.Object{}
		}
		if a.Zones != nil {
			list := any(nil)
			if len(*a.Zones) > 0 {
				list = several[:min(2, len(*a.Zones))]
			}
			variables["ZONES"], variables["ZONE_REFS"] = list, list
		}
		machines := kubeadm.Machines{Cluster: a.Name}
		for _, pool := range a.Workers {
			machines.Workers = append(machines.Workers, kubeadm.Pool{Name: pool.Name, FailureDomain: pool.FailureDomain})
		}
		if a.Class != nil {
			objects = append(objects, scenario.Object{"kind": "Cluster", "spec": scenario.Object{"topology": kubeadm.Topology(machines, a.Class.Name, a.Class.Namespace, nil)}})
		} else if a.ControlPlane != nil {
			objects = kubeadm.Objects(machines, d.MachineTemplate, nil)
		}
	}
	if traits.Templates != nil {
		for _, template := range traits.Templates(d) {
			objects = append(objects, variables.Object(template))
		}
	}
	return objects
}

// overlay applies a merge patch.
func overlay(object, patch map[string]any) map[string]any {
	out := map[string]any{}
	maps.Copy(out, object)
	for name, value := range patch {
		if child, ok := value.(map[string]any); ok {
			value = overlay(history.Object(out).Map(name), child)
		}
		out[name] = value
	}
	return out
}
