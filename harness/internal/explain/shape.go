package explain

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

type shape string

const (
	mapping shape = "a mapping"
	list    shape = "a list"
	text    shape = "text"
	boolean shape = "true or false"
)

// shapes are the types of the fields that decide a verdict. The contract reads
// a field of another type as missing, which would give a wrong answer in silence.
var shapes = map[string]shape{
	"metadata": mapping, "metadata.name": text, "metadata.namespace": text,
	"metadata.labels": mapping, "metadata.annotations": mapping,

	"spec": mapping, "spec.server": text, "spec.failureDomain": text, "spec.controlPlane.": boolean, "spec.paused": boolean,
	"spec.placementConstraint": mapping, "spec.placementConstraint.resourcePool": text,
	"spec.failureDomainSelector": mapping, "spec.failureDomainSelector.matchLabels": mapping, "spec.failureDomainSelector.matchExpressions": list,
	"spec.infrastructureRef": mapping, "spec.topology": mapping,
	"spec.controlPlaneFailureDomains": list, "spec.controlPlaneFailureDomains[]": mapping,
	"spec.failureDomains": list, "spec.failureDomains[].controlPlane": boolean,
	"spec.vpc": mapping, "spec.vpcSubnets": list, "spec.vpcSubnets[]": mapping,

	"status": mapping, "status.ready": boolean, "status.initialization": mapping, "status.initialization.provisioned": boolean,
}

// yaml11 are the words that kubectl reads as booleans.
var yaml11 = map[string]bool{"true": true, "yes": true, "y": true, "on": true, "false": false, "no": false, "n": false, "off": false}

// checkShape reports whether an object can be judged, and spells its booleans as YAML 1.2 does.
func checkShape(d yamlfile.Document, object *yaml.Node, problems *yamlfile.Problems) bool {
	before := len(*problems)
	var walk func(path string, node *yaml.Node)
	walk = func(path string, node *yaml.Node) {
		want, known := shapes[path]
		if !known && node.Kind == yaml.ScalarNode {
			want, known = shapes[path+"."] // A ClusterClass has a mapping of this name.
		}
		if known && !yamlfile.IsNull(node) && !fits(node, want) {
			problems.Addf(d.At(node), "%s must be %s; check its quotes and indentation", path, want)
			return
		}
		switch {
		case node.Kind == yaml.SequenceNode && known:
			for _, item := range node.Content {
				walk(path+"[]", item)
			}
		case node.Kind == yaml.MappingNode && (known || path == "" || strings.HasSuffix(path, "[]")):
			for i := 0; i < len(node.Content); i += 2 {
				walk(strings.TrimPrefix(path+"."+node.Content[i].Value, "."), node.Content[i+1])
			}
		}
	}
	walk("", object)
	if name := yamlfile.Child(yamlfile.Child(object, "metadata"), "name"); len(*problems) == before && (name == nil || name.Value == "" || yamlfile.IsNull(name)) {
		problems.Addf(d.At(object), "the object has no metadata.name; add it")
	}
	return len(*problems) == before
}

func fits(node *yaml.Node, want shape) bool {
	switch want {
	case mapping:
		return node.Kind == yaml.MappingNode
	case list:
		return node.Kind == yaml.SequenceNode
	case boolean:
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
