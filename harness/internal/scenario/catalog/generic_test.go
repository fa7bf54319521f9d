package catalog

import (
	"slices"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/run/steps"
)

func TestAScenarioForAnyProviderRunsOnThoseThatAreMeant(t *testing.T) {
	const example = "../../../../examples/provider/provider.yaml"
	for name, c := range map[string]struct {
		query Query
		want  string
	}{
		"the suite":           {Query{Suite: Conformance}, "capibm capo capv-govmomi capv-supervisor capx"},
		"by name":             {Query{Args: []string{"conformance-zones"}}, "capo capv-govmomi capv-supervisor capx"},
		"one, by its name":    {Query{Args: []string{"conformance-zones-capv-govmomi"}}, "capv-govmomi"},
		"one that cannot run": {Query{Args: []string{"conformance-zones-capibm"}}, "capibm"},
		"both":                {Query{Args: []string{"conformance-zones-capo", "conformance-zones"}}, "capo capv-govmomi capv-supervisor capx"},
		"a replaced provider": {Query{Suite: Conformance, Providers: map[string]string{"capv": "v1.14.0"}}, "capv-govmomi capv-supervisor"},
		"a definition":        {Query{Suite: Conformance, ProviderFiles: []string{example}}, "example"},
		"all that can run":    {Query{Suite: "all", ProviderFiles: []string{example}}, "capo capv-govmomi capv-supervisor capx example"},
	} {
		c.query.Core, c.query.Clouds = steps.Vocabulary, clouds
		set, err := Load(c.query)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var got []string
		for _, e := range set.Entries {
			if e.Name == "conformance-zones-"+e.Provider {
				got = append(got, e.Provider)
			}
		}
		if slices.Sort(got); strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}

func TestEachProviderGetsWhatItNeedsToSeeItsZones(t *testing.T) {
	set, err := loadText(t, strings.Replace(valid, "capv-supervisor", `"*"`, 1))
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range set.Entries {
		selects, gated := e.Steps[1].Action().(*steps.AddCluster).Selector != nil, e.FeatureGates["NamespaceScopedZones"]
		if selects != (e.Provider == "capv-govmomi") || gated != (e.Provider == "capv-supervisor") || e.Provider == "capibm" {
			t.Errorf("%s: selector %t, gate %t, unsupported %q", e.Name, selects, gated, e.Needs.Unsupported)
		}
		if got := set.Arguments(e); !slices.Equal(got[1:], []string{"--only", e.Name}) {
			t.Errorf("it is run again by %q", got)
		}
	}
	if _, err := loadText(t, strings.NewReplacer("capv-supervisor", `"*"`, "cluster: web", "cluster: wbe").Replace(valid)); err == nil || strings.Count(err.Error(), "wbe") != 1 {
		t.Errorf("a mistake should be reported once, and was: %v", err)
	}
}
