package scenario

import (
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Edit changes the objects of one kind, or the one with a name.
type Edit struct {
	Kind  string      `json:"kind"`
	Name  string      `json:"name,omitempty" doc:"The default is every object of the kind."`
	Merge Object      `json:"merge,omitempty" doc:"A JSON merge patch; null removes a field."`
	JSON  []Operation `json:"json,omitempty" doc:"A JSON patch, for changing part of a list."`
	Omit  bool        `json:"omit,omitempty" doc:"Leaves the objects out."`

	At yamlfile.Position `json:"-"`
}

// Operation is one operation of a JSON patch (RFC 6902).
type Operation struct {
	Op    string `json:"op" jsonschema:"enum=add,enum=remove,enum=replace,enum=move,enum=copy,enum=test"`
	Path  string `json:"path"`
	From  string `json:"from,omitempty"`
	Value any    `json:"value,omitempty"`

	At yamlfile.Position `json:"-"`
}

// Validate checks the edit.
func (e *Edit) Validate(v *Validator) {
	ways := 0
	for _, used := range []bool{len(e.Merge) > 0, len(e.JSON) > 0, e.Omit} {
		if used {
			ways++
		}
	}
	if ways != 1 {
		v.Addf(e.At, "an edit needs exactly one of merge, json and omit: true")
	}
	ops := []string{"add", "replace", "test", "move", "copy", "remove"}
	for _, o := range e.JSON {
		switch i := slices.Index(ops, o.Op); {
		case i < 0:
			v.Addf(o.At.Field("op"), "unknown op %q; %s", o.Op, yamlfile.Suggest(o.Op, ops))
		case !strings.HasPrefix(o.Path, "/"):
			v.Addf(o.At.Field("path"), "%q is not a JSON pointer; write one such as /spec/patches/0", o.Path)
		case (i < 3) != (o.Value != nil):
			v.Addf(o.At, "add, replace and test need a value that is not null, and no other op takes one")
		case (i == 3 || i == 4) != strings.HasPrefix(o.From, "/"):
			v.Addf(o.At, "move and copy need a JSON pointer in from, and no other op takes one")
		}
	}
}
