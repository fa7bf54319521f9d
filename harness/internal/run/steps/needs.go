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
	switch a := step.Action().(type) {
	case *AddZones:
		n.objects(d.ZoneObjects()...)
		n.patches(a.Patches)
	case cloud.SharedZoneVerb:
		n.objects(d.SharedZoneObjects()...)
	case *AddCluster:
		if a.Class == nil {
			n.objects(d.Cluster...)
		}
		if a.Class == nil && a.ControlPlane != nil {
			n.objects(d.MachineTemplate)
		}
		n.patches(a.Patches)
	case *Patch:
		n.choice(&a.Object)
		n.written(scenario.Feature{APIVersion: a.Object.APIVersion, Kind: a.Object.Kind}, nil, a.Merge)
	case *Delete:
		n.choice(&a.Object)
	case *scenario.Expect:
		for e := a; e != nil; e = e.Instead {
			n.choice(e.Object)
			if source, ok := e.Claim().(*CEL); ok {
				n.reads(e.Object, string(*source))
			}
		}
	case interface{ authored() []scenario.Object }:
		n.objects(a.authored()...)
	}
	if a, ok := step.Action().(interface{ shipped() string }); ok && a.shipped() != "" {
		n = append(n, release.Of(scenario.Feature{Path: a.shipped()}))
	}
	return n
}

func (t *Template) shipped() string { return t.Path }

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
