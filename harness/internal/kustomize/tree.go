package kustomize

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// maxParts bounds bases that each include the next more than once.
const maxParts = 200_000

// tree is a kustomization with all that it includes, read and checked before kustomize sees any of it.
type tree struct {
	dir   string
	reach Reach
	// parts are by their real path, and files has them by that of their file.
	parts, files map[string]*part
	read         map[string]bool
	// indivisible is set if any object might depend on any other.
	indivisible bool
}

func newTree(dir string, reach Reach) *tree {
	return &tree{dir: RealPath(dir), reach: reach, parts: map[string]*part{}, files: map[string]*part{}, read: map[string]bool{}}
}

// part is a folder with a kustomization, a file of resources, or one document of such a file.
type part struct {
	// file is the real path of the kustomization or of the resources.
	file          string
	kustomization *types.Kustomization
	// children are a kustomization's resources, or a file's documents.
	children []*part
	document []byte

	// size counts the parts in it, each as often as it is included.
	size int
	// names are those of its objects, unless it is larger than a batch. refers is true if one may name another object.
	names  []string
	refers bool
}

func (p *part) include(other *part) {
	p.size, p.refers = p.size+other.size, p.refers || other.refers
	if p.size <= batchSize {
		p.names = append(p.names, other.names...)
	}
}

// IsKustomization reports whether a file has one of the names that kustomize looks for.
func IsKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// Read parses a kustomization's file, and builds nothing.
func Read(path string) (*types.Kustomization, error) {
	text, err := readFile(path)
	if err == nil {
		_, err = new(aliasBudget).parse(path, text)
	}
	if err != nil {
		return nil, err
	}
	k := &types.Kustomization{}
	if err := k.Unmarshal(text); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	k.FixKustomization()
	return k, cmp.Or(k.CheckEmpty(), refuseRemote(path, k))
}

// load reads a file or a folder of resources, or of plugins' configurations. What is missing is for kustomize to report.
func (t *tree) load(path string, plugins bool) (*part, error) {
	path = RealPath(path)
	key := path
	if plugins {
		key = "plugins in " + path
	}
	if p := t.parts[key]; p != nil {
		return p, nil
	}
	p := &part{size: 1}
	t.parts[key] = p
	switch info, err := os.Stat(path); {
	case err == nil && info.IsDir():
		return p, t.loadFolder(p, path, plugins)
	case err == nil:
		return p, t.loadFile(p, path, plugins)
	}
	return p, nil
}

func (t *tree) loadFile(p *part, path string, plugins bool) error {
	p.file, t.read[path] = path, true
	text, err := readFile(path)
	if err != nil {
		return err
	}
	documents, err := new(aliasBudget).parse(path, text)
	if err == nil && plugins {
		return refuseRemotePlugins(path, text)
	}
	t.files[path] = p
	for _, d := range splitLists(documents) {
		child := &part{document: d.text, size: 1, refers: true}
		if kind, name := yamlfile.Child(d.root, "kind"), yamlfile.Child(yamlfile.Child(d.root, "metadata"), "name"); kind != nil && name != nil {
			child.names, child.refers = []string{name.Value}, slices.Contains(referrers, kind.Value) || kind.Alias != nil || name.Alias != nil
		}
		p.children = append(p.children, child)
		p.include(child)
	}
	return err
}

func (t *tree) loadFolder(p *part, dir string, plugins bool) error {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			continue
		} else if p.file != "" {
			return fmt.Errorf("%s has more than one kustomization; keep one", dir)
		}
		p.file = RealPath(path)
		t.read[p.file], t.indivisible = true, t.indivisible || p.file != path
	}
	if p.file == "" {
		return nil
	}
	k, err := Read(p.file)
	if err != nil {
		return err
	}
	if plugins && !reflect.DeepEqual(*k, types.Kustomization{TypeMeta: k.TypeMeta, MetaData: k.MetaData, Resources: k.Resources, Namespace: k.Namespace, NamePrefix: k.NamePrefix, NameSuffix: k.NameSuffix}) {
		return fmt.Errorf("%s edits the configurations of plugins, which could make one fetch a URL, and simctl fetches nothing; %s", p.file, buildItYourself)
	}
	p.kustomization, t.files[p.file] = k, p
	t.indivisible = t.indivisible || len(k.Vars)+len(k.Configurations)+len(k.Crds)+len(k.OpenAPI) > 0 || k.SortOptions != nil //nolint:staticcheck // Providers still use vars.
	for _, g := range k.ConfigMapGenerator {
		p.names = append(p.names, g.Name)
	}
	for _, g := range k.SecretGenerator {
		p.names = append(p.names, g.Name)
	}
	for i, entry := range slices.Concat(k.Resources, k.Components, k.Generators, k.Transformers, k.Validators) {
		isPlugin := i >= len(k.Resources)+len(k.Components)
		if isPlugin { // Its configuration can be written in place of its path.
			if err := refuseRemotePlugins(p.file, []byte(entry)); err != nil {
				return err
			}
		}
		if !filepath.IsAbs(entry) {
			entry = filepath.Join(dir, entry)
		}
		child, err := t.load(entry, plugins || isPlugin)
		if err != nil {
			return err
		}
		if i < len(k.Resources) {
			p.children = append(p.children, child)
		} else if child.size > batchSize {
			t.indivisible = true
		}
		if p.include(child); p.size > maxParts {
			return fmt.Errorf("%s includes more than the limit of %d objects and files; build its parts one at a time", p.file, maxParts)
		}
	}
	t.indivisible = t.indivisible || len(k.Generators) > 0
	return nil
}

// readFile never waits on a pipe or a device.
func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > int64(yamlfile.Dumped.Bytes):
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB; split it", path, yamlfile.Dumped.Bytes>>20)
	}
	return os.ReadFile(path)
}
