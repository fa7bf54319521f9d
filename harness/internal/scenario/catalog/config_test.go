package catalog

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
)

const (
	configHead = "apiVersion: simctl/v1\nkind: Config\nprovider: capv\n"
	wholeGate  = configHead + `scenarios: [own]
fixed: [capv-unpause]
accept:
  - {scenario: zone-lifecycle, replace: own/copy.yaml, reason: copied}
  - {scenario: capv-deleting-zone-offered, skip: true, reason: on purpose}
  - {scenario: capv-unpause, waive: domains-stay, reason: " also\n"}
`
)

// repository makes the working folder a checkout of CAPV, as far as loading can tell.
func repository(t *testing.T, config string) string {
	t.Helper()
	dir := t.TempDir()
	t.Chdir(dir)
	for _, folder := range []string{".git", "own", "empty"} {
		if err := os.Mkdir(folder, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	write(t, dir, "go.mod", "module sigs.k8s.io/cluster-api-provider-vsphere\n")
	write(t, dir, "own/s.yaml", valid+"labels: [mine]\n")
	write(t, dir, "own/copy.yaml", strings.Replace(valid, "name: s", "name: zone-lifecycle", 1))
	write(t, dir, result.ConfigName, config)
	return dir
}

func loadGate(q Query) (*Set, error) {
	q.Core, q.Clouds, q.Config = steps.Vocabulary, clouds, FindConfig()
	return Load(q)
}

func TestAConfigSelectsItsGate(t *testing.T) {
	dir := repository(t, wholeGate)
	t.Chdir("own")
	set, err := loadGate(Query{})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"s":                          "[] false false [../own/s.yaml]",
		"capv-unpause":               "[{domains-stay  also ../.simctl.yaml:9 false}] true false [capv-unpause]",
		"zone-lifecycle":             "[{ own/copy.yaml copied ../.simctl.yaml:7 false}] false true [zone-lifecycle]",
		"zone-lifecycle-replacement": "[] false false [zone-lifecycle --only zone-lifecycle-replacement]",
	} {
		e, found := named(set.Entries, name)
		if !found {
			t.Fatalf("%s is not among %v", name, names(set))
		}
		if got := fmt.Sprint(e.Accepted, e.Fixed, e.Acceptable, set.Arguments(e)); got != want || !slices.Equal(e.Cured, []string{"unpause-not-watched"}) {
			t.Errorf("%s: got %s and %v, want %s", name, got, e.Cured, want)
		}
	}
	for _, e := range set.Entries {
		if !strings.HasPrefix(e.Provider, "capv") || e.BuiltIn && !e.Fixed && !slices.Contains(e.Labels, "pr") {
			t.Errorf("%s is selected", e.Name)
		}
	}
	if got := set.Checkouts(); got["capv"] != absolute(dir) || len(got) != 1 {
		t.Errorf("the checkouts are %v", got)
	}
}

func TestFlagsOverrideAConfig(t *testing.T) {
	dir := repository(t, wholeGate+"labelFilter: capv-govmomi\n")
	other := filepath.Join(dir, "v1.2.3")
	if err := os.Mkdir(other, 0o700); err != nil {
		t.Fatal(err)
	}
	write(t, other, "go.mod", "module fork\n")
	for want, q := range map[string]Query{
		"[s] [own/s.yaml]":                                                                {Args: []string{"s", "own/s.yaml", filepath.Join(dir, "own/s.yaml")}},
		"[s] [own/s.yaml --provider capv=./v1.2.3]":                                       {LabelFilter: "mine", Providers: map[string]string{"capv": other}},
		"[s] [own/s.yaml --provider capv=v1.15.0]":                                        {Only: []string{"s"}, Providers: map[string]string{"capv": "v1.15.0"}},
		"[capx-class-vcpu-sockets] [capx-class-vcpu-sockets]":                             {Args: []string{"capx-class-vcpu-sockets"}},
		"[zone-lifecycle zone-lifecycle-replacement] [zone-lifecycle]":                    {Args: []string{"zone-lifecycle"}, Only: []string{"zone-lifecycle"}},
		"[capv-deleting-zone-offered] [capv-deleting-zone-offered]":                       {Suite: "periodic", Only: []string{"capv-deleting-zone-offered"}},
		"[zone-lifecycle-replacement] [zone-lifecycle --only zone-lifecycle-replacement]": {Args: []string{"zone-lifecycle"}, Only: []string{"zone-lifecycle-replacement"}},
	} {
		if set, err := loadGate(q); err != nil {
			t.Errorf("%s: %v", want, err)
		} else if got := fmt.Sprint(names(set), set.Arguments(set.Entries[0])); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if set, err := loadGate(Query{}); err != nil || slices.Contains(names(set), "zone-lifecycle") || !slices.Contains(names(set), "s") {
		t.Errorf("the file's filter gave %v, %v", set, err)
	}
	write(t, dir, "other.yaml", configHead)
	for config, want := range map[string]string{"": "[--no-config]", filepath.Join(dir, "other.yaml"): "[--config other.yaml]"} {
		set, err := Load(Query{Core: steps.Vocabulary, Clouds: clouds, Config: config, Args: []string{"zone-lifecycle"}})
		if err != nil || fmt.Sprint(set.Flags(set.Entries[0].Scenario)) != want {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}

func TestAConfigGivesAScenarioForAnyProviderItsOwn(t *testing.T) {
	dir := repository(t, configHead+`suite: conformance
scenarios: [own/any.yaml]
accept: [{scenario: conformance-zones-capv-govmomi, replace: own/other.yaml, reason: r}]
`)
	write(t, dir, "own/any.yaml", strings.Replace(valid, "capv-supervisor", "'*'", 1))
	write(t, dir, "own/other.yaml", strings.NewReplacer("capv-supervisor", "'*'", "name: s", "name: conformance-zones").Replace(valid))
	set, err := loadGate(Query{})
	if err != nil {
		t.Fatal(err)
	}
	mustContain := func(name string, want bool) {
		if slices.Contains(names(set), name) != want {
			t.Errorf("%s: got %v", name, names(set))
		}
	}
	mustContain("s-capv-supervisor", true)
	mustContain("conformance-zones-capv-govmomi-replacement", true)
	mustContain("conformance-zones-capv-supervisor-replacement", false)
	mustContain("conformance-zones-capx", false)
}

func TestBadConfigs(t *testing.T) {
	item := func(fields string) string { return configHead + "accept:\n  - {" + fields + "}\n" }
	const skip = "scenario: zone-lifecycle, skip: true, reason: r"
	definition, err := os.ReadFile("../../../../examples/provider/provider.yaml")
	if err != nil {
		t.Fatal(err)
	}
	dir := repository(t, "")
	write(t, dir, "p.yaml", string(definition))
	write(t, dir, "capx.yaml", strings.Replace(valid, "capv-supervisor", "capx", 1))
	for text, want := range map[string]string{
		"":                                ":1: the file is empty",
		configHead + "---\n" + configHead: ":5: a config is one document",
		"apiVersion: simctl/v2\nnew: key": `:1: unknown apiVersion "simctl/v2"`,
		"kind: Config\nprovider: capv":    `:1: the document needs "apiVersion"`,
		strings.Replace(configHead, "capv", "capx", 1):                                           ":1: . is no checkout of capx",
		strings.Replace(configHead, "capv", "capv-govmomi", 1):                                   `:3: provider "capv-govmomi": unknown component`,
		configHead + "checkout: own":                                                             ":4: own is no checkout of capv",
		configHead + "suit: pr":                                                                  `:4: unknown key "suit" in the document; did you mean "suite"`,
		configHead + "suite: nightly":                                                            `:4: unknown suite "nightly"`,
		configHead + "labelFilter: '!zone-lifecycle'":                                            ":4: labelFilter \"!zone-lifecycle\": no scenario has the label",
		configHead + "labelFilter: capx":                                                         `:4: labelFilter "capx" matches no scenario`,
		configHead + "scenarios: [gone/]":                                                        `:4: there is no file or folder "gone/"`,
		configHead + "scenarios: [empty]":                                                        ":4: empty holds no scenario",
		configHead + "scenarios: [zone-lifecyle]":                                                `did you mean "zone-lifecycle"`,
		configHead + "providerFiles: [own/s.yaml]":                                               "own/s.yaml:1: it holds no provider definition",
		configHead + "providerFiles: [p.yaml]":                                                   "and not the checkout; give it family: capv",
		strings.Replace(configHead, "capv", "example", 1) + "providerFiles: [p.yaml]\nsuite: pr": ":5: no scenario of the suite pr runs example",
		configHead + "fixed: [zone-lifecycle]":                                                   `:4: no scenario of capv that has a known bug is named "zone-lifecycle"`,
		configHead + "fixed: [unpause-not-watched]":                                              `did you mean "capv-unpause"`,
		configHead + "fixed: [capx-class-vcpu-sockets]":                                          ":4: no scenario of capv that",
		item("scenario: zone-lifecycle, skip: true"):                                             `:5: an item of accept needs "reason"`,
		item("scenario: zone-lifecycle, skip: true, reason: ' '"):                                ":5: the reason is empty",
		item("scenario: zone-lifecycle, skip: false, reason: r"):                                 ":5: an item of accept has exactly one of",
		item(skip + ", waive: claims-last"):                                                      ":5: an item of accept has exactly one of",
		item(skip) + "  - {scenario: zone-lifecycle, waive: claims-last, reason: r}":             ":6: line 5 already accepts",
		item("scenario: zone-lifecyle, skip: true, reason: r"):                                   `:5: no built-in scenario of capv is named "zone-lifecyle"; did you mean`,
		item("scenario: capx-class-vcpu-sockets, skip: true, reason: r"):                         ":5: no built-in scenario of capv",
		item("scenario: s, skip: true, reason: r") + "scenarios: [own/s.yaml]":                   ":5: s is the repository's own; change own/s.yaml",
		item("scenario: zone-lifecycle, waive: domain-stay, reason: r"):                          `:5: unknown rule "domain-stay"; did you mean`,
		item("scenario: zone-lifecycle, replace: gone.yaml, reason: r"):                          `:5: there is no file or folder "gone.yaml"`,
		item("scenario: zone-lifecycle, replace: capx.yaml, reason: r"):                          ":5: capx.yaml holds a scenario that does not run capv",
		item("scenario: zone-lifecycle, replace: go.mod, reason: r"):                             "go.mod:1: this is not a scenario",
		item("scenario: capv-unpause, skip: true, reason: r") + "fixed: [capv-unpause]":          ":5: capv-unpause is listed as fixed",
	} {
		write(t, dir, result.ConfigName, text)
		if _, err := loadGate(Query{}); err == nil || !strings.Contains(err.Error(), want) || result.BlameOf(err) != result.BlameInput {
			t.Errorf("%s\ngot %v, want %q", text, err, want)
		}
	}
}

func TestPropertyADamagedConfigLoadsOrNamesItsLine(t *testing.T) {
	dir, random, rejected := repository(t, ""), rand.New(rand.NewPCG(6, 6)), 0
	place := regexp.MustCompile(`^\S+:\d+: `)
	for range 40 {
		words := regexp.MustCompile(`[\w./-]+|[^\w./-]`).FindAllString(wholeGate, -1)
		words[random.IntN(len(words))] = []string{"", "{}", "[]", "null", "''", "..", words[random.IntN(len(words))]}[random.IntN(7)]
		write(t, dir, result.ConfigName, strings.Join(words, ""))
		if _, err := loadGate(Query{}); err != nil {
			if rejected++; !place.MatchString(err.Error()) {
				t.Errorf("%s\ngives %v", strings.Join(words, ""), err)
			}
		}
	}
	if rejected == 0 {
		t.Error("no damage was noticed")
	}
}

func TestAConfigIsLookedForOnlyInTheRepository(t *testing.T) {
	dir := repository(t, configHead)
	if err := os.MkdirAll("own/nested/.git", 0o700); err != nil {
		t.Fatal(err)
	}
	if t.Chdir("own/nested"); FindConfig() != "" {
		t.Errorf("another repository found %s", FindConfig())
	}
	if err := os.Remove(filepath.Join(dir, ".git")); err != nil {
		t.Fatal(err)
	}
	if t.Chdir(".."); FindConfig() != "" {
		t.Errorf("outside any repository it found %s", FindConfig())
	}
}

func TestEachTermOfALabelFilterMustBeKnown(t *testing.T) {
	for filter, want := range map[string]string{
		"!capv-unpause":             "that is a scenario's name",
		"capv && !(pr,nonesuch)":    `no scenario has the label "nonesuch"`,
		"!/^nonesuch/":              `no scenario has the label "/^nonesuch/"`,
		"!size: containsAny {a, b}": `no scenario has the label "size: containsAny {a, b}"`,
		"!known-bug":                "",
		"CAPV && !/^(capx|capo)$/ ": "",
	} {
		_, err := Load(Query{Core: steps.Vocabulary, Clouds: clouds, Args: []string{"zone-lifecycle"}, LabelFilter: filter})
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", filter, err, want)
		}
	}
}

func TestThePlaceOfAStepSelectsItsScenario(t *testing.T) {
	all, err := Load(Query{Core: steps.Vocabulary, Clouds: clouds, Suite: "all"})
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range all.Entries {
		if e.Generic {
			continue
		}
		at := e.Steps[len(e.Steps)-1].At
		l := &loader{catalogue: all.Entries}
		if err := l.argument(at.String()); err != nil || len(l.Entries) != 1 || l.Entries[0].At.String() != e.At.String() {
			t.Fatalf("%s gives %v, %v", at, namesOf(l.Entries), err)
		}
		if text, mark := l.Entries[0].Text(), fmt.Sprintf("  # line %d:\n", at.Line); !strings.Contains(text, mark) {
			t.Errorf("%s gives\n%s", at, text)
		}
	}
	file := write(t, t.TempDir(), "two.yaml", valid+"---\n"+strings.Replace(valid, "name: s", "name: u", 1))
	if set, err := Load(Query{Core: steps.Vocabulary, Clouds: clouds, Args: []string{file + ":16"}}); err != nil || fmt.Sprint(names(set)) != "[u]" {
		t.Errorf("got %v, %v", set, err)
	}
}

func TestEachKnownBugsScenarioHasItsDefect(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/known-bugs.md")
	if err != nil {
		t.Fatal(err)
	}
	all, err := Load(Query{Core: steps.Vocabulary, Clouds: clouds, Suite: "all"})
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{}
	for _, row := range regexp.MustCompile("`simctl run ([a-z0-9 -]+)` \\| `([a-z0-9-]+)` \\|").FindAllStringSubmatch(string(page), -1) {
		for name := range strings.FieldsSeq(row[1]) {
			if e, found := named(all.Entries, name); found && e.HasKnownBug() {
				want[name] = row[2]
			}
		}
	}
	if fmt.Sprint(defects) != fmt.Sprint(want) {
		t.Errorf("defects.go should hold %v", want)
	}
}
