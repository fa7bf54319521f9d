package explain

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-sim/simctl/harness/internal/kustomize"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// kustomization is as much of one as says which files and folders are its parts.
type kustomization struct {
	APIVersion                                             string `yaml:"apiVersion"`
	Kind                                                   string
	Resources, Bases, Components, Generators, Transformers []string
	Patches                                                []struct{ Path string }
	OlderPatches                                           []string `yaml:"patchesStrategicMerge"`

	file string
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
			parts[kustomize.RealPath(filepath.Join(dir, path))] = true
		}
	}
	return parts
}

// readKustomization returns nil for any other file. What is wrong with one is for kustomize to say.
func readKustomization(path string) *kustomization {
	if !kustomize.IsKustomization(path) {
		return nil
	}
	k := &kustomization{file: kustomize.RealPath(path)}
	text, problems := yamlfile.Load(path, yamlfile.Authored)
	_ = yaml.Unmarshal(text, k)
	if problems != nil || strings.HasPrefix(k.APIVersion, "kustomize.toolkit.fluxcd.io/") { // Flux's own kind often has this file name.
		return nil
	}
	return k
}

// build reads what kubectl kustomize prints for a folder, and adds the files that went into it to used.
func (r *reader) build(dir string, used map[string]bool) bool {
	text, files, err := kustomize.Build(dir, kustomize.OwnFolder)
	if err != nil {
		problem := yamlfile.Problem{At: yamlfile.Position{File: dir}, Message: "the kustomization cannot be built: " + strings.Join(strings.Fields(err.Error()), " ")}
		if strings.Contains(problem.Message, "is not in or below") {
			problem.Message += "; pipe kubectl kustomize --load-restrictor LoadRestrictionsNone to -f -"
		}
		var kinds []string
		for _, path := range files {
			kinds = append(kinds, r.mentionedIn(path)...)
		}
		r.refuse(yamlfile.Problems{problem}, nil, kinds)
		return false
	}
	for _, path := range files {
		used[path] = true
	}
	r.origin = dir
	r.stream(filepath.Clean(dir)+" (as built)", bytes.NewReader(text))
	r.origin = ""
	return true
}
