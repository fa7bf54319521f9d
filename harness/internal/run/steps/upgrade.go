package steps

import (
	"cmp"
	"context"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/env"
	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/history/recorder"
	"github.com/capi-sim/simctl/harness/internal/release"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// view returns a recorded object as a reference reads it, whichever release wrote it.
func (x *Execution) view(ref *scenario.ObjectRef, object history.Object) history.Object {
	for _, r := range append(slices.Clip(x.former), x.Release) {
		if r.Views(ref.APIVersion, object.Text("apiVersion")) {
			return release.View(object)
		}
	}
	return object
}

// switchRelease starts a stopped manager from another source, with its CRDs, webhooks and RBAC.
//
// The API server ends the watches of a CRD that changes, and may serve no new one until the manager
// converts for it. So recording stops meanwhile, and then takes in what it has missed.
func (x *Execution) switchRelease(ctx context.Context, spec env.ManagerSpec, version string) error {
	if spec.Name == x.Definition.Family {
		r, err := x.Tools.Release(ctx, x.Original, version)
		if err != nil {
			return err
		}
		x.former = append(x.former, x.Release)
		x.Release, x.Definition, spec.Flags = r, r.Definition, r.Definition.Flags
	}
	x.recorder.Close()
	err := x.Upgrade(ctx, spec, x.Release.Extra)
	if err == nil {
		_, err = x.Client.Resources(ctx)
	}
	if err != nil {
		return err
	}
	// What was read in the preferred version is read in the one that is preferred now.
	preferred := func(old kube.Resource) kube.Resource {
		now, _ := x.Client.Resolve(ctx, "", old.Kind)
		return cmp.Or(now, old)
	}
	for i := range x.created {
		x.created[i].resource = preferred(x.created[i].resource)
	}
	for _, targets := range x.zones {
		for i := range targets {
			targets[i].resource = preferred(targets[i].resource)
		}
	}
	x.recorder, err = x.recorder.Reopen(ctx, func(s recorder.Source) kube.Resource {
		if s.Scope.Kind != s.Resource.Kind {
			return s.Resource
		}
		return preferred(s.Resource)
	})
	return err
}
