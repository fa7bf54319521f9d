package harness

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/build/toolbox"
	"github.com/capi-sim/simctl/harness/internal/run"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/scenario/catalog"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Setup builds the named components, or all of them, so that later runs need no
// network. Of the selection it uses Providers and ProviderFiles.
func Setup(ctx context.Context, selection Selection, names []string, output io.Writer) error {
	set, err := load(catalog.Query{ProviderFiles: selection.ProviderFiles, Providers: selection.Providers, AllowEmpty: true})
	if err != nil {
		return err
	}
	known := []string{build.Etcd, build.APIServer, build.ControllerManager, scenario.CoreManager}
	for _, name := range slices.Sorted(maps.Keys(set.Definitions)) {
		if family := set.Definitions[name].Family; !slices.Contains(known, family) {
			known = append(known, family)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return badInput(fmt.Errorf("unknown component %q; %s", name, yamlfile.Suggest(name, known)))
		}
	}
	if len(names) == 0 {
		names = known
	}

	r, err := run.New(run.Config{})
	if err != nil {
		return err
	}
	defer r.Close()
	tools := r.Toolbox(set.Overrides, printer(output))
	for _, name := range names {
		if err := setUp(ctx, tools, set, name); err != nil {
			return err
		}
	}
	for _, c := range tools.Components() {
		_, _ = fmt.Fprintf(output, "%-24s %s (%s)\n", c.Name, c.Version, c.Source)
	}
	return nil
}

func setUp(ctx context.Context, tools *toolbox.Toolbox, set *catalog.Set, name string) error {
	switch name {
	case build.Etcd, build.APIServer, build.ControllerManager:
		_, err := tools.ControlPlane(ctx, name)
		return err
	case scenario.CoreManager:
		if _, err := tools.Release(ctx, nil, ""); err != nil {
			return err
		}
		for _, manager := range []string{scenario.CoreManager, scenario.BootstrapManager, scenario.ControlPlaneManager} {
			if _, err := tools.Manager(ctx, nil, manager, ""); err != nil {
				return err
			}
		}
		_, err := tools.Clusterctl(ctx)
		return err
	}
	for _, d := range set.Definitions {
		if d.Family != name {
			continue
		}
		r, err := tools.Release(ctx, d, "")
		if err == nil && r.Misfit == "" {
			_, err = tools.Manager(ctx, d, name, "")
		}
		if _, overridden := set.Overrides[name]; err == nil && overridden {
			// A run compares the release with the pin, to tell what it lacks from a scenario's slip.
			_, err = tools.Reference(ctx, d)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
