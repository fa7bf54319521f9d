package scenario

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Schema returns the JSON Schema of a scenario, for editors. Validate checks more than it can.
func (f Format) Schema() ([]byte, error) { return SchemaOf[Scenario]("simctl scenario", f.Keys()...) }

// SchemaOf returns the JSON Schema of a document that yamlfile.Decode reads with some keys.
func SchemaOf[T any](title string, keys ...yamlfile.Key) ([]byte, error) {
	b := schemaBuilder{keys: keys, seen: map[reflect.Type]bool{}}
	b.Anonymous, b.ExpandedStruct = true, true
	b.Mapper = func(t reflect.Type) *jsonschema.Schema {
		if t == reflect.TypeFor[Duration]() {
			return &jsonschema.Schema{Type: "string", Pattern: `^([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+$`}
		}
		return nil
	}
	root := b.Reflect(new(T))
	root.Title, b.definitions, b.ExpandedStruct = title, root.Definitions, false
	b.complete(root, reflect.TypeFor[T]())
	delete(root.Definitions, "Added")
	delete(root.Definitions, "Entry")
	return json.MarshalIndent(root, "", "  ")
}

type schemaBuilder struct {
	jsonschema.Reflector
	keys        []yamlfile.Key
	definitions jsonschema.Definitions
	seen        map[reflect.Type]bool
}

// complete gives the schema of a struct, and of every struct inside it, its doc tags and the keys of its slots.
func (b *schemaBuilder) complete(schema *jsonschema.Schema, t reflect.Type) {
	if b.seen[t] || schema == nil || schema.Properties == nil {
		return
	}
	b.seen[t], schema.Required = true, nil
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if slices.Contains(slots, name) {
			b.fill(schema, name)
		} else if property, ok := schema.Properties.Get(name); ok {
			if property.Description = field.Tag.Get("doc"); options == "" {
				schema.Required = append(schema.Required, name)
			}
			b.inside(field.Type)
		}
	}
}

func (b *schemaBuilder) fill(schema *jsonschema.Schema, slot string) {
	schema.Properties.Delete(slot)
	for _, key := range b.keys {
		if key.Slot != slot {
			continue
		}
		property := b.ReflectFromType(key.Type)
		maps.Copy(property.Definitions, b.definitions)
		maps.Copy(b.definitions, property.Definitions)
		property.Version, property.Definitions, property.Description = "", nil, key.Doc
		schema.Properties.Set(key.Name, property)
		b.inside(key.Type)
		if slot == Verbs {
			schema.OneOf = append(schema.OneOf, &jsonschema.Schema{Required: []string{key.Name}})
		}
	}
}

func (b *schemaBuilder) inside(t reflect.Type) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	if t.Kind() == reflect.Struct {
		b.complete(b.definitions[t.Name()], t)
	}
}
