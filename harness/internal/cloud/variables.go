package cloud

import (
	"fmt"
	"maps"
	"regexp"

	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// Variables are the values of ${NAME} in object templates, manifests and patches: any JSON value, or nil for "not set".
//
// Substitution works on parsed objects, so a value can never change their
// structure. A string that is exactly one variable becomes its value, whatever
// the type, and is left out if that is nil. A name that is not a variable stays
// as written, and $${NAME} becomes ${NAME}.
//
// The runner sets NAMESPACE everywhere; NAME in the templates of a zone, a
// cluster and a machine template; and for a cluster SELECTOR, ZONES (names),
// ZONE_REFS (a list of {name}), ENDPOINT_HOST and ENDPOINT_PORT.
type Variables map[string]any

var reference = regexp.MustCompile(`\$?\$\{(\w+)\}`)

// With returns the variables together with others, which take precedence.
func (v Variables) With(others ...Variables) Variables {
	out := Variables{}
	maps.Copy(out, v)
	for _, other := range others {
		maps.Copy(out, other)
	}
	return out
}

// Text substitutes the variables in a string.
func (v Variables) Text(s string) string {
	return reference.ReplaceAllStringFunc(s, func(match string) string {
		switch value, ok := v[match[2:len(match)-1]]; {
		case match[1] == '$':
			return match[1:]
		case !ok:
			return match
		case value == nil:
			return ""
		default:
			return fmt.Sprint(value)
		}
	})
}

// Object returns a copy of a template with the variables substituted.
func (v Variables) Object(template scenario.Object) scenario.Object {
	out := make(scenario.Object, len(template))
	for key, item := range template {
		if value, keep := v.value(item); keep {
			out[v.Text(key)] = value
		}
	}
	return out
}

func (v Variables) value(template any) (value any, keep bool) {
	switch t := template.(type) {
	case scenario.Object:
		return v.Object(t), true
	case []any:
		out := make([]any, 0, len(t))
		for _, item := range t {
			if value, keep := v.value(item); keep {
				out = append(out, value)
			}
		}
		return out, true
	case string:
		if m := reference.FindStringSubmatch(t); m != nil && m[0] == t && t[1] != '$' {
			if value, ok := v[m[1]]; ok {
				return value, value != nil
			}
		}
		return v.Text(t), true
	}
	return template, true
}

// Unknown returns the names in a string that are no variable.
func (v Variables) Unknown(s string) []string {
	var names []string
	for _, m := range reference.FindAllStringSubmatch(s, -1) {
		if _, known := v[m[1]]; !known && m[0][1] != '$' {
			names = append(names, m[1])
		}
	}
	return names
}
