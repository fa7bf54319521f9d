// Package schema holds the OpenAPI schema of a kind, and says which fields its objects can have.
package schema

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Versions holds the schema of a kind in each of its API versions. A schema that is nil, or has no type, allows anything.
type Versions map[string]*spec.Schema

// Each is the step of a path that goes to every item or value.
const Each = "[]"

// Dotted writes a path as a user would.
func Dotted(path []string) string { return strings.ReplaceAll(strings.Join(path, "."), "."+Each, Each) }

// Field returns the schema at a path, or says why no object has that path.
func Field(s *spec.Schema, path ...string) (*spec.Schema, error) {
	for i, step := range path {
		switch {
		case s == nil || s.Type == nil:
			return nil, nil
		case s.AdditionalProperties != nil:
			s = s.AdditionalProperties.Schema
		case step == Each && s.Items != nil:
			s = s.Items.Schema
		case step == Each:
			return nil, nil
		case !s.Type.Contains("object"):
			return nil, fmt.Errorf("has no field %s; %s is of type %s", Dotted(path[:i+1]), Dotted(path[:i]), s.Type[0])
		default:
			field, known := s.Properties[step]
			if !known {
				return nil, fmt.Errorf("has no field %s; %s", Dotted(path[:i+1]), yamlfile.Suggest(step, slices.Collect(maps.Keys(s.Properties))))
			}
			s = &field
		}
	}
	return s, nil
}

// Check says why an object, or a merge patch for one, does not fit a schema, or returns nil.
func Check(s *spec.Schema, object map[string]any) error { return check(s, nil, object) }

func check(root *spec.Schema, path []string, value any) error {
	s, err := Field(root, path...)
	if s == nil || s.Type == nil {
		return err
	}
	numbers := []string{"integer", "number"}
	got, want := jsonType(reflect.TypeOf(value)), s.Type[0]
	if got != "" && got != want && (!slices.Contains(numbers, got) || !slices.Contains(numbers, want)) {
		return fmt.Errorf("has a field %s of type %s, not %s", Dotted(path), want, got)
	}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			err = cmp.Or(err, check(root, append(slices.Clip(path), key), value[key]))
		}
	case []any:
		for _, item := range value {
			err = cmp.Or(err, check(root, append(slices.Clip(path), Each), item))
		}
	}
	return err
}
