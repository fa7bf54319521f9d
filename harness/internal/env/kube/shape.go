package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Shape is the fields that a value can have. A nil Shape allows anything.
type Shape struct {
	// Type is JSON's: object, array, string, boolean, integer or number.
	Type string
	// Fields is nil unless the value is an object with fixed keys. Otherwise Elem is the shape of its items or values.
	Fields map[string]*Shape
	Elem   *Shape
}

// Each is the step of a path that goes to every item or value.
const Each = "[]"

// Lacks says why no value of the shape has a path, or returns nil.
func (s *Shape) Lacks(path []string) error {
	_, err := s.at(path)
	return err
}

func (s *Shape) at(path []string) (*Shape, error) {
	for i, step := range path {
		switch {
		case s == nil:
		case step == Each || s.Type == "object" && s.Fields == nil:
			s = s.Elem
		case s.Fields == nil:
			return nil, fmt.Errorf("has no field %s; %s is of type %s", Dotted(path[:i+1]), Dotted(path[:i]), s.Type)
		default:
			field, known := s.Fields[step]
			if !known {
				return nil, fmt.Errorf("has no field %s; %s", Dotted(path[:i+1]), yamlfile.Suggest(step, slices.Collect(maps.Keys(s.Fields))))
			}
			s = field
		}
	}
	return s, nil
}

// Dotted writes a path as a user would.
func Dotted(path []string) string { return strings.ReplaceAll(strings.Join(path, "."), "."+Each, Each) }

// Refuses says why an object, or a merge patch for one, does not have the shape, or returns nil.
func (s *Shape) Refuses(object map[string]any) error { return s.refuses(nil, object) }

func (s *Shape) refuses(path []string, value any) error {
	shape, err := s.at(path)
	if shape == nil {
		return err
	}
	if got := typeOf(reflect.TypeOf(value)); got != "" && got != shape.Type && (shape.Type != "number" || got != "integer") && (shape.Type != "integer" || got != "number") {
		return fmt.Errorf("has a field %s of type %s, not %s", Dotted(path), shape.Type, got)
	}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			err = cmp.Or(err, s.refuses(append(slices.Clip(path), key), value[key]))
		}
	case []any:
		for _, item := range value {
			err = cmp.Or(err, s.refuses(append(slices.Clip(path), Each), item))
		}
	}
	return err
}

// Shapes returns the shape of a kind in each of its versions, from its CRD or from Kubernetes's own type. It may return none.
// With fresh it asks again, since a CRD may have changed.
func (c *Client) Shapes(ctx context.Context, r Resource, fresh bool) (map[string]*Shape, error) {
	if object, err := scheme.Scheme.New(r.GroupVersion().WithKind(r.Kind)); err == nil {
		return map[string]*Shape{r.Version: shapeOfType(reflect.TypeOf(object))}, nil
	}
	if known, ok := c.shapes.Load(r.GroupResource()); ok && !fresh {
		return known.(map[string]*Shape), nil
	}
	data, err := c.core.RESTClient().Get().AbsPath("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", r.GroupResource().String()).DoRaw(ctx)
	if apierrors.IsNotFound(err) {
		return map[string]*Shape{}, nil
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := cmp.Or(err, json.Unmarshal(data, &crd)); err != nil {
		return nil, fmt.Errorf("reading the CRD of %s: %w", r.Kind, err)
	}
	shapes := ShapesOf(&crd)
	c.shapes.Store(r.GroupResource(), shapes)
	return shapes, nil
}

// ShapesOf returns the shape of a CRD's kind in each of its versions.
func ShapesOf(crd *apiextensionsv1.CustomResourceDefinition) map[string]*Shape {
	shapes := map[string]*Shape{}
	for _, version := range crd.Spec.Versions {
		if version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
			version.Schema.OpenAPIV3Schema.XEmbeddedResource = true
			shapes[version.Name] = shapeOfSchema(version.Schema.OpenAPIV3Schema)
		}
	}
	return shapes
}

func shapeOfSchema(p *apiextensionsv1.JSONSchemaProps) *Shape {
	if p == nil || p.Type == "" || p.XPreserveUnknownFields != nil && *p.XPreserveUnknownFields {
		return nil
	}
	s := &Shape{Type: p.Type}
	switch {
	case p.Items != nil:
		s.Elem = shapeOfSchema(p.Items.Schema)
	case p.AdditionalProperties != nil:
		s.Elem = shapeOfSchema(p.AdditionalProperties.Schema)
	case p.Type == "object":
		s.Fields = map[string]*Shape{}
		for name, field := range p.Properties {
			s.Fields[name] = shapeOfSchema(&field)
		}
		if p.XEmbeddedResource {
			maps.Copy(s.Fields, shapeOfType(reflect.TypeFor[metav1.PartialObjectMetadata]()).Fields)
		}
	}
	return s
}

func shapeOfType(t reflect.Type) *Shape { return typeShapes{}.of(t) }

// typeShapes holds the types that have been met, since one may contain itself, as the schema in a CRD does.
type typeShapes map[reflect.Type]*Shape

func (met typeShapes) of(t reflect.Type) *Shape {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if s, ok := met[t]; ok {
		return s
	}
	s := &Shape{Type: typeOf(t)}
	if s.Type == "" || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]()) {
		return nil
	}
	met[t] = s
	switch {
	case t.Kind() == reflect.Struct:
		s.Fields = map[string]*Shape{}
		for field := range t.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				s.Fields[name] = met.of(field.Type)
			} else if field.Anonymous {
				maps.Copy(s.Fields, met.of(field.Type).Fields)
			}
		}
	case s.Type == "object" || s.Type == "array":
		s.Elem = met.of(t.Elem())
	}
	return s
}

// typeOf returns the JSON type of a Go type, or nothing for null or if it cannot tell.
func typeOf(t reflect.Type) string {
	if t == nil || t == reflect.TypeFor[[]byte]() {
		return ""
	}
	return map[reflect.Kind]string{
		reflect.Struct: "object", reflect.Map: "object", reflect.Slice: "array", reflect.String: "string", reflect.Bool: "boolean",
		reflect.Int: "integer", reflect.Int32: "integer", reflect.Int64: "integer", reflect.Float64: "number",
	}[t.Kind()]
}
