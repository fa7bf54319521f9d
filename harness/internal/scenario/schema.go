package scenario

import (
	"encoding/json"
	"reflect"

	"github.com/invopop/jsonschema"
)

// Schema returns the JSON Schema of a scenario, for editors. Validate checks more than it can.
func Schema() ([]byte, error) {
	reflector := jsonschema.Reflector{
		Anonymous: true,
		Mapper: func(t reflect.Type) *jsonschema.Schema {
			if t == reflect.TypeFor[Duration]() {
				return &jsonschema.Schema{Type: "string", Pattern: `^([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+$`}
			}
			return nil
		},
		ExpandedStruct: true,
	}
	schema := reflector.Reflect(&Scenario{})
	schema.Title = "simctl scenario"
	annotate(schema, schema.Definitions, reflect.TypeFor[Scenario](), map[reflect.Type]bool{})
	return json.MarshalIndent(schema, "", "  ")
}

// annotate copies the doc tags of a struct, and of every struct inside it, into the schema.
func annotate(schema *jsonschema.Schema, definitions jsonschema.Definitions, t reflect.Type, seen map[reflect.Type]bool) {
	if seen[t] || schema == nil || schema.Properties == nil {
		return
	}
	seen[t] = true
	schema.Required = nil
	for _, field := range reflect.VisibleFields(t) {
		property, ok := schema.Properties.Get(jsonName(field))
		if !ok {
			continue
		}
		property.Description = field.Tag.Get("doc")
		if field.Tag.Get("json") == jsonName(field) {
			schema.Required = append(schema.Required, jsonName(field))
		}
		if t == reflect.TypeFor[Step]() && field.Type.Implements(reflect.TypeFor[Action]()) {
			schema.OneOf = append(schema.OneOf, &jsonschema.Schema{Required: []string{jsonName(field)}})
		}
		inner := field.Type
		for inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice || inner.Kind() == reflect.Map {
			inner = inner.Elem()
		}
		if inner.Kind() == reflect.Struct {
			annotate(definitions[inner.Name()], definitions, inner, seen)
		}
	}
}
