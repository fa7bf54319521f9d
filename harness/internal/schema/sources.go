package schema

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// Object returns the schema of an object with fixed fields.
func Object(fields map[string]spec.Schema) *spec.Schema {
	// Only the newer type of conditions declares the values of its status.
	if _, condition := fields["lastTransitionTime"]; condition && fields["status"].Type.Contains("string") && len(fields["status"].Enum) == 0 {
		fields["status"] = *spec.StringProperty().WithEnum("True", "False", "Unknown")
	}
	return new(spec.Schema).Typed("object", "").WithProperties(fields)
}

// anything allows any value. Kubernetes hides an untyped field from CEL, unless it is an int-or-string, whose type is dyn.
func anything() *spec.Schema {
	s := new(spec.Schema)
	s.AddExtension("x-kubernetes-int-or-string", true)
	return s
}

// OfCRD reads a CustomResourceDefinition's JSON.
func OfCRD(data []byte) (Versions, error) {
	var crd struct {
		Spec struct {
			Versions []struct {
				Name   string
				Schema struct{ OpenAPIV3Schema spec.Schema }
			}
		}
	}
	err := json.Unmarshal(data, &crd)
	versions := Versions{}
	for _, version := range crd.Spec.Versions {
		version.Schema.OpenAPIV3Schema.AddExtension(embedded, true)
		versions[version.Name] = asRecorded(&version.Schema.OpenAPIV3Schema)
	}
	return versions, err
}

const embedded = "x-kubernetes-embedded-resource"

// asRecorded describes objects as clients get them, where a CRD describes what its own rules may read:
// they have all their metadata and their unknown fields, and a time is text.
func asRecorded(s *spec.Schema) *spec.Schema {
	switch {
	case s == nil || s.Type == nil || s.Extensions["x-kubernetes-preserve-unknown-fields"] == true:
		return anything()
	case s.Items != nil:
		return spec.ArrayProperty(asRecorded(s.Items.Schema))
	case s.AdditionalProperties != nil:
		return spec.MapProperty(asRecorded(s.AdditionalProperties.Schema))
	case !s.Type.Contains("object"):
		return new(spec.Schema).Typed(s.Type[0], "").WithEnum(s.Enum...)
	}
	fields := map[string]spec.Schema{}
	for name, field := range s.Properties {
		fields[name] = *asRecorded(&field)
	}
	if s.Extensions[embedded] == true {
		maps.Copy(fields, OfType(reflect.TypeFor[metav1.PartialObjectMetadata]()).Properties)
	}
	return Object(fields).WithRequired(s.Required...)
}

// OfType returns the schema of a Go type's JSON. outer holds the types that it is a part of, since a type may contain itself.
func OfType(t reflect.Type, outer ...reflect.Type) *spec.Schema {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	inner := append(slices.Clip(outer), t)
	switch {
	case t == reflect.TypeFor[metav1.Time]():
		return spec.StringProperty()
	case jsonType(t) == "" || slices.Contains(outer, t) || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]()):
		return anything()
	case t.Kind() == reflect.Slice:
		return spec.ArrayProperty(OfType(t.Elem(), inner...))
	case t.Kind() == reflect.Map:
		return spec.MapProperty(OfType(t.Elem(), inner...))
	case t.Kind() != reflect.Struct:
		return new(spec.Schema).Typed(jsonType(t), "")
	}
	fields := map[string]spec.Schema{}
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			fields[name] = *OfType(field.Type, inner...)
		} else if field.Anonymous {
			maps.Copy(fields, OfType(field.Type, inner...).Properties)
		}
	}
	return Object(fields)
}

// OfExamples returns the fields that some objects have, for a kind of a simulator, which has no schema. It is nil without any.
func OfExamples(objects []map[string]any) *spec.Schema {
	if len(objects) == 0 {
		return nil
	}
	values := map[string][]any{}
	for _, object := range objects {
		for name, value := range object {
			values[name] = append(values[name], value)
		}
	}
	fields := map[string]spec.Schema{}
	for name := range values {
		fields[name] = *ofValues(values[name])
	}
	return Object(fields)
}

func ofValues(values []any) *spec.Schema {
	if len(values) == 0 || values[0] == nil || slices.ContainsFunc(values, func(v any) bool { return reflect.TypeOf(v) != reflect.TypeOf(values[0]) }) {
		return anything()
	}
	var parts []any
	switch values[0].(type) {
	case []any:
		for _, list := range values {
			parts = append(parts, list.([]any)...)
		}
		return spec.ArrayProperty(ofValues(parts))
	case map[string]any:
		for _, mapping := range values {
			parts = slices.AppendSeq(parts, maps.Values(mapping.(map[string]any)))
		}
		return spec.MapProperty(ofValues(parts))
	}
	return OfType(reflect.TypeOf(values[0]))
}

// jsonType returns the JSON type of a Go type, or nothing for null or if it cannot tell.
func jsonType(t reflect.Type) string {
	if t == nil || t == reflect.TypeFor[[]byte]() {
		return ""
	}
	return jsonTypes[t.Kind()]
}

var jsonTypes = map[reflect.Kind]string{
	reflect.Struct: "object", reflect.Map: "object", reflect.Slice: "array", reflect.String: "string", reflect.Bool: "boolean",
	reflect.Int: "integer", reflect.Int32: "integer", reflect.Int64: "integer", reflect.Float64: "number",
}
