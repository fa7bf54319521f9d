package yamlfile

import (
	"encoding"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Decode fills the struct that target points to, strictly.
//
// Keys are the fields' JSON names, and one without omitempty or omitzero is
// required. A string takes a scalar exactly as written, an any takes Value, and
// an encoding.TextUnmarshaler parses itself. A field of type Position gets the
// struct's place in the file, and one named Invalid is set if something inside
// the struct could not be decoded. A field of type Added takes the keys of its slot.
func Decode[T any](d Document, target *T, keys ...Key) Problems {
	dec := decoder{document: d, keys: keys, fields: map[reflect.Type]map[string]field{}}
	dec.decode(d.Root, reflect.ValueOf(target).Elem(), "the document")
	return dec.problems
}

type decoder struct {
	document Document
	keys     []Key
	fields   map[reflect.Type]map[string]field
	problems Problems
}

func (d *decoder) addf(node *yaml.Node, format string, args ...any) {
	d.problems.Addf(d.document.At(node), format, args...)
}

func (d *decoder) decode(node *yaml.Node, out reflect.Value, name string) {
	if out.Kind() == reflect.Interface {
		if v := Value(node); v != nil {
			out.Set(reflect.ValueOf(v))
		}
		return
	}
	if out.Kind() == reflect.Pointer {
		out.Set(reflect.New(out.Type().Elem()))
		out = out.Elem()
	}
	if parser, ok := out.Addr().Interface().(encoding.TextUnmarshaler); ok {
		if d.is(node, yaml.ScalarNode, name) {
			if err := parser.UnmarshalText([]byte(node.Value)); err != nil {
				d.addf(node, "%s: %v", name, err)
			}
		}
		return
	}
	switch out.Kind() {
	case reflect.Struct:
		if d.is(node, yaml.MappingNode, name) {
			d.decodeStruct(node, out, name)
		} else if invalid := out.FieldByName("Invalid"); invalid.Kind() == reflect.Bool {
			invalid.SetBool(true)
		}
	case reflect.Map:
		if d.is(node, yaml.MappingNode, name) {
			d.decodeMap(node, out, name)
		}
	case reflect.Slice:
		if d.is(node, yaml.SequenceNode, name) {
			out.Set(reflect.MakeSlice(out.Type(), len(node.Content), len(node.Content)))
			for i, item := range node.Content {
				d.decode(item, out.Index(i), "an item of "+name)
			}
		}
	default:
		if d.is(node, yaml.ScalarNode, name) {
			d.decodeScalar(node, out, name)
		}
	}
}

var shapes = map[yaml.Kind]string{
	yaml.MappingNode:  "a mapping, such as {key: value} or {}",
	yaml.SequenceNode: "a list, such as [a, b] or []",
	yaml.ScalarNode:   "a single value",
}

func (d *decoder) is(node *yaml.Node, kind yaml.Kind, name string) bool {
	switch {
	case IsNull(node):
		d.addf(node, "%s has no value; write %s, or leave it out", name, shapes[kind])
	case node.Kind != kind:
		d.addf(node, "%s must be %s", name, shapes[kind])
	default:
		return true
	}
	return false
}

func (d *decoder) decodeScalar(node *yaml.Node, out reflect.Value, name string) {
	switch out.Kind() {
	case reflect.Bool:
		word := strings.ToLower(node.Value)
		if word != "true" && word != "false" {
			d.addf(node, "%s must be true or false, not %q", name, node.Value)
		}
		out.SetBool(word == "true")
	case reflect.Int, reflect.Int32, reflect.Int64:
		n, err := strconv.ParseInt(node.Value, 10, 32)
		if err != nil {
			d.addf(node, "%s must be a whole number, not %q", name, node.Value)
		}
		out.SetInt(n)
	default:
		out.SetString(node.Value)
	}
}

func (d *decoder) decodeMap(node *yaml.Node, out reflect.Value, name string) {
	if out.Type().Elem().Kind() == reflect.Interface {
		out.Set(reflect.ValueOf(value(node, name, false)).Convert(out.Type()))
		return
	}
	out.Set(reflect.MakeMap(out.Type()))
	for i := 0; i < len(node.Content); i += 2 {
		key, item := node.Content[i].Value, reflect.New(out.Type().Elem()).Elem()
		d.decode(node.Content[i+1], item, name+"."+key)
		out.SetMapIndex(reflect.ValueOf(key).Convert(out.Type().Key()), item)
	}
}

func (d *decoder) decodeStruct(node *yaml.Node, out reflect.Value, name string) {
	at := d.document.At(node)
	at.fields = make(map[string]int, len(node.Content)/2)
	fields := d.fieldsOf(out.Type())
	before, misspelt := len(d.problems), false
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		f, known := fields[key.Value]
		if !known {
			misspelt = true
			d.addf(key, "unknown key %q in %s; %s", key.Value, name, Suggest(key.Value, slices.Collect(maps.Keys(fields))))
			continue
		}
		at.fields[key.Value] = key.Line
		target := out.FieldByIndex(f.index)
		if f.added == nil {
			d.decode(node.Content[i+1], target, key.Value)
			continue
		}
		value := reflect.New(f.added).Elem()
		d.decode(node.Content[i+1], value, key.Value)
		target.Set(reflect.Append(target, reflect.ValueOf(Entry{key.Value, value.Interface()})))
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if fields[key].required && !at.Has(key) && !misspelt {
			d.addf(node, "%s needs %q; add it", name, key)
		}
	}
	for _, f := range reflect.VisibleFields(out.Type()) {
		switch {
		case f.Type == reflect.TypeFor[Position]():
			out.FieldByIndex(f.Index).Set(reflect.ValueOf(at))
		case f.Name == "Invalid" && f.Tag.Get("json") == "-":
			out.FieldByIndex(f.Index).SetBool(len(d.problems) > before)
		}
	}
}

type field struct {
	index    []int
	required bool
	// added is the type of a Key.
	added reflect.Type
}

func (d *decoder) fieldsOf(t reflect.Type) map[string]field {
	if fields := d.fields[t]; fields != nil {
		return fields
	}
	fields := map[string]field{}
	for _, f := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		for _, key := range d.keys {
			if key.Slot == name {
				fields[key.Name] = field{index: f.Index, added: key.Type}
			}
		}
		if name != "" && name != "-" && f.Type != reflect.TypeFor[Added]() {
			fields[name] = field{index: f.Index, required: options == ""}
		}
	}
	d.fields[t] = fields
	return fields
}
