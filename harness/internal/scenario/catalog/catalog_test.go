package catalog

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/cloud/builtin"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

const (
	head  = "apiVersion: simctl/v1\nkind: Scenario\nname: s\nprovider: capv-supervisor\nsteps:\n"
	valid = head + "  - addZones: {names: [east]}\n  - addCluster: {name: web}\n  - expect: {cluster: web, failureDomains: [east]}\n"
)

var clouds = builtin.Clouds

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func loadText(t *testing.T, text string) (*Set, error) {
	t.Helper()
	return Load(Query{Core: steps.Vocabulary, Clouds: clouds, Args: []string{write(t, t.TempDir(), "s.yaml", text)}})
}

// A spec asks this of any definition, to tell whether each of its namespaces needs zones of its own.
func TestDefinitionsWithNoZoneKeyKnowTheirZonesScope(t *testing.T) {
	set, err := loadText(t, valid)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{"capo": true, "capibm": false} {
		if got := set.Definitions[name].ZonesClusterScoped(); got != want {
			t.Errorf("%s: got %t, want %t", name, got, want)
		}
	}
}

func TestBadScenarios(t *testing.T) {
	for text, want := range map[string]string{
		strings.Replace(valid, "capv-supervisor", "capv-supervsor", 1):                              `:4: unknown provider "capv-supervsor"; did you mean "capv-supervisor"`,
		valid + "featureGates: {NamespacedZones: true}":                                             `:9: no manager of capv-supervisor declares the feature gate "NamespacedZones"; did you mean`,
		head + "  - addZones: {names: [a]}":                                                         ":5: scenario \"s\" has no expectation",
		valid + "  - addZone: {names: [a]}":                                                         `:9: unknown key "addZone" in an item of steps; did you mean "addZones"`,
		valid + "  - {addZones: {names: [a]}, addCluster: {name: b}}":                               ":9: a step has one verb",
		valid + "  - name: only":                                                                    ":9: a step has no verb",
		valid + "  - deleteZones: {names: [esat]}":                                                  `:9: no earlier step creates zone "esat"; did you mean "east"`,
		valid + "  - deleteZones: {names: [east], namespace: b}":                                    "in another namespace",
		valid + "  - releaseZones: {names: [east]}":                                                 ":9: zone \"east\" is not held",
		valid + "  - addZones: {names: [east]}":                                                     "already created on line 6",
		valid + "  - addZones: {names: [East]}":                                                     "not a valid zone name",
		valid + "  - addCluster: {name: b, selector: {}}":                                           "does not support selector",
		valid + "  - expect: {cluster: db, failureDomains: []}":                                     `:9: no earlier step creates cluster "db"`,
		valid + "  - expect: {cluster: web}":                                                        "an expectation has no claim",
		valid + "  - expect: {cluster: web, failureDomains: [], holds: 5}":                          `:9: holds: "5" is not a duration`,
		valid + "  - expect: {object: {kind: Zone, name: x}, absent: true}":                         `no earlier step creates Zone "x"`,
		valid + "  - expect: {object: {kind: Pod, name: p}, quiet: true}":                           "quiet needs holds",
		valid + "  - expect: {object: {kind: Pod, name: p}, cel: slf.a}":                            ":9: cel: bad CEL expression",
		valid + "  - expect: {object: {kind: Pod, name: p}, cel: 1 + 1}":                            "not true or false",
		valid + "  - apply:\n      manifest: |\n        a: 1\n        a: 2":                         `:12: duplicate key "a"`,
		valid + "  - apply: {file: none.yaml}":                                                      "cannot be read",
		valid + "  - fault: {prism: {route: GetVM, status: 500}}":                                   ":9: provider capv-supervisor does not support prism",
		valid + "  - addCluster: {name: b, subnets: []}":                                            ":9: provider capv-supervisor does not support subnets",
		valid + "  - addVPC: {name: b}":                                                             ":9: provider capv-supervisor does not support addVPC",
		valid + "  - expect: {cluster: web, failureDomains: [], instead: {failureDomains: [east]}}": ":9: instead goes with knownBug",
		valid + "  - expect: {cluster: web, failureDomains: [], knownBug: x, instead: {}}":          ":9: an expectation has no claim",
		valid + "  - {expect: {cluster: web, failureDomains: []}, immediately: true}":               ":9: only a change waits",
		valid + "  - expect: {calls: [{method: PowerOnVM}]}":                                        "PowerOnVM_Task",
		valid + "  - expect: {calls: [{method: FindByUuid}]}":                                       "recorded only if it is refused",
		valid + "  - expect: {calls: [{method: BeforeClusterCraete}]}":                              `did you mean "BeforeClusterCreate"`,
		valid + "waive: {domain-stay: why}":                                                         `:9: unknown rule "domain-stay"; did you mean "domains-stay"`,
		valid + "waive: {domains-stay: ' '}":                                                        ":9: the waiver of domains-stay has no reason",
		valid + "  - startManager: {name: capv}":                                                    "manager capv is running",
		valid + "---\n" + valid:                                                                     `:12: scenario "s" is already defined`,
		"":                                                                                          "the file is empty",
		"kind: Pod":                                                                                 "this is not a scenario",
	} {
		if _, err := loadText(t, text); err == nil || !strings.Contains(err.Error(), want) || result.BlameOf(err) != result.BlameInput {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWhatEarlierStepsAllow(t *testing.T) {
	const (
		refused = "  - apply: {rejected: no, manifest: '{apiVersion: v1, kind: Zone, metadata: {name: bad}}'}\n"
		held    = "  - deleteZones: {names: [east], hold: true}\n"
		deleted = "  - deleteZones: {names: [east]}\n"
		again   = "  - addZones: {names: [east]}\n"
	)
	for _, c := range [][2]string{
		{refused + "  - expect: {object: {kind: Zone, name: bad}, absent: true}", ""},
		{refused + "  - expect: {object: {kind: Zone, name: bad}, namespace: b, absent: true}", "no earlier step creates"},
		{refused + "  - expect: {object: {kind: Zone, name: bad}, cel: 'true'}", "no earlier step creates"},
		{"  - addCluster: {name: bad, rejected: no}\n  - expect: {object: {kind: Cluster, name: bad}, absent: true}", ""},
		{deleted + deleted, `:10: zone "east" is already deleted`},
		{deleted + again + deleted, ""},
		{held + deleted, ""},
		{held + again, `:10: Zone "east" is still held`},
		{held + "  - releaseZones: {names: [east]}\n" + again, ""},
		{held + "  - patch: {object: {kind: Zone, name: east}, merge: {metadata: {finalizers: null}}}\n" + again, ""},
		{"  - expect: {object: {kind: Secret, name: team/web}, absent: true}", `:9: no object can be named "team/web"`},
	} {
		if _, err := loadText(t, valid+c[0]); (err == nil) != (c[1] == "") || !strings.Contains(fmt.Sprint(err), c[1]) {
			t.Errorf("%s: got %v, want %q", c[0], err, c[1])
		}
	}
}

func TestTextWithAnyLineEnds(t *testing.T) {
	const text = "# One.\n# Two.\n" + valid
	for _, end := range []string{"\n", "\r\n", "\r", "\u2028"} {
		set, err := loadText(t, strings.ReplaceAll(text, "\n", end))
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.ReplaceAll(set.Entries[0].Text(), "\u2028", "\n"); got != text {
			t.Errorf("with %q: got %q", end, got)
		}
	}
}

func TestEveryProblemIsListedOnce(t *testing.T) {
	_, err := loadText(t, valid+"  - deleteZones: {names: [x]}\n  - expect: {cluster: db, failureDomains: [], within: soon}\n  - addZones: {nams: [y]}\n  - deleteZones: {names: [y]}\n")
	if err == nil || strings.Count(err.Error(), "s.yaml:") != 4 {
		t.Errorf("want the zone, the cluster, the duration and the key; got %v", err)
	}
}

func TestBadDefinitions(t *testing.T) {
	example, err := os.ReadFile("../../../../examples/provider/provider.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range [][3]string{
		{"kustomize:", "kustomise:", `:11: unknown key "kustomise"`},
		{"name: example", "name: capx", `:5: provider "capx" is already defined`},
		{"vsphere, version: v1.16.1}", "vsphere, version: latest}", ":9: \"sigs.k8s.io/cluster-api-provider-vsphere@latest\" is not a module"},
		{"{module: sigs.k8s.io/cluster-api-provider-vsphere, version: v1.16.1}", "{checkout: nowhere}", "has no go.mod"},
		{"main: .", "main: ../x", ":10: \"../x\" must be a relative path"},
		{"main: .", "env:\n  A: b\n  KUBECONFIG: /mine", ":12: remove KUBECONFIG from env"},
		{"main: .", "env: {no_proxy: '*'}", ":10: remove no_proxy from env"},
		{"main: .", "cloud: vsfere", `did you mean "vsphere"`},
		{"      kind: Zone\n", "", "a template needs apiVersion, kind"},
		{"    metadata: {name: \"${NAME}\"}\n    spec:\n      control", "    metadata: {name: x}\n    spec:\n      control", "must be named"},
	} {
		if _, err := loadText(t, strings.Replace(string(example), c[0], c[1], 1)); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, want %q", c[1], err, c[2])
		}
	}
}

func TestNeeds(t *testing.T) {
	govmomi := strings.Replace(valid, "capv-supervisor", "capv-govmomi", 1)
	for text, want := range map[string]string{
		valid:   "false false []",
		govmomi: "false false [zone east]",
		valid + "  - addAvailabilityZones: {names: [a]}":                                                               "true false []",
		valid + "  - restartManager: {name: capv}":                                                                     "true true []",
		valid + "  - apply: {manifest: '{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: kube-system}}'}":    "true true []",
		valid + "  - apply: {manifest: '{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: ${NAMESPACE}-b}}'}": "false false []",
	} {
		set, err := loadText(t, text)
		if err != nil {
			t.Fatal(err)
		}
		if n := set.Entries[0].Needs; fmt.Sprint(n.Exclusive, n.Disposable, n.Claims) != want {
			t.Errorf("%s: got %+v, want %s", text, n, want)
		}
	}
}

func TestAFolderMayHoldManifests(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "pod.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: ${NAMESPACE}}}")
	write(t, dir, "other.yml", "kind: Kustomization")
	write(t, dir, "s.yaml", valid+"  - apply: {file: pod.yaml}")
	if set, err := Load(Query{Core: steps.Vocabulary, Clouds: clouds, Args: []string{dir}}); err != nil || len(set.Entries) != 1 {
		t.Fatalf("got %v, %v", set, err)
	}
	write(t, dir, "broken.yaml", "steps: [")
	if _, err := Load(Query{Core: steps.Vocabulary, Clouds: clouds, Args: []string{dir}}); err == nil {
		t.Error("a file that does not parse was passed over")
	}
}

func names(set *Set) (all []string) {
	for _, entry := range set.Entries {
		all = append(all, entry.Name)
	}
	return all
}

func TestTheCatalogue(t *testing.T) {
	set, err := Load(Query{Core: steps.Vocabulary, Clouds: clouds, Suite: "all"})
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range set.Entries {
		if e.Description == "" || slices.Contains(e.Labels, "pr") == slices.Contains(e.Labels, "periodic") {
			t.Errorf("%s needs a description, and one of the labels pr and periodic", e.Name)
		}
	}
	for _, e := range set.Entries {
		for _, step := range e.Steps {
			if x := step.Expect(); x != nil && x.KnownBug != "" && x.Instead == nil {
				t.Errorf("the known bug of %s does not state its wrong result", e.Name)
			}
		}
	}
	// What show prints, and what the format writes, must both read back as the same scenarios.
	var shown, written []string
	for _, e := range slices.DeleteFunc(set.Entries, func(e Entry) bool { return e.Generic }) {
		text, err := e.YAML()
		if err != nil {
			t.Fatal(err)
		}
		shown, written = append(shown, e.Text()), append(written, string(text))
	}
	for _, texts := range [][]string{shown, written} {
		again, err := loadText(t, strings.Join(texts, "---\n"))
		if err != nil {
			t.Fatal(err)
		}
		for i, e := range again.Entries {
			if text, _ := e.YAML(); string(text) != written[i] {
				t.Errorf("%s reads back as\n%s", e.Name, text)
			}
		}
	}
}

func TestPropertyShardsCoverEachScenarioOnceAndEvenly(t *testing.T) {
	whole, err := Load(Query{Core: steps.Vocabulary, Clouds: clouds, Suite: "all"})
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(4, 4))
	for range 30 {
		entries := slices.Clone(whole.Entries)[:1+random.IntN(len(whole.Entries))]
		count := 1 + random.IntN(9)
		var covered []string
		var work []float64
		longest := 0.0
		for index := 1; index <= count; index++ {
			random.Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
			shard := &Set{Entries: slices.Clone(entries)}
			if err := shard.cut(Query{Shard: fmt.Sprintf("%d/%d", index, count)}); err != nil {
				t.Fatal(err)
			}
			total := 0.0
			for _, e := range shard.Entries {
				total, longest = total+e.Estimate().Seconds(), max(longest, e.Estimate().Seconds())
			}
			covered, work = append(covered, names(shard)...), append(work, total)
		}
		if !slices.Equal(slices.Sorted(slices.Values(covered)), slices.Sorted(slices.Values(names(&Set{Entries: entries})))) {
			t.Fatalf("%d shards cover %v", count, covered)
		}
		if slices.Max(work)-slices.Min(work) > longest+0.001 {
			t.Fatalf("uneven shards: %v", work)
		}
	}
}

