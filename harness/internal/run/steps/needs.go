package steps

import (
	"maps"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/release"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/scenario/expression"
	"github.com/capi-sim/simctl/harness/internal/schema"
)

// Needs returns the kinds, fields, gates and files that a valid step names, itself or through the definition's templates.
func Needs(step *scenario.Step, d *cloud.Definition) []release.Need {
	var n needs
	traits := VerbOf(step).Traits()
	if traits.Templates != nil {
		n.objects(traits.Templates(d)...)
	}
	n.objects(traits.Objects...)
	n.patches(traits.Patches)
	for _, use := range traits.Uses {
		n.choice(use.Ref)
		if use.CEL != "" {
			n.reads(use.Ref, use.CEL)
		}
		if use.Merge != nil {
			n.written(scenario.Feature{APIVersion: use.Ref.APIVersion, Kind: use.Ref.Kind}, nil, use.Merge)
		}
	}
	if traits.Shipped != "" {
		n = append(n, release.Of(scenario.Feature{Path: traits.Shipped}))
	}
	return n
}

type needs []release.Need

func (n *needs) objects(objects ...scenario.Object) {
	for _, object := range objects {
		n.written(scenario.Feature{APIVersion: history.Object(object).Text("apiVersion"), Kind: history.Object(object).Text("kind")}, nil, object)
	}
}

func (n *needs) patches(patches Patches) {
	for _, kind := range slices.Sorted(maps.Keys(patches)) {
		n.written(scenario.Feature{Kind: kind}, nil, patches[kind])
	}
}

func (n *needs) written(kind scenario.Feature, path []string, value any) {
	*n = append(*n, release.Need{Feature: kind, Steps: path, Written: true})
	switch value := value.(type) {
	case scenario.Object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			n.written(kind, append(slices.Clip(path), key), value[key])
		}
	case []any:
		for _, item := range value {
			n.written(kind, append(slices.Clip(path), schema.Each), item)
		}
	}
}

func (n *needs) choice(ref *scenario.ObjectRef) {
	if ref == nil || ref.Cluster != "" {
		return
	}
	n.read(ref, nil)
	if ref.Where != "" {
		n.reads(ref, string(ref.Where))
	}
	if ref.From != nil {
		n.choice(&ref.From.Object)
		n.read(&ref.From.Object, strings.Split(ref.From.Path, "."))
	}
}

func (n *needs) read(ref *scenario.ObjectRef, path []string) {
	*n = append(*n, release.Need{Feature: scenario.Feature{APIVersion: ref.APIVersion, Kind: ref.Kind}, Steps: path})
}

// reads notes the fields of an expression. One that it tests with has() counts too, since a release that could not write it would pass !has().
func (n *needs) reads(ref *scenario.ObjectRef, source string) {
	// Validation has compiled it.
	if predicate, err := expression.Compile(source); err == nil && ref.Cluster == "" {
		for _, read := range predicate.Reads {
			n.read(ref, read)
		}
	}
}
