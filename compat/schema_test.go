package compat

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness"
)

// schema is as much of JSON Schema as simctl uses. Another keyword does not decode, since it might narrow the format unseen.
type schema struct {
	Dialect            string `json:"$schema"`
	Title, Description string

	Defs                        map[string]*schema `json:"$defs"`
	Ref                         string             `json:"$ref"`
	Type, Pattern               string
	Enum, Required              []string
	Properties                  map[string]*schema
	Items, AdditionalProperties *schema
	OneOf, AnyOf                []*schema

	// nothing is the schema false. The schema true is the zero value.
	nothing bool
}

func (s *schema) UnmarshalJSON(data []byte) error {
	if s.nothing = string(data) == "false"; s.nothing || string(data) == "true" {
		return nil
	}
	type fields schema
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode((*fields)(s))
}

// resolve follows a reference of the root schema s. A schema that is left out accepts anything.
func (s *schema) resolve(part *schema) *schema {
	if part != nil && part.Ref != "" {
		return s.Defs[path.Base(part.Ref)]
	}
	return cmp.Or(part, anything)
}

var anything = &schema{}

// comparison finds what an old root schema accepts and a current one does not.
type comparison struct {
	old, current *schema
	// open holds the pairs being compared, since a schema can contain itself.
	open map[[2]*schema]bool
}

func narrowings(old, current *schema) []string {
	return comparison{old, current, map[[2]*schema]bool{}}.narrowed("scenario", old, current)
}

func (c comparison) narrowed(at string, old, now *schema) (found []string) {
	old, now = c.old.resolve(old), c.current.resolve(now)
	pair := [2]*schema{old, now}
	if old.nothing || c.open[pair] {
		return nil
	}
	c.open[pair] = true
	defer delete(c.open, pair)
	if now.nothing {
		return []string{at + " is gone"}
	}
	note := func(narrower bool, what string) {
		if narrower {
			found = append(found, fmt.Sprintf("%s has a narrower %s", at, what))
		}
	}
	note(now.Type != "" && now.Type != old.Type, "type")
	note(now.Pattern != "" && now.Pattern != old.Pattern, "pattern")
	note(now.Enum != nil && (old.Enum == nil || !subset(old.Enum, now.Enum)), "enum")
	note(!subset(now.Required, old.Required), "required")
	for _, choices := range [][]*schema{now.OneOf, now.AnyOf} {
		accepted := func(old *schema) bool {
			return slices.ContainsFunc(choices, func(choice *schema) bool { return c.narrowed(at, old, choice) == nil })
		}
		eachAccepted := old.OneOf != nil && !slices.ContainsFunc(old.OneOf, func(choice *schema) bool { return !accepted(choice) })
		note(choices != nil && !accepted(old) && !eachAccepted, "choice")
	}
	for _, properties := range []map[string]*schema{old.Properties, now.Properties} {
		for name := range properties {
			found = append(found, c.narrowed(at+"."+name, cmp.Or(old.Properties[name], old.AdditionalProperties), cmp.Or(now.Properties[name], now.AdditionalProperties))...)
		}
		if len(found) > 0 {
			break
		}
	}
	return slices.Concat(found, c.narrowed(at+".*", old.AdditionalProperties, now.AdditionalProperties), c.narrowed(at+"[]", old.Items, now.Items))
}

func subset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(word string) bool { return !slices.Contains(all, word) })
}

func TestTheSchemaAcceptsAllThatItDid(t *testing.T) {
	current, err := harness.Schema()
	if err != nil {
		t.Fatal(err)
	}
	for _, narrowing := range narrowings(decode[*schema](t, read(t, "testdata/schema.json")), decode[*schema](t, current)) {
		t.Error(narrowing)
	}
}

func TestANarrowerSchemaIsNoticed(t *testing.T) {
	data := read(t, "testdata/schema.json")
	for want, change := range map[string]func(defs map[string]*schema){
		"steps[].scale is gone":               func(d map[string]*schema) { delete(d["Step"].Properties, "scale") },
		"steps[] has a narrower choice":       func(d map[string]*schema) { d["Step"].OneOf = d["Step"].OneOf[1:] },
		"expect has a narrower required":      func(d map[string]*schema) { d["Expect"].Required = []string{"within"} },
		"expect.knownBug has a narrower type": func(d map[string]*schema) { d["Expect"].Properties["knownBug"].Type = "object" },
		"role has a narrower enum":            func(d map[string]*schema) { d["Machines"].Properties["role"].Enum = []string{"worker"} },
	} {
		changed := decode[*schema](t, data)
		change(changed.Defs)
		if got := strings.Join(narrowings(decode[*schema](t, data), changed), "\n"); !strings.Contains(got, want) {
			t.Errorf("want %q, got %q", want, got)
		}
	}
}
