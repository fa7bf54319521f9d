package explain

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	kubectl "sigs.k8s.io/yaml"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/model"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// yaml11 are the words that kubectl reads as booleans.
var yaml11 = map[string]bool{"true": true, "yes": true, "y": true, "on": true, "false": false, "no": false, "n": false, "off": false}

// deciding are the fields of metadata whose misspelling would leave a zone out as if on purpose.
var deciding = []string{"labels", "namespace"}

// decode returns an object, or nil if a field that decides a verdict is of the wrong type.
func decode(d yamlfile.Document, object *yaml.Node, shapes model.Fields, problems *yamlfile.Problems) history.Object {
	before := len(*problems)
	values := map[string]*yaml.Node{}
	var walk func(path string, node *yaml.Node)
	walk = func(path string, node *yaml.Node) {
		want, known := shapes[path]
		if known && !yamlfile.IsNull(node) && !fits(node, want) {
			problems.Addf(d.At(node), "%s must be %s; check its quotes and indentation", path, want)
			return
		}
		switch {
		case want == model.Values:
			values[path] = node
		case node.Kind == yaml.SequenceNode && known:
			for _, item := range node.Content {
				walk(path+"[]", item)
			}
		case node.Kind == yaml.MappingNode && (known || path == "" || path == "spec.template" || path == "spec.template.spec"):
			for i := 0; i < len(node.Content); i += 2 {
				walk(strings.TrimPrefix(path+"."+node.Content[i].Value, "."), node.Content[i+1])
			}
		}
	}
	walk("", object)
	if metadata := yamlfile.Child(object, "metadata"); metadata != nil {
		for i := 0; i < len(metadata.Content); i += 2 {
			if key := metadata.Content[i]; yamlfile.NearMiss(key.Value, deciding) != "" {
				problems.Addf(d.At(key), "unknown field metadata.%s; %s", key.Value, yamlfile.Suggest(key.Value, deciding))
			}
		}
	}
	if name := yamlfile.Child(yamlfile.Child(object, "metadata"), "name"); len(*problems) == before && (name == nil || name.Value == "" || yamlfile.IsNull(name)) {
		problems.Addf(d.At(object), "the object has no metadata.name; add it")
	}
	if len(*problems) > before {
		return nil
	}
	decoded, _ := yamlfile.Value(object).(map[string]any)
	for path, node := range values {
		// Value takes a field called name or labels to be text, which those of a variable or its schema need not be.
		var value any
		text, err := yaml.Marshal(node)
		if err == nil {
			err = kubectl.Unmarshal(text, &value)
		}
		if err != nil {
			problems.Addf(d.At(node), "%s cannot be read as JSON: %v", path, err)
			return nil
		}
		steps := strings.Split(path, ".")
		history.Object(decoded).Map(steps[:len(steps)-1]...)[steps[len(steps)-1]] = value
	}
	return decoded
}

// fits also spells a boolean as YAML 1.2 does. A blank may become anything.
func fits(node *yaml.Node, want model.Shape) bool {
	if model.HasBlank(node.Value) {
		return true
	}
	switch want {
	case model.Mapping:
		return node.Kind == yaml.MappingNode
	case model.List, model.Values:
		return node.Kind == yaml.SequenceNode
	case model.Boolean:
		value, ok := yaml11[strings.ToLower(node.Value)]
		if !ok || node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
			return false
		}
		node.Tag, node.Value = "!!bool", strconv.FormatBool(value)
		return true
	default:
		node.Tag = "!!str"
		return node.Kind == yaml.ScalarNode
	}
}
