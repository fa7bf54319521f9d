package template

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// EditUnrendered is Edit for a template whose variables clusterctl has yet to substitute, as are those of the edits.
// It keeps the quoting, which decides what type a variable's value will have.
func EditUnrendered(text []byte, edits []scenario.Edit) ([]byte, error) {
	if len(edits) == 0 {
		return text, nil
	}
	objects, err := Objects(text)
	if err == nil {
		objects, err = Edit(objects, edits, nil)
	}
	if err != nil {
		return nil, err
	}
	styles := map[use]yaml.Style{}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		eachUse(&document, "", func(u use, node *yaml.Node) { styles[u] = node.Style })
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	for _, object := range objects {
		var document yaml.Node
		if err := document.Encode(object); err != nil {
			return nil, err
		}
		eachUse(&document, "", func(u use, node *yaml.Node) {
			if style, known := styles[u]; known {
				node.Style = style
			}
		})
		if err := encoder.Encode(&document); err != nil {
			return nil, err
		}
	}
	err = encoder.Close()
	return out.Bytes(), err
}

// use is a value that holds a variable, with the keys that lead to it. It has no index, since an edit can shift a list.
type use struct{ keys, value string }

func eachUse(node *yaml.Node, keys string, visit func(use, *yaml.Node)) {
	if node.Kind == yaml.ScalarNode && strings.Contains(node.Value, "${") {
		visit(use{keys, node.Value}, node)
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			eachUse(child, keys+"/"+node.Content[i-1].Value, visit)
		} else {
			eachUse(child, keys, visit)
		}
	}
}
