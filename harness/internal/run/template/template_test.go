package template

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

func TestSubstitute(t *testing.T) {
	got, err := Substitute([]byte(`${A} ${ A } ${B:=2} ${C=3} ${V#v} [${EMPTY}] $script`), map[string]string{"A": "${B}", "V": "v1", "EMPTY": ""})
	if want := `${B} ${B} 2 3 1 [] $script`; err != nil || string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	var missing MissingError
	if _, err := Substitute([]byte(`${Z} ${A} ${Z} ${D:=1}`), nil); !errors.As(err, &missing) || fmt.Sprint([]string(missing)) != "[A Z]" {
		t.Errorf("got %v, want A and Z missing", err)
	}
}

func mustParse(t *testing.T, text string) []scenario.Object {
	t.Helper()
	objects, err := Objects([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func TestObjectsRefusesWhatIsNotAnObject(t *testing.T) {
	for _, text := range []string{"", "# comment\n---\n", "a: b", "- kind: A", "kind: A\n---\nkind: ["} {
		if objects, err := Objects([]byte(text)); err == nil {
			t.Errorf("%q gave %v", text, objects)
		}
	}
}

const three = "# comment\n---\nkind: A\nmetadata: {name: a}\nlist: [1]\n---\nkind: A\nmetadata: {name: b}\nold: 1\n---\nkind: B\nmetadata: {name: c}\n"

func TestEdit(t *testing.T) {
	objects := mustParse(t, three)
	edited, err := Edit(objects, []scenario.Edit{
		{Kind: "A", Merge: scenario.Object{"old": nil, "port": "${PORT}"}},
		{Kind: "A", Name: "${WHICH}", JSON: []scenario.Operation{{Op: "add", Path: "/list/-", Value: false}}},
		{Kind: "B", Omit: true},
	}, cloud.Variables{"PORT": int64(7), "WHICH": "a"})
	got, _ := json.Marshal(edited)
	if want := `[{"kind":"A","list":[1,false],"metadata":{"name":"a"},"port":7},{"kind":"A","metadata":{"name":"b"},"port":7}]`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	if !reflect.DeepEqual(objects, mustParse(t, three)) {
		t.Errorf("the input became %v", objects)
	}
	for want, edit := range map[string]scenario.Edit{
		"has no C":         {Kind: "C", Omit: true},
		`has no A "c"`:     {Kind: "A", Name: "c", Omit: true},
		"does not fit A b": {Kind: "A", JSON: []scenario.Operation{{Op: "remove", Path: "/list/0"}}},
	} {
		if _, err := Edit(objects, []scenario.Edit{edit}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCheckKinds(t *testing.T) {
	objects := mustParse(t, three)
	if err := CheckKinds(objects, []string{"A", "B"}, []string{"C"}); err != nil {
		t.Error(err)
	}
	if CheckKinds(objects, []string{"C"}, nil) == nil || CheckKinds(objects, nil, []string{"B"}) == nil {
		t.Error("a missing or unwanted kind passed")
	}
}

// Whatever the variables hold, the class namespace must be the only difference in what a template gives.
func TestWithClassNamespaceChangesNothingElse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	forms := []string{"${V}", "'${V}'", `"${V}"`, "${W:=6443}", "|\n      a: ${V}\n      b: c", "x-${V}"}
	values := []string{"1", "true", "text", "1.5", "null"}
	for range 100 {
		reference, path := "classRef: {name: c, namespace: old}", []string{"spec", "topology", "classRef", "namespace"}
		if random.IntN(2) == 0 {
			reference, path = "class: c", []string{"spec", "topology", "classNamespace"}
		}
		text := fmt.Sprintf("kind: Cluster\nspec:\n  topology:\n    %s\n    value: %s\n---\n---\nkind: Secret\ndata:\n    value: %s\n",
			reference, forms[random.IntN(len(forms))], forms[random.IntN(len(forms))])
		variables := map[string]string{"V": values[random.IntN(len(values))]}
		render := func(text []byte, err error) []scenario.Object {
			if err == nil {
				text, err = Substitute(text, variables)
			}
			if err != nil {
				t.Fatal(err)
			}
			return mustParse(t, string(text))
		}
		want, got := render([]byte(text), nil), render(WithClassNamespace([]byte(text), "123"))
		history.Object(want[0]).Map(path[:len(path)-1]...)[path[len(path)-1]] = "123"
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("%s with %v: got %v, want %v", text, variables, got, want)
		}
	}
	if _, err := WithClassNamespace([]byte(three), "a"); err == nil {
		t.Error("a template without a Cluster passed")
	}
}
