// Package kustomize builds kustomizations that may be a stranger's. It fetches nothing,
// runs nothing, and refuses input that would expand without bound.
package kustomize

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// Reach says which files a kustomization may name.
type Reach types.LoadRestrictions

const (
	// OwnFolder is the rule of kubectl kustomize. Other kustomizations may still be anywhere.
	OwnFolder = Reach(types.LoadRestrictionsRootOnly)
	// AnyFolder is what Cluster API's flavors need.
	AnyFolder = Reach(types.LoadRestrictionsNone)
)

// building guards the library's global OpenAPI schema.
var building sync.Mutex

// Build returns a folder's objects as YAML. Even with an error, it returns the real paths of the files that it read.
func Build(dir string, reach Reach) (text []byte, files []string, err error) {
	building.Lock()
	defer building.Unlock()
	t := newTree(dir, reach)
	objects, err := t.build()
	var documents [][]byte
	for _, o := range objects {
		documents = append(documents, o.text)
	}
	return bytes.Join(documents, []byte("---\n")), slices.Sorted(maps.Keys(t.read)), err
}

// RealPath is how kustomize spells a path. Being absolute, it is never taken for a repository.
func RealPath(path string) string {
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func (t *tree) build() (objects []object, err error) {
	defer func() {
		if cause := recover(); cause != nil { // It does so on some malformed patches.
			err = fmt.Errorf("kustomize panicked: %v", cause)
		}
	}()
	root, err := t.load(t.dir, false)
	if err != nil {
		return nil, err
	}
	if objects, ok := t.inBatches(root); ok {
		return objects, nil
	}
	// The files as they were written settle what the batches could not, and give the error.
	return t.run(&disk{replace: func(string) ([]byte, bool) { return nil, false }})
}

// object is one that was built.
type object struct {
	id   string
	text []byte
}

func (t *tree) run(d *disk) ([]object, error) {
	d.FileSystem, d.read = filesys.MakeFsOnDisk(), t.read
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions = types.LoadRestrictions(t.reach)
	if k := t.parts[t.dir].kustomization; k != nil && k.SortOptions != nil {
		options.Reorder = krusty.ReorderOptionUnspecified // Any other gets a warning.
	}
	resources, err := krusty.MakeKustomizer(options).Run(d, t.dir)
	if err = cmp.Or(d.refusal, err); err != nil {
		return nil, err
	}
	var objects []object
	for _, r := range resources.Resources() {
		text, err := r.AsYAML()
		if err != nil {
			return nil, err
		}
		id := r.CurId()
		id.Namespace = id.EffectiveNamespace()
		objects = append(objects, object{id.String(), text})
	}
	return objects, nil
}

// disk is what kustomize sees in one run. It holds every file to the limits, whatever that is read for.
type disk struct {
	filesys.FileSystem
	// replace returns the text that stands in for a file, if one does.
	replace func(path string) ([]byte, bool)
	read    map[string]bool
	served  [][]byte
	aliases aliasBudget
	// refusal is kept, since kustomize takes a file that it cannot read for a folder.
	refusal error
}

func (d *disk) ReadFile(path string) (text []byte, err error) {
	if !d.Exists(path) || d.IsDir(path) {
		return d.FileSystem.ReadFile(path)
	}
	path = RealPath(path)
	text, replaced := d.replace(path)
	if !replaced {
		text, err = readFile(path)
	}
	if err == nil {
		_, err = d.aliases.parse(path, text)
	}
	if d.refusal = cmp.Or(d.refusal, err); d.refusal != nil {
		return nil, d.refusal
	}
	d.read[path], d.served = true, append(d.served, text)
	return text, nil
}

// modern returns a kustomization with other resources, and with today's fields for the deprecated ones,
// of which the library would warn on standard error. Only vars has no exact equivalent.
//
//nolint:staticcheck // It reads the deprecated fields in order to replace them.
func modern(k types.Kustomization, resources []string) []byte {
	var patches []types.Patch
	for _, patch := range k.PatchesStrategicMerge {
		if bytes.ContainsAny([]byte(patch), "{\n") {
			patches = append(patches, types.Patch{Patch: string(patch)})
		} else {
			patches = append(patches, types.Patch{Path: string(patch)})
		}
	}
	k.Resources, k.Patches, k.PatchesStrategicMerge = resources, append(patches, k.Patches...), nil
	if k.CommonLabels != nil {
		k.Labels, k.CommonLabels = append(slices.Clip(k.Labels), types.Label{Pairs: k.CommonLabels, IncludeSelectors: true}), nil
	}
	// Only these three come between the JSON patches and the kustomization's own transformers.
	if len(k.Replicas)+len(k.Images)+len(k.Replacements) == 0 {
		var transformers []string
		for i, p := range k.PatchesJson6902 {
			target, _ := json.Marshal(p.Target)
			transformers = append(transformers, fmt.Sprintf(
				"{apiVersion: builtin, kind: PatchJson6902Transformer, metadata: {name: json-patch-%d}, target: %s, path: %q, jsonOp: %q}", i, target, p.Path, p.Patch))
		}
		k.Transformers, k.PatchesJson6902 = append(transformers, k.Transformers...), nil
	}
	k.MetaData = cmp.Or(k.MetaData, &types.ObjectMeta{}) // A batch may leave it with nothing else.
	text, _ := json.Marshal(k)                           // It came from JSON.
	return text
}