func TestPropertyDamagedScenariosNeverPanic(t *testing.T) {
	whole, err := Load(Query{Core: steps.Vocabulary, Clouds: clouds, Suite: "all"})
	if err != nil {
		t.Fatal(err)
	}
	random, rejected := rand.New(rand.NewPCG(5, 5)), 0
	for range 1500 {
		words := strings.SplitAfter(whole.Entries[random.IntN(len(whole.Entries))].Text(), " ")
		words[random.IntN(len(words))] = []string{"", "{} ", "[] ", "null, ", "-1, ", "'', ", words[random.IntN(len(words))]}[random.IntN(7)]
		l := &loader{Set: Set{Clouds: clouds, Format: whole.Format, Definitions: whole.Definitions}}
		l.parse("s.yaml", []byte(strings.Join(words, "")), false, false)
		if l.validate(); l.problems != nil {
			rejected++
			continue
		}
		for _, e := range l.Entries {
			if slices.ContainsFunc(e.Steps, func(s scenario.Step) bool { return s.Action().Summary() == "" }) {
				t.Fatalf("a valid step has no summary in\n%s", strings.Join(words, ""))
			}
		}
	}
	if rejected == 0 {
		t.Error("no damage was noticed")
	}
}

func TestFixedNamesScenariosWithKnownBugs(t *testing.T) {
	query := Query{Core: steps.Vocabulary, Clouds: clouds, Args: []string{"capv-unpause", "capv-selector-removed"}, Fixed: []string{"capv-unpause"}}
	set, err := Load(query)
	if err != nil || fmt.Sprint(set.Arguments(set.Entries[0]), set.Entries[1].Fixed) != "[capv-unpause --fixed capv-unpause] false" {
		t.Fatalf("got %v, %v", set, err)
	}
	for name, want := range map[string]string{"capv-unpase": `did you mean "capv-unpause"`, "zone-lifecycle": "has no effect", "capv-stale-condition": "has no effect"} {
		query.Fixed = []string{name}
		if _, err := Load(query); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestFlagsAreJudgedByTheWholeSelection(t *testing.T) {
	query := Query{
		Core: steps.Vocabulary, Clouds: clouds, Args: []string{"capv-unpause", "capx-vm-left-after-restart"}, Fixed: []string{"capv-unpause"},
		Providers: map[string]string{"capv": "v1.14.0", "capi": "v1.14.2"}, KeptProviders: map[string]string{"capo": "v0.14.0"},
	}
	reruns := map[string]string{}
	for _, query.Shard = range []string{"1/2", "2/2"} {
		set, err := Load(query)
		if err != nil {
			t.Fatal(err)
		}
		reruns[set.Entries[0].Provider] = strings.Join(set.Flags(set.Entries[0].Scenario), " ")
	}
	if got := fmt.Sprint(reruns); got != "map[capv-supervisor:--provider capi=v1.14.2 --provider capv=v1.14.0 capx:--provider capi=v1.14.2]" {
		t.Errorf("the flags that run each scenario again are %s", got)
	}
}
