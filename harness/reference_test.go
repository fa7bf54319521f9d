package harness

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

var update = flag.Bool("update", false, "rewrite docs/reference.md")

func TestTheReferenceIsThatOfTheRegistry(t *testing.T) {
	const path = "../docs/reference.md"
	want := (&reference{Format: cloud.Format(steps.Vocabulary, clouds)}).page()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Error("docs/reference.md is out of date; run make docs")
	}
}

func TestEveryWordCanBeValidatedAndPerformed(t *testing.T) {
	needs := map[string][]reflect.Type{
		scenario.Verbs:  {reflect.TypeFor[scenario.Action](), reflect.TypeFor[cloud.Verb]()},
		scenario.Faults: {reflect.TypeFor[scenario.Action](), reflect.TypeFor[cloud.Fault]()},
		scenario.Claims: {reflect.TypeFor[scenario.Claim](), reflect.TypeFor[cloud.Claim]()},
	}
	for _, plugin := range clouds {
		for _, word := range plugin.Vocabulary.Words {
			for _, need := range needs[word.Slot] {
				if !word.Type.Implements(need) {
					t.Errorf("%s of %s is no %s", word.Name, plugin.Name, need)
				}
			}
		}
	}
	for _, plugin := range clouds {
		if shared := plugin.SharedZone; shared != nil && !shared.Verb.Type.Implements(reflect.TypeFor[cloud.SharedZoneVerb]()) {
			t.Errorf("%s of %s is no SharedZoneVerb", shared.Verb.Name, plugin.Name)
		}
	}
	seen := map[[2]string]bool{}
	for _, word := range cloud.Format(steps.Vocabulary, clouds).Keys() {
		if id := [2]string{word.Slot, word.Name}; seen[id] || word.Doc == "" {
			t.Errorf("%v is defined twice, or has no doc", id)
		} else {
			seen[id] = true
		}
	}
}

// reference writes the page.
type reference struct {
	scenario.Format
	strings.Builder
	// shapes are the mappings that fields refer to, in the order they were met.
	shapes []reflect.Type
}

func (r *reference) printf(format string, args ...any) { fmt.Fprintf(&r.Builder, format, args...) }

func (r *reference) page() string {
	r.printf("# Reference\n\n<!-- Generated from the registry by `make docs`. -->\n\n")
	r.printf("Every verb, expectation, fault and standing rule. [Scenario files](scenarios.md) says how they fit together. Fields in **bold** are required.\n")
	sections := []struct{ slot, title, heading, usage string }{
		{scenario.Verbs, "Verbs", "", "A step is `- VERB: {...}`, with a `name` or `immediately: true` beside it if you like."},
		{scenario.Claims, "Expectations", "expect ", "One of these goes in [`expect`](#expect), beside its subject and its bounds."},
		{scenario.Faults, "Faults", "fault ", "One of these goes in [`fault`](#fault)."},
	}
	for _, section := range sections {
		r.printf("\n## %s\n\n%s\n\n| Key | Cloud | Meaning |\n|---|---|---|\n", section.title, section.usage)
		r.each(section.slot, func(word yamlfile.Key, cloud string) {
			key := "`" + word.Name + "`"
			if word.Type.Elem().Kind() == reflect.Struct {
				key = fmt.Sprintf("[%s](#%s)", key, anchor(section.heading+word.Name))
			} else {
				key += ": " + r.describe(word.Type)
			}
			r.printf("| %s | %s | %s |\n", key, cmp.Or(cloud, "any"), word.Doc)
		})
	}
	r.printf("\n## Standing rules\n\nEvery scenario is [held to these](verdicts.md#standing-rules).\n\n| Name | Meaning |\n|---|---|\n")
	for _, rule := range r.Rules() {
		r.printf("| `%s` | %s |\n", rule.Name, rule.Doc)
	}
	r.printf("\n## Fields\n")
	for _, section := range sections {
		r.each(section.slot, func(word yamlfile.Key, _ string) {
			if word.Type.Elem().Kind() == reflect.Struct {
				r.fields(section.heading+word.Name, word.Type.Elem())
			}
		})
	}
	for i := 0; i < len(r.shapes); i++ {
		r.fields(shapeName(r.shapes[i]), r.shapes[i])
	}
	return r.String()
}

func (r *reference) each(slot string, f func(word yamlfile.Key, cloud string)) {
	for _, vocabulary := range r.Vocabularies {
		for _, word := range vocabulary.Words {
			if word.Slot == slot {
				f(word, vocabulary.Cloud)
			}
		}
	}
}

func (r *reference) fields(heading string, t reflect.Type) {
	var rows string
	for _, field := range reflect.VisibleFields(t) {
		switch name, options, _ := strings.Cut(field.Tag.Get("json"), ","); name {
		case "", "-":
		case scenario.Claims:
			rows += "| One of the [expectations](#expectations) | | |\n"
		case scenario.Faults:
			rows += "| One of the [faults](#faults) | | |\n"
		default:
			if field.Type == reflect.TypeFor[yamlfile.Added]() {
				r.each(name, func(word yamlfile.Key, cloud string) {
					rows += fmt.Sprintf("| `%s` | %s | %s |\n", word.Name, r.describe(word.Type), strings.TrimPrefix(cloud+": ", ": ")+word.Doc)
				})
				continue
			}
			if name = "`" + name + "`"; options == "" {
				name = "**" + name + "**"
			}
			rows += fmt.Sprintf("| %s | %s | %s |\n", name, r.describe(field.Type), field.Tag.Get("doc"))
		}
	}
	if r.printf("\n### %s\n\n", heading); rows == "" {
		r.printf("No fields: write `{}`.\n")
	} else {
		r.printf("| Field | Value | Meaning |\n|---|---|---|\n%s", rows)
	}
}

func (r *reference) describe(t reflect.Type) string {
	if t == reflect.TypeFor[scenario.Duration]() {
		return "duration"
	}
	switch t.Kind() {
	case reflect.Pointer:
		return r.describe(t.Elem())
	case reflect.Slice:
		return "list of " + r.describe(t.Elem())
	case reflect.Map:
		return strings.TrimSuffix("map to "+r.describe(t.Elem()), " to anything")
	case reflect.Struct:
		if !slices.Contains(r.shapes, t) {
			r.shapes = append(r.shapes, t)
		}
		return fmt.Sprintf("[%s](#%s)", t.Name(), anchor(shapeName(t)))
	case reflect.Interface:
		return "anything"
	case reflect.Int:
		return "number"
	case reflect.Bool:
		return "boolean"
	default:
		return "text"
	}
}

func shapeName(t reflect.Type) string { return "Type " + t.Name() }

func anchor(heading string) string { return strings.ReplaceAll(strings.ToLower(heading), " ", "-") }
