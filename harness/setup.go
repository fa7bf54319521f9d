package harness

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/build/toolbox"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/run"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/scenario/catalog"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Setup builds the named components, or all of them, so that later runs need no
// network. Of the selection it uses Providers and ProviderFiles.
func Setup(ctx context.Context, selection Selection, names []string, output io.Writer) error {
	return setup(ctx, selection, names, "", output)
}

// Export is Setup, and then copies the components to a new folder. A simctl that
// has that folder beside it, named simctl-components, runs them without Go.
func Export(ctx context.Context, selection Selection, names []string, dir string, output io.Writer) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(dir); err == nil {
		return badInput(fmt.Errorf("--export: %s exists; name a new folder", dir))
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return badInput(fmt.Errorf("--export: %w", err))
	}
	return setup(ctx, selection, names, dir, output)
}

func setup(ctx context.Context, selection Selection, names []string, export string, output io.Writer) error {
	set, err := load(catalog.Query{ProviderFiles: selection.ProviderFiles, Providers: selection.Providers, AllowEmpty: true})
	if err != nil {
		return err
	}
	known := []string{build.Etcd, build.APIServer, build.ControllerManager, build.KindName, scenario.CoreManager}
	for _, name := range slices.Sorted(maps.Keys(set.Definitions)) {
		d := set.Definitions[name]
		for _, manager := range d.Managers(false)[1:] {
			if family := d.Of(manager).Family; !slices.Contains(known, family) {
				known = append(known, family)
			}
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return badInput(fmt.Errorf("unknown component %q; %s", name, yamlfile.Suggest(name, known)))
		}
	}
	if len(names) == 0 {
		names = known
		for _, d := range set.Definitions {
			names = slices.DeleteFunc(names, func(name string) bool { return name == d.Family && d.Plugin.Unsupported != "" })
		}
	}

	for _, name := range slices.Sorted(maps.Keys(selection.Providers)) {
		if !slices.Contains(names, name) {
			return badInput(fmt.Errorf("--provider %s=%s has no effect, since %[1]s is not among the components to build", name, selection.Providers[name]))
		}
	}

	r, err := run.New(run.Config{})
	if err != nil {
		return err
	}
	defer r.Close()
	tools := r.Toolbox(set.Overrides, printer(output))
	builds, building := errgroup.WithContext(ctx)
	for _, name := range names {
		setUp(building, builds, tools, set, name)
	}
	if err := builds.Wait(); err != nil {
		return err
	}
	for _, c := range tools.Components() {
		_, _ = fmt.Fprintf(output, "%-24s %s (%s)\n", c.Name, c.Version, c.Source)
		if source := build.Provenance(c.Source); export != "" && source == build.Checkout {
			return badInput(fmt.Errorf("--export takes only pins and versions, and %s is a checkout", c.Name))
		} else if export != "" && source == build.Assets {
			return badInput(fmt.Errorf("--export takes only what simctl builds, and %s was supplied; unset KUBEBUILDER_ASSETS, or run: simctl cache clear assets", c.Name))
		}
	}
	if export == "" {
		return nil
	}
	return tools.Cache.Export(ctx, export)
}

func setUp(ctx context.Context, builds *errgroup.Group, tools *toolbox.Toolbox, set *catalog.Set, name string) {
	switch name {
	case build.Etcd, build.APIServer, build.ControllerManager:
		builds.Go(func() error { return toolbox.Err(tools.ControlPlane(ctx, name)) })
	case build.KindName:
		builds.Go(func() error { return toolbox.Err(tools.Kind(ctx)) })
	case scenario.CoreManager:
		builds.Go(func() error { return toolbox.Err(tools.Release(ctx, nil, "")) })
		for _, manager := range []string{scenario.CoreManager, scenario.BootstrapManager, scenario.ControlPlaneManager} {
			builds.Go(func() error { return toolbox.Err(tools.Manager(ctx, nil, manager, "")) })
		}
		builds.Go(func() error { return toolbox.Err(tools.Clusterctl(ctx)) })
	}
	for _, d := range set.Definitions {
		if d.Of(name) != nil {
			builds.Go(func() error { return setUpProvider(ctx, tools, d) })
		}
	}
}

func setUpProvider(ctx context.Context, tools *toolbox.Toolbox, d *cloud.Definition) error {
	// A run compares the release with the pin, to tell what it lacks from a scenario's mistake.
	if _, err := tools.Reference(ctx, d); err != nil {
		return err
	}
	r, err := tools.Release(ctx, d, "")
	if err != nil || r.Misfit != "" {
		return err
	}
	for _, name := range d.Managers(false)[1:] {
		if _, err := tools.Manager(ctx, d, name, ""); err != nil {
			return err
		}
	}
	return nil
}
