package kustomize

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/provider"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

const buildItYourself = "build it with kubectl kustomize, and give simctl the output"

var (
	// Kustomize clones an entry of folderKeys that looks like a repository, and downloads an entry of either that is a URL.
	folderKeys = regexp.MustCompile(`(?i)^(resources|components|generators|transformers|validators)$`)
	fileKeys   = regexp.MustCompile(`(?i)^(paths?|files|envs?|crds|configurations|patchesStrategicMerge|targetFilePath)$`)
	repository = regexp.MustCompile(`(?i)^(git::|https?:|[a-z]+://|[a-z][a-z0-9-]*@|github\.com[/:])`)
	webAddress = regexp.MustCompile(`(?i)^([^=\n]*=)?https?:`)
	// The values below dataKeys are the user's own, and name no files.
	dataKeys = regexp.MustCompile(`^(commonAnnotations|annotations|commonLabels|labels)$`)
)

// refuseRemote checks a kustomization or a plugin's configuration as kustomize has decoded it, so that no spelling hides anything.
func refuseRemote(file string, configuration any) error {
	text, err := json.Marshal(configuration)
	if err != nil {
		return err
	}
	var decoded any
	if err := json.Unmarshal(text, &decoded); err != nil {
		return err
	}
	return new(aliasBudget).checkValue(file, "", decoded)
}

func (b *aliasBudget) checkValue(file, key string, value any) (err error) {
	switch v := value.(type) {
	case string:
		if folderKeys.MatchString(key) && repository.MatchString(v) || fileKeys.MatchString(key) && webAddress.MatchString(v) {
			return fmt.Errorf("%s needs %s, and simctl fetches nothing; %s", file, credentials.ReplaceAllString(v, "//"), buildItYourself)
		}
		if strings.Contains(v, "*") { // It may be a patch, or a configuration.
			_, err = b.parse(file+", in "+key, []byte(v))
		}
	case []any:
		for i := 0; i < len(v) && err == nil; i++ {
			err = b.checkValue(file, key, v[i])
		}
	case map[string]any:
		if key == "helmCharts" {
			return fmt.Errorf("%s needs a Helm chart, and simctl fetches nothing; %s", file, buildItYourself)
		}
		for name, item := range v {
			if err == nil && !dataKeys.MatchString(name) {
				err = b.checkValue(file, name, item)
			}
		}
	}
	return err
}

var credentials = regexp.MustCompile(`//[^/]*@`)

// refuseRemotePlugins checks the configurations in a text whose aliases are within the limit. Kustomize runs only its built-in plugins, and not Helm.
func refuseRemotePlugins(file string, text []byte) (err error) {
	configurations, _ := provider.NewDepProvider().GetResourceFactory().SliceFromBytes(text) // Text that does not parse configures nothing.
	for i := 0; i < len(configurations) && err == nil; i++ {
		err = refuseRemote(file, configurations[i])
	}
	return err
}

// aliasBudget counts the values that aliases add, without expanding them.
type aliasBudget struct{ used int }

// document is a part of a file, whose root is nil if it is not YAML.
type document struct {
	text []byte
	root *yaml.Node
}

// separator is where kustomize cuts a file. It then parses each part alone.
var separator = regexp.MustCompile(`\n---.*\n`)

// parse fails only if the budget runs out. What else is wrong with the text is for kustomize to say.
func (b *aliasBudget) parse(file string, text []byte) ([]document, error) {
	var documents []document
	start, line := 0, 0
	for _, cut := range append(separator.FindAllIndex(text, -1), []int{len(text), len(text)}) {
		// Each keeps the separator after it, so that any choice of them can be joined.
		d := document{text: text[start:cut[1]]}
		var node yaml.Node
		if yaml.Unmarshal(text[start:cut[0]], &node) == nil && len(node.Content) > 0 {
			d.root = node.Content[0]
			if alias := b.spend(d.root, map[*yaml.Node]int{}); alias != nil {
				return nil, fmt.Errorf("%s:%d: aliases expand to more than the limit of %d values; use fewer", file, line+alias.Line, yamlfile.Dumped.AliasNodes)
			}
		}
		documents, start, line = append(documents, d), cut[1], line+bytes.Count(d.text, []byte("\n"))
	}
	return documents, nil
}

// spend records the expanded size of each node, and returns the alias that overdraws the budget, if one does.
func (b *aliasBudget) spend(node *yaml.Node, sizes map[*yaml.Node]int) *yaml.Node {
	const bytesPerValue = 256
	size := 1 + len(node.Value)/bytesPerValue
	if node.Alias != nil {
		// An anchor has no size yet if the alias is inside it, and would expand for ever.
		size = sizes[node.Alias]
		if b.used += size; size == 0 || b.used > yamlfile.Dumped.AliasNodes {
			return node
		}
	}
	for _, child := range node.Content {
		if alias := b.spend(child, sizes); alias != nil {
			return alias
		}
		size += sizes[child]
	}
	sizes[node] = size
	return nil
}
