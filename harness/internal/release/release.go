// Package release says what a source has, without compiling it: the kinds and
// fields of its CRDs, its feature gates and its files. Its release line
// decides only whether what it lacks is a loss.
package release

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/version"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/schema"
)

// Release is one source of a provider, or of Cluster API. It is safe for concurrent use.
type Release struct {
	Source *build.Source
	// Definition is adapted to the source, and Extra holds its CRDs and set-up objects. Cluster API has neither.
	Definition *cloud.Definition
	Extra      []build.Object
	// Misfit is a path that the definition needs and the source lacks. Nothing else is then known.
	Misfit string

	// madeUpFor holds what the source lacks, and a variant of the definition does without.
	madeUpFor []string
	args      []string
	kinds     func() map[string]*kind
	gates     sync.Map
}

// kind is one CRD. Its schemas are large, and are read only if a field is asked about.
type kind struct {
	group, storage string
	// versions are all that it lists, and served begins with the preferred one.
	versions, served []string
	schemas          func() schema.Versions
}

// New returns the release that ships these configs. d is nil for Cluster API, and otherwise adapted to the source's paths.
func New(source *build.Source, d *cloud.Definition, extra []build.Object, configs ...*build.Config) *Release {
	r, objects := &Release{Source: source, Extra: extra}, slices.Clone(extra)
	for _, config := range configs {
		r.args, objects = append(r.args, config.Args...), append(objects, config.Objects...)
	}
	r.kinds = sync.OnceValue(func() map[string]*kind { return index(objects) })
	if d != nil {
		for _, v := range d.Variants {
			if v.With != nil {
				continue
			}
			if lack := r.Lacks(Of(*cmp.Or(v.Without, &scenario.Feature{Path: v.Lacks}))); lack != "" {
				r.madeUpFor = append(r.madeUpFor, lack)
			}
		}
		r.Definition = d.With(func(f scenario.Feature) bool { return r.Lacks(Of(f)) == "" })
	}
	return r
}

// index leaves out a CRD that cannot be read, which the API server will refuse with a better message.
func index(objects []build.Object) map[string]*kind {
	kinds := map[string]*kind{}
	for _, object := range objects {
		var head struct {
			Spec struct {
				Group    string
				Names    struct{ Kind string }
				Versions []struct {
					Name            string
					Served, Storage bool
				}
			}
		}
		if object.Kind != build.CRDKind || json.Unmarshal(object.JSON, &head) != nil {
			continue
		}
		k := &kind{group: head.Spec.Group, schemas: sync.OnceValue(func() schema.Versions {
			versions, _ := schema.OfCRD(object.JSON)
			return versions
		})}
		for _, v := range head.Spec.Versions {
			if k.versions = append(k.versions, v.Name); v.Served {
				k.served = append(k.served, v.Name)
			}
			if v.Storage {
				k.storage = v.Name
			}
		}
		slices.SortFunc(k.served, func(a, b string) int { return version.CompareKubeAwareVersionStrings(b, a) })
		kinds[head.Spec.Names.Kind+"."+k.group] = k
	}
	return kinds
}

// String reads like "capv v1.11.3" or "the checkout of capv".
func (r *Release) String() string {
	if r.Source.Provenance == build.Checkout {
		return "the checkout of " + r.Source.Name
	}
	return r.Source.Name + " " + r.Source.Version
}

// Need is a feature as a step uses it.
type Need struct {
	scenario.Feature
	// Steps stands for Field, since a key may have dots.
	Steps []string
	// Written is set for a field that is sent to the API server, which no View applies to.
	Written bool
}

// Of returns the need for a feature.
func Of(f scenario.Feature) Need { return Need{Feature: f, Steps: f.FieldPath()} }

// Lacks names what the release lacks of a need, or returns nothing.
func (r *Release) Lacks(n Need) string {
	switch {
	case n.Gate != "":
		if !r.hasGate(n.Gate) {
			return "feature gate " + n.Gate
		}
	case n.Path != "":
		if _, err := os.Stat(filepath.Join(r.Source.Dir, n.Path)); err != nil {
			return "file " + n.Path
		}
	default:
		return r.lacksField(n)
	}
	return ""
}

func (r *Release) find(group, name string) *kind {
	for _, key := range slices.Sorted(maps.Keys(r.kinds())) {
		if key == name+"."+group || group == "" && strings.HasPrefix(key, name+".") {
			return r.kinds()[key]
		}
	}
	return nil
}

func (r *Release) lacksField(n Need) string {
	group, served, _ := strings.Cut(r.APIVersion(n.APIVersion), "/")
	k := r.find(group, n.Kind)
	switch {
	case k == nil || k.served == nil:
		return "kind " + n.Kind
	case served == "":
		served = k.served[0]
	case !slices.Contains(k.served, served):
		return n.Kind + " of " + n.APIVersion
	}
	if len(n.Steps) == 0 {
		return ""
	}
	s := k.schemas()[served]
	if !n.Written && r.Views(n.APIVersion, k.group+"/"+served) {
		s = ViewSchema(s)
	}
	for i := range n.Steps {
		if _, err := schema.Field(s, n.Steps[:i+1]...); err != nil {
			return fmt.Sprintf("field %s of %s", schema.Dotted(n.Steps[:i+1]), n.Kind)
		}
	}
	return ""
}

// hasGate looks in the shipped arguments and then, since those need not set every gate, for the gate's name in the code.
func (r *Release) hasGate(gate string) bool {
	if slices.ContainsFunc(r.args, func(arg string) bool { return strings.Contains(strings.ReplaceAll(arg, ",", "="), "="+gate+"=") }) {
		return true
	}
	if found, known := r.gates.Load(gate); known {
		return found.(bool)
	}
	found, source := false, os.DirFS(r.Source.Dir)
	_ = fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, entry.IsDir() && path != "." && (entry.Name() == "vendor" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			text, _ := fs.ReadFile(source, path)
			if found = bytes.Contains(text, []byte(strconv.Quote(gate))); found {
				return fs.SkipAll
			}
		}
		return nil
	})
	r.gates.Store(gate, found)
	return found
}

// Strands names a kind that the release stores in a version which the next does not list. The API server would refuse that CRD.
func (r *Release) Strands(next *Release) string {
	for _, key := range slices.Sorted(maps.Keys(r.kinds())) {
		if old, now := r.kinds()[key], next.kinds()[key]; now != nil && !slices.Contains(now.versions, old.storage) {
			return key + " as " + old.storage
		}
	}
	return ""
}
