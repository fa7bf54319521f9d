package template

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"

	"go.yaml.in/yaml/v3"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// The provider's name and version in the repository. The name is none that clusterctl knows an address for.
const (
	repositoryProvider = "simctl"
	repositoryVersion  = "v1.0.0"
	// Provider is both, as clusterctl takes them.
	Provider = repositoryProvider + ":" + repositoryVersion
)

// ConfigIn returns the path of the clusterctl config that Write puts in a folder.
func ConfigIn(dir string) string { return filepath.Join(dir, "clusterctl.json") }

// Repository is a local provider repository.
type Repository struct {
	// Template is the cluster template that has no flavor, if there is one.
	Template []byte
	// Flavors holds the other cluster templates, and Classes that of each ClusterClass, by name.
	Flavors, Classes map[string][]byte
	Variables        map[string]string
}

// Write lays out the repository and a clusterctl config in a folder, and returns the flags that make clusterctl use them.
func (r Repository) Write(dir string) ([]string, error) {
	release := filepath.Join(dir, "infrastructure-"+repositoryProvider, repositoryVersion)
	if err := os.MkdirAll(release, 0o700); err != nil {
		return nil, err
	}
	settings := map[string]any{"providers": []map[string]string{{
		"name": repositoryProvider, "type": "InfrastructureProvider", "url": filepath.Join(release, "infrastructure-components.yaml"),
	}}}
	for name, value := range r.Variables {
		settings[name] = value
	}
	data, err := json.Marshal(settings)
	if err != nil {
		return nil, err
	}
	config := ConfigIn(dir)
	files := map[string][]byte{config: data}
	if r.Template != nil {
		files[filepath.Join(release, "cluster-template.yaml")] = r.Template
	}
	for name, text := range r.Flavors {
		files[filepath.Join(release, "cluster-template-"+name+".yaml")] = text
	}
	for name, text := range r.Classes {
		files[filepath.Join(release, "clusterclass-"+name+".yaml")] = text
	}
	for path, text := range files {
		if err := os.WriteFile(path, text, 0o600); err != nil {
			return nil, err
		}
	}
	return []string{"--config", config, "--infrastructure", Provider}, nil
}

// WithClassNamespace returns a template whose Clusters refer to their class in a namespace.
// It keeps the quoting, which decides what type a variable's value will have.
func WithClassNamespace(text []byte, namespace string) ([]byte, error) {
	var out bytes.Buffer
	decoder, encoder := yaml.NewDecoder(bytes.NewReader(text)), yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	found := false
	for {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		d := yamlfile.Document{Root: node.Content[0]}
		if topology := yamlfile.Child(yamlfile.Child(d.Root, "spec"), "topology"); topology != nil && d.Kind() == "Cluster" {
			found = true
			if ref := yamlfile.Child(topology, "classRef"); ref != nil {
				set(ref, "namespace", namespace)
			} else {
				// This is its place before v1beta2.
				set(topology, "classNamespace", namespace)
			}
		}
		if err := encoder.Encode(&node); err != nil {
			return nil, err
		}
	}
	if !found {
		return nil, errors.New("it has no Cluster with a topology; remove classNamespace")
	}
	err := encoder.Close()
	return out.Bytes(), err
}

func set(mapping *yaml.Node, key, value string) {
	if yamlfile.Child(mapping, key) == nil {
		mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, &yaml.Node{})
	}
	yamlfile.Child(mapping, key).SetString(value)
}
