package scenario

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// YAML writes the scenario as people do: keys in the format's order, and each step on a line.
func (s *Scenario) YAML() ([]byte, error) {
	data, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	var root yaml.Node
	if err := yaml.Unmarshal(data, &root); err != nil {
		return nil, err
	}
	restyle(root.Content[0], 0)
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(&root); err != nil {
		return nil, err
	}
	if err := encoder.Close(); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// restyle puts the keys of each slot in its place. It uses block style down to each step's verb, and below that only around text of several lines.
func restyle(node *yaml.Node, depth int) (block bool) {
	node.Style = 0
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if slices.Contains(slots, node.Content[i].Value) {
			node.Content = slices.Replace(node.Content, i, i+2, node.Content[i+1].Content...)
		}
	}
	block = strings.Contains(node.Value, "\n")
	for _, child := range node.Content {
		block = restyle(child, depth+1) || block || depth < 3 && child.Kind == yaml.MappingNode
	}
	if !block && depth > 0 && node.Kind != yaml.ScalarNode {
		node.Style = yaml.FlowStyle
	}
	return block
}
