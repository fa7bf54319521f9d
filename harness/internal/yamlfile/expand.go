package yamlfile

import "go.yaml.in/yaml/v3"

// aliasTextUnit is how many bytes of text count as one more aliased value, so
// that aliases of one long string are bounded too.
const aliasTextUnit = 256

// expander copies a tree with its aliases and merge keys resolved, within limits.
type expander struct {
	file string
	// skipped is the number of lines before the text.
	skipped  int
	limits   Limits
	problems *Problems
	aliased  int
	refused  bool
}

// expand copies node. alias is the outermost alias being expanded, if any.
func (x *expander) expand(node *yaml.Node, depth int, alias *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		if alias == nil {
			alias = node
		}
		node = node.Alias
	}
	out := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.ShortTag(), Value: node.Value, Line: node.Line + x.skipped}
	if !x.admit(node, depth, alias) {
		return out
	}
	if node.Kind == yaml.MappingNode {
		out.Content = x.mapping(node, depth, alias)
		return out
	}
	for _, item := range node.Content {
		out.Content = append(out.Content, x.expand(item, depth+1, alias))
	}
	return out
}

func (x *expander) admit(node *yaml.Node, depth int, alias *yaml.Node) bool {
	at := Position{File: x.file, Line: node.Line + x.skipped}
	if alias != nil {
		at.Line = alias.Line + x.skipped
		x.aliased += 1 + len(node.Value)/aliasTextUnit
	}
	switch {
	case x.refused:
	case depth > x.limits.Depth:
		x.refused = true
		x.problems.Addf(at, "nested deeper than the limit of %d levels; flatten it, and check that no alias refers to itself", x.limits.Depth)
	case x.aliased > x.limits.AliasNodes:
		x.refused = true
		x.problems.Addf(at, "aliases expand to more than the limit of %d values; use fewer", x.limits.AliasNodes)
	}
	return !x.refused
}

func (x *expander) mapping(node *yaml.Node, depth int, alias *yaml.Node) []*yaml.Node {
	var content, merged []*yaml.Node
	lines := map[string]int{}
	for i := 0; i < len(node.Content) && !x.refused; i += 2 {
		key, value := x.expand(node.Content[i], depth+1, alias), x.expand(node.Content[i+1], depth+1, alias)
		at := Position{File: x.file, Line: key.Line}
		switch first, duplicate := lines[key.Value]; {
		case x.refused:
		case key.Kind != yaml.ScalarNode:
			x.problems.Addf(at, "a key must be text; quote a value that starts with { or [")
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case duplicate:
			x.problems.Addf(at, "duplicate key %q, first on line %d; remove one of them", key.Value, first)
		default:
			lines[key.Value] = key.Line
			content = append(content, key, value)
		}
	}
	for _, source := range merged {
		if source.Kind != yaml.MappingNode {
			x.problems.Addf(Position{File: x.file, Line: source.Line}, "<< merges mappings only")
			continue
		}
		for i := 0; i < len(source.Content); i += 2 {
			if key := source.Content[i]; lines[key.Value] == 0 {
				lines[key.Value] = key.Line
				content = append(content, key, source.Content[i+1])
			}
		}
	}
	return content
}
