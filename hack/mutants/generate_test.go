package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/capi-sim/simctl/fixtures"
)

const program = `package p

type builder struct{}

func (b builder) Watches(...any) builder { return b }

func log(...any) {}

func whole(names []string) (n int) {
	for _, name := range names {
		if skip := name == ""; skip {
			log(name)
			continue
		}
		n++
	}
	one := func() int { return 1 }
	if n == 0 {
		return one()
	}
	return n
}

func partly(b builder, zone, other string) builder {
	if other == "" {
		other = "x"
	}
	if zone != "" {
		other = "y"
	}
	kind := "Zone"
	return b.
		Watches(other).
		Watches(
			kind, "Zone",
		)
}

func unlisted(zone string) { zone = "" }
`

func TestEachSiteGivesOneMutantThatCompiles(t *testing.T) {
	mutants, err := generate("c", file{path: "p.go", whole: []string{"whole"}, partly: []string{"partly"}}, []byte(program))
	if err != nil {
		t.Fatal(err)
	}
	want := [][3]string{
		{"11:26:negate", "- if skip\n+ if !(skip)\n", `if skip := name == ""; !(skip) {`},
		{"13:4:drop", "- continue\n", "if false { continue }"},
		{"15:3:drop", "- n++\n", "if false { n++ }"},
		{"18:5:negate", "- if n == 0\n+ if !(n == 0)\n", "if !(n == 0) {"},
		{"19:3:drop", "- return one()\n", "if false { return one() }"},
		{"28:5:negate", "- if zone != \"\"\n+ if !(zone != \"\")\n", `if !(zone != "") {`},
		{"29:3:drop", "- other = \"y\"\n", `if false { other = "y" }`},
		{"34:3:unwatch", "- Watches(\n- kind, \"Zone\",\n- )\n", "return withoutWatch(b.\n\t\tWatches(other), \n"},
	}
	if len(mutants) != len(want) {
		t.Fatalf("got %d mutants, want %d: %v", len(mutants), len(want), mutants)
	}
	for i, m := range mutants {
		texts, _ := m.texts()
		text := texts["p.go"]
		if m.ID != "c/p.go:"+want[i][0] || m.Diff != want[i][1] || !strings.Contains(string(text), want[i][2]) {
			t.Errorf("got %s, %q, want %q in\n%s", m.ID, m.Diff, want[i], text)
		}
		set := token.NewFileSet()
		tree, err := parser.ParseFile(set, "p.go", text, 0)
		if err == nil {
			_, err = new(types.Config).Check("p", set, []*ast.File{tree}, nil)
		}
		if err != nil {
			t.Errorf("%s: %v", m.ID, err)
		}
	}
}

const clusterRole = `---
kind: ClusterRole
rules:
- {resources: [others, zones], verbs: [list, watch]}
- {resources: [zones/status], verbs: [patch]}
`

func TestAVerbIsTakenFromOneResource(t *testing.T) {
	mutants, err := generate("c", file{path: "role.yaml", resources: []string{"zones", "zones/status"}}, []byte(clusterRole))
	if err != nil || len(mutants) != 3 {
		t.Fatal(mutants, err)
	}
	for _, m := range mutants {
		texts, err := m.texts()
		text := texts["role.yaml"]
		var role rbacv1.ClusterRole
		if err != nil || yaml.Unmarshal(text, &role) != nil {
			t.Fatal(err, string(text))
		}
		grants := []string{strings.TrimSpace(m.Diff[1:])}
		for _, rule := range role.Rules {
			if len(rule.Verbs) == 0 || len(rule.Resources) == 0 {
				t.Errorf("%s: the API server would refuse %v", m.ID, rule)
			}
			for _, resource := range rule.Resources {
				for _, verb := range rule.Verbs {
					grants = append(grants, verb+" "+resource)
				}
			}
		}
		if slices.Sort(grants); !slices.Equal(grants, []string{"list others", "list zones", "patch zones/status", "watch others", "watch zones"}) {
			t.Errorf("%s: what it keeps and what it drops make %v", m.ID, grants)
		}
	}
}

func TestATargetThatHasGoneIsAnError(t *testing.T) {
	for source, f := range map[string]file{program: {whole: []string{"gone"}}, clusterRole: {resources: []string{"gone"}}} {
		if _, err := generate("c", f, []byte(source)); err == nil || !strings.Contains(err.Error(), "gone; correct targets.go") {
			t.Errorf("%v: got %v", f, err)
		}
	}
}

func TestEachPinBecomesItsModulesOwn(t *testing.T) {
	for _, c := range components {
		pin, _ := fixtures.FS.ReadFile("pins/" + c.name + ".mod")
		mod, version, err := adopt(pin, c.module)
		if err != nil || version == "" || !strings.Contains(string(mod), "module "+c.module+"\n") || strings.Contains(string(mod), c.module+" "+version) {
			t.Errorf("%s: %v, version %q, in\n%s", c.name, err, version, mod)
		}
	}
}
