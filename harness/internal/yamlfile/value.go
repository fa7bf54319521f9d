package yamlfile

import (
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Value converts a node to what encoding/json would give, with whole numbers as int64.
//
// Names stay as written: a scalar is text wherever Kubernetes expects a name or
// a label, and a number that JSON would spell differently, such as 01, is text
// too. File modes keep their octal meaning.
func Value(node *yaml.Node) any { return value(node, "", false) }

func value(node *yaml.Node, key string, text bool) any {
	switch node.Kind {
	case yaml.MappingNode:
		text = key == "labels" || key == "matchLabels" || key == "annotations"
		out := make(map[string]any, len(node.Content)/2)
		for i := 0; i < len(node.Content); i += 2 {
			name := node.Content[i].Value
			out[name] = value(node.Content[i+1], name, text || name == "name" || name == "namespace" || name == "failureDomain")
		}
		return out
	case yaml.SequenceNode:
		out := make([]any, len(node.Content))
		for i, item := range node.Content {
			out[i] = value(item, key, key == "values")
		}
		return out
	default:
		return scalar(node, key, text)
	}
}

func scalar(node *yaml.Node, key string, text bool) any {
	switch {
	case IsNull(node):
		return nil
	case text:
	case node.Tag == "!!bool":
		return strings.EqualFold(node.Value, "true")
	case node.Tag == "!!int":
		n, err := strconv.ParseInt(node.Value, 0, 64)
		if err == nil && (strconv.FormatInt(n, 10) == node.Value || strings.HasSuffix(strings.ToLower(key), "mode")) {
			return n
		}
	case node.Tag == "!!float":
		f, err := strconv.ParseFloat(node.Value, 64)
		leadingZero := len(node.Value) > 1 && node.Value[0] == '0' && node.Value[1] != '.'
		if err == nil && !math.IsInf(f, 0) && !leadingZero {
			return f
		}
	}
	return node.Value
}
