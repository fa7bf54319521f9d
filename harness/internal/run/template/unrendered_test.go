package template_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/run/template"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

func TestEditingBeforeSubstitutionIsAsEditingAfter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	edits := []scenario.Edit{
		{Kind: "Cluster", JSON: []scenario.Operation{{Op: "add", Path: "/spec/list/0", Value: "first"}}},
		{Kind: "Secret", Omit: true},
	}
	for range 200 {
		text := "apiVersion: v1\nkind: Secret\n---\napiVersion: v1\nkind: Cluster\nspec:\n"
		for i := range 4 {
			text += fmt.Sprintf("  field%d: %s\n", i, pick(`${A}`, `'${A}'`, `"${A}"`, `${B:=6443}`, `${B=""}`, `'${B:=1}'`, "|\n    port: ${A}", `"1"`, `7`))
		}
		text += "  list:\n  - " + pick(`${A}`, `'${A}'`) + "\n"
		values := map[string]string{"A": pick("1", "true", "web", "1.10")}
		render := func(text []byte) []scenario.Object {
			text, err := template.Substitute(text, values)
			if err != nil {
				t.Fatal(err)
			}
			objects, err := template.Objects(text)
			if err != nil {
				t.Fatal(err)
			}
			return objects
		}
		want, err := template.Edit(render([]byte(text)), edits, nil)
		if err != nil {
			t.Fatal(err)
		}
		edited, err := template.EditUnrendered([]byte(text), edits)
		if err != nil {
			t.Fatal(err)
		}
		if got := render(edited); !reflect.DeepEqual(got, want) {
			t.Fatalf("with %v,\n%s\nbecame\n%s\nwhich gives %v, want %v", values, text, edited, got, want)
		}
	}
}

func TestAnUnrenderedEditMustChooseSomething(t *testing.T) {
	_, err := template.EditUnrendered([]byte("{apiVersion: v1, kind: Cluster}"), []scenario.Edit{{Kind: "Clustr", Omit: true}})
	if err == nil || !strings.Contains(err.Error(), "has no Clustr") {
		t.Errorf("got %v", err)
	}
}
