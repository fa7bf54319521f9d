// Package toolbox gathers the programs and manifests that some scenarios need,
// with the user's checkouts and versions in place of the pins. It builds
// nothing until it is asked for, and nothing twice.
package toolbox

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/release"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// CoreGates are the feature gates of the pinned Cluster API managers.
var CoreGates = []string{
	"ClusterTopology", "InPlaceUpdates", "KubeadmBootstrapFormatIgnition", "MachinePool", "MachineSetPreflightChecks",
	"MachineTaintPropagation", "MachineWaitForVolumeDetachConsiderVolumeAttachments", "PriorityQueue", "ReconcilerRateLimiting", "RuntimeSDK",
}

const coreModule = "sigs.k8s.io/cluster-api"

var coreLayouts = map[string]build.Layout{
	scenario.CoreManager:         {Main: ".", Kustomize: "config/default"},
	scenario.BootstrapManager:    {Main: "bootstrap/kubeadm", Kustomize: "bootstrap/kubeadm/config/default"},
	scenario.ControlPlaneManager: {Main: "controlplane/kubeadm", Kustomize: "controlplane/kubeadm/config/default"},
}

// Toolbox is safe for concurrent use, and is quickest when asked for many things at once.
type Toolbox struct {
	Cache *build.Cache
	// Cover builds the managers under test to count statements: the provider's, and Cluster API's if that is overridden.
	Cover bool
	// Probes holds those for the checkout of a component.
	Probes    map[string]build.Probes
	overrides Overrides

	sources  memo[build.Origin, *build.Source]
	rendered memo[managerKey, build.Manager]
	managers memo[managerKey, *build.Manager]
	releases memo[releaseKey, *release.Release]
	programs memo[string, build.Program]

	mu   sync.Mutex
	used map[result.Component]bool
}

type managerKey struct {
	definition    *cloud.Definition
	name, version string
}

// New returns a toolbox. A checkout is built once for it, so a later edit needs a new one.
func New(cache *build.Cache, overrides Overrides) *Toolbox {
	return &Toolbox{Cache: cache, overrides: overrides, used: map[result.Component]bool{}}
}

// Overrides returns what the user put in place of the pins.
func (t *Toolbox) Overrides() Overrides { return t.overrides }

// source returns the code of a definition's provider, or of Cluster API if that is nil.
// A version, if given, takes precedence over an override.
func (t *Toolbox) source(ctx context.Context, d *cloud.Definition, version string) (*build.Source, error) {
	origin := originOf(d)
	if override, ok := t.overrides[origin.Name]; ok {
		origin.Version, origin.Checkout = override.Version, override.Checkout
	}
	if version != "" {
		origin.Version, origin.Checkout = version, ""
	}
	return t.sources.get(origin, func() (*build.Source, error) {
		s, err := t.Cache.Source(ctx, origin)
		if err == nil {
			t.use(s.Name, s.Version, s.Provenance)
		}
		return s, err
	})
}

func (t *Toolbox) use(name, version string, provenance build.Provenance) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.used[result.Component{Name: name, Version: version, Source: string(provenance)}] = true
}

func keyOf(d *cloud.Definition, name, version string) managerKey {
	if _, core := coreLayouts[name]; core {
		return managerKey{nil, name, version}
	}
	return managerKey{d.Of(name), name, version}
}

// Manager returns one of Cluster API's managers, or one of the definition's, by name. version may be empty.
func (t *Toolbox) Manager(ctx context.Context, d *cloud.Definition, name, version string) (*build.Manager, error) {
	return t.managers.get(keyOf(d, name, version), func() (*build.Manager, error) {
		m, err := t.Rendered(ctx, d, name, version)
		if err != nil {
			return nil, err
		}
		return t.Cache.Manager(ctx, m)
	})
}

// Rendered is Manager without the build.
func (t *Toolbox) Rendered(ctx context.Context, d *cloud.Definition, name, version string) (build.Manager, error) {
	key := keyOf(d, name, version)
	return t.rendered.get(key, func() (build.Manager, error) { return t.render(ctx, key.definition, name, version) })
}

func (t *Toolbox) render(ctx context.Context, d *cloud.Definition, name, version string) (build.Manager, error) {
	var layout build.Layout
	_, core := coreLayouts[name]
	source, err := t.source(ctx, d, version)
	if err != nil {
		return build.Manager{}, err
	}
	if !core {
		adapted := d.For(source.Dir)
		layout = build.Layout{Main: adapted.Main, Kustomize: adapted.Kustomize, Variables: adapted.Variables, Private: !d.BuiltIn}
	} else {
		layout = coreLayout(source, name)
	}
	_, overridden := t.overrides[source.Name]
	layout.Name, layout.Cover = name, t.Cover && version == "" && (!core || overridden)
	if source.Provenance == build.Checkout {
		layout.Probes = t.Probes[source.Name]
	}
	m, err := t.Cache.Render(ctx, source, layout)
	if err == nil && !core && d.Extension {
		m.Config = m.Config.WithExtension(name)
	}
	return m, err
}

// Clusterctl returns clusterctl, from the same source as Cluster API's managers.
func (t *Toolbox) Clusterctl(ctx context.Context) (string, error) {
	program, err := t.program("clusterctl", func() (build.Program, error) {
		source, err := t.source(ctx, nil, "")
		if err != nil {
			return build.Program{}, err
		}
		path, err := t.Cache.Binary(ctx, source, "clusterctl", "cmd/clusterctl")
		return build.Program{Name: "clusterctl", Path: path, Version: source.Version, Provenance: source.Provenance}, err
	})
	return program.Path, err
}

// ControlPlane returns one program of the control plane.
func (t *Toolbox) ControlPlane(ctx context.Context, name string) (build.Program, error) {
	return t.program(name, func() (build.Program, error) { return t.Cache.ControlPlane(ctx, name) })
}

// Kind returns kind's command.
func (t *Toolbox) Kind(ctx context.Context) (build.Program, error) {
	return t.program(build.KindName, func() (build.Program, error) { return t.Cache.Kind(ctx) })
}

func (t *Toolbox) program(name string, find func() (build.Program, error)) (build.Program, error) {
	return t.programs.get(name, func() (build.Program, error) {
		p, err := find()
		if err == nil {
			t.use(name, p.Version, p.Provenance)
		}
		return p, err
	})
}

// Components lists what has been asked for so far.
func (t *Toolbox) Components() []result.Component {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.SortedFunc(maps.Keys(t.used), func(a, b result.Component) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version))
	})
}
