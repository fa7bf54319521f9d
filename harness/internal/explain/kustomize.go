package explain

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// kustomization is as much of one as says which files and folders are its parts.
type kustomization struct {
	APIVersion                                             string `yaml:"apiVersion"`
	Kind                                                   string
	Resources, Bases, Components, Generators, Transformers []string
	Patches                                                []struct{ Path string }
	OlderPatches                                           []string `yaml:"patchesStrategicMerge"`
}

// partsOf returns the real paths of the files and folders that kustomizations name.
func partsOf(all map[string]*kustomization) map[string]bool {
	parts := map[string]bool{}
	for dir, k := range all {
		paths := slices.Concat(k.Resources, k.Bases, k.Components, k.Generators, k.Transformers, k.OlderPatches)
		for _, patch := range k.Patches {
			paths = append(paths, patch.Path)
		}
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return path == "" }) {
			parts[realPath(filepath.Join(dir, path))] = true
		}
	}
	return parts
}

// readKustomization returns nil for any other file. What is wrong with one is for kustomize to say.
func readKustomization(path string) *kustomization {
	if !slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path)) {
		return nil
	}
	k := &kustomization{}
	text, problems := yamlfile.Load(path, yamlfile.Authored)
	_ = yaml.Unmarshal(text, k)
	if problems != nil || strings.HasPrefix(k.APIVersion, "kustomize.toolkit.fluxcd.io/") { // Flux's own kind often has this file name.
		return nil
	}
	return k
}

// build reads what kubectl kustomize prints for a folder, and adds the files that went into it to used.
func (r *reader) build(dir string, used map[string]bool) bool {
	disk := &localDisk{FileSystem: filesys.MakeFsOnDisk(), read: map[string][]byte{}}
	text, err := disk.build(dir)
	if err != nil {
		problem := yamlfile.Problem{At: yamlfile.Position{File: dir}, Message: "the kustomization cannot be built: " + strings.Join(strings.Fields(err.Error()), " ")}
		if disk.remote != "" {
			problem.Message = fmt.Sprintf("the kustomization needs %s, and explain fetches nothing; pipe kubectl kustomize to -f -", disk.remote)
		}
		if strings.Contains(problem.Message, "is not in or below") {
			problem.Message += "; pipe kubectl kustomize --load-restrictor LoadRestrictionsNone to -f -"
		}
		var kinds []string
		for _, text := range disk.read {
			kinds = append(kinds, r.mentions(text)...)
		}
		r.refuse(yamlfile.Problems{problem}, nil, kinds)
		return false
	}
	for path := range disk.read {
		used[path] = true
	}
	r.origin = dir
	r.stream(filepath.Clean(dir)+" (as built)", bytes.NewReader(text))
	r.origin = ""
	return true
}

// localDisk records what kustomize reads, and keeps from it any file that would send it to the network.
type localDisk struct {
	filesys.FileSystem
	read   map[string][]byte
	remote string
}

func (d *localDisk) build(dir string) (text []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil { // It does so on some malformed patches.
			err = fmt.Errorf("kustomize panicked: %v", cause)
		}
	}()
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	resources, err := krusty.MakeKustomizer(options).Run(d, realPath(dir))
	if err != nil {
		return nil, err
	}
	return resources.AsYaml()
}

func (d *localDisk) ReadFile(path string) ([]byte, error) {
	text, err := d.FileSystem.ReadFile(path)
	if err != nil {
		return nil, err
	}
	d.read[path] = text
	if d.findRemote(text, slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))); d.remote != "" {
		return nil, fmt.Errorf("%s is remote", d.remote)
	}
	return text, nil
}

var (
	// Kustomize clones an entry of folderKeys that looks like a repository, and downloads an entry of either that is a URL.
	folderKeys = []string{"resources", "bases", "components", "generators", "transformers", "validators"}
	fileKeys   = []string{"path", "paths", "files", "env", "envs", "crds", "configurations", "patches", "patchesstrategicmerge", "targetfilepath"}
	webAddress = regexp.MustCompile(`(?i)^([^=\s]+=)?https?:`)
	repository = regexp.MustCompile(`(?i)^(git::|[a-z]+://|[^/\s]+@|github\.com[/:])`)
)

// findRemote looks through a kustomization, or the configurations of kustomize's built-in plugins.
func (d *localDisk) findRemote(text []byte, isKustomization bool) {
	type visit struct {
		key  string
		node *yaml.Node
	}
	seen := map[visit]bool{}
	var walk func(key string, node *yaml.Node, configures bool)
	walk = func(key string, node *yaml.Node, configures bool) {
		if node.Alias != nil && !seen[visit{key, node.Alias}] {
			seen[visit{key, node.Alias}] = true
			walk(key, node.Alias, configures)
		}
		if version := yamlfile.Child(node, "apiVersion"); version != nil && version.Value == konfig.BuiltinPluginApiVersion {
			configures = true
		}
		for i, child := range node.Content {
			if node.Kind != yaml.MappingNode {
				walk(key, child, configures)
			} else if i%2 == 1 {
				walk(strings.ToLower(node.Content[i-1].Value), child, configures)
			}
		}
		switch folder := slices.Contains(folderKeys, key); {
		case !configures || node.Kind != yaml.ScalarNode:
		case folder && repository.MatchString(node.Value), slices.Contains(fileKeys, key) && webAddress.MatchString(node.Value):
			d.remote = node.Value
		case folder: // A plugin's configuration can be written in place of its path.
			d.findRemote([]byte(node.Value), false)
		}
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		// A node, unlike a map, takes the duplicate keys that kustomize may.
		var root yaml.Node
		if decoder.Decode(&root) != nil {
			return
		}
		walk("", &root, isKustomization)
	}
}
