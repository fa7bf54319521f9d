package toolbox

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/release"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

type releaseKey struct {
	definition *cloud.Definition
	dir        string
}

// Release returns what a definition's provider has, or Cluster API if that is nil, and compiles nothing.
// Without a version it is the one under test.
func (t *Toolbox) Release(ctx context.Context, d *cloud.Definition, version string) (*release.Release, error) {
	source, err := t.source(ctx, d, version)
	if err != nil {
		return nil, err
	}
	return t.release(ctx, d, source)
}

// Reference returns the release that scenarios are written for: the one that would run if the user had chosen none.
func (t *Toolbox) Reference(ctx context.Context, d *cloud.Definition) (*release.Release, error) {
	source, err := t.Cache.Source(ctx, originOf(d))
	if err != nil {
		return nil, err
	}
	return t.release(ctx, d, source)
}

func originOf(d *cloud.Definition) build.Origin {
	if d == nil {
		return build.Origin{Name: scenario.CoreManager, Module: coreModule}
	}
	return build.Origin{Name: d.Family, Module: d.Source.Module, Version: d.Source.Version, Checkout: d.Source.Checkout, ModFile: d.Source.ModFile}
}

func (t *Toolbox) release(ctx context.Context, d *cloud.Definition, source *build.Source) (*release.Release, error) {
	return t.releases.get(releaseKey{d, source.Dir}, func() (*release.Release, error) {
		if d == nil {
			return t.coreRelease(ctx, source)
		}
		return t.providerRelease(ctx, d.For(source.Dir), source)
	})
}

func coreLayout(source *build.Source, name string) build.Layout {
	// Since v1.14 the core manager has a folder of its own.
	if name == scenario.CoreManager && exists(filepath.Join(source.Dir, "core", "main.go")) {
		return build.Layout{Main: "core", Kustomize: "core/config/default"}
	}
	return coreLayouts[name]
}

func (t *Toolbox) coreRelease(ctx context.Context, source *build.Source) (*release.Release, error) {
	var configs []*build.Config
	for name := range coreLayouts {
		config, err := t.Cache.Config(ctx, source, coreLayout(source, name))
		if err != nil {
			return nil, err
		}
		configs = append(configs, config)
	}
	r := release.New(source, nil, nil, configs...)
	if lack := r.Lacks(release.Of(scenario.Feature{APIVersion: "cluster.x-k8s.io/v1beta2", Kind: "Cluster"})); lack != "" {
		return nil, result.Blamed(result.BlameInput, fmt.Errorf("%s has no %s, which simctl creates; v1.10 and older are past their end of life, so use v1.13 or later", r, lack))
	}
	return r, nil
}

func (t *Toolbox) providerRelease(ctx context.Context, d *cloud.Definition, source *build.Source) (*release.Release, error) {
	// A path that the definition's own source lacks is a slip in the definition.
	if own := originOf(d); source.Checkout != own.Checkout || source.Provenance != build.Checkout && source.Version != own.Version {
		for _, path := range d.Paths() {
			if !exists(filepath.Join(source.Dir, path)) {
				return &release.Release{Source: source, Definition: d, Misfit: path}, nil
			}
		}
	}
	config, err := t.Cache.Config(ctx, source, build.Layout{Kustomize: d.Kustomize, Variables: d.Variables})
	if err != nil {
		return nil, err
	}
	extra, err := t.extra(ctx, d, source)
	if err != nil {
		return nil, err
	}
	return release.New(source, d, extra, config), nil
}

// extra returns the CRDs and set-up objects of a definition.
func (t *Toolbox) extra(ctx context.Context, d *cloud.Definition, source *build.Source) (objects []build.Object, err error) {
	for _, crds := range d.CRDs {
		dir := source.Dir
		if crds.Module != "" {
			if dir, err = t.Cache.Module(ctx, crds.Module, crds.Version, crds.Sum); err != nil {
				return nil, err
			}
		}
		if crds.Optional && !exists(filepath.Join(dir, crds.Path)) {
			continue
		}
		read, err := t.Cache.CRDs(ctx, filepath.Join(dir, crds.Path), crds.Module != "" || source.Provenance != build.Checkout)
		if err != nil {
			return nil, result.Blamed(result.BlameInput, yamlfile.Problem{At: crds.At, Message: err.Error()})
		}
		objects = append(objects, read...)
	}
	for _, object := range d.Setup {
		data, err := json.Marshal(object)
		if err != nil {
			return nil, err
		}
		u := unstructured.Unstructured{Object: object}
		objects = append(objects, build.Object{Kind: u.GetKind(), Name: u.GetName(), JSON: data})
	}
	return objects, nil
}
