package steps

import (
	"context"
	"fmt"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/history/recorder"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// scope starts recording a kind in a namespace, and returns the scope of its objects.
// A version other than the preferred one is recorded apart, as KIND.APIVERSION.
func (x *Execution) scope(ctx context.Context, apiVersion, kind, namespace string) (history.Scope, error) {
	if apiVersion == "" && x.inCloud(kind) {
		return history.Scope{Kind: kind}, nil
	}
	if kind == history.VMKind && apiVersion == "" {
		return history.Scope{}, result.Blamed(result.BlameInput, fmt.Errorf("provider %s has no cloud with VMs, so there is no %s", x.Definition.Name, kind))
	}
	resource, err := x.resolve(ctx, apiVersion, kind)
	if err != nil {
		return history.Scope{}, err
	}
	source := recorder.Source{Resource: resource, Scope: history.Scope{Kind: kind, Namespace: resource.In(namespace)}}
	if preferred, err := x.Client.Resolve(ctx, "", kind); err != nil || preferred != resource {
		source.Scope.Kind += "." + resource.APIVersion()
	}
	needs := x.Scenario.Needs
	if !resource.Namespaced && !needs.Exclusive && len(x.Scenario.Steps) > 0 && slices.Contains(x.zoneKinds(), kind) {
		source.Accept = needs.ClaimsZone
	}
	x.recorder.Watch(source)
	return source.Scope, nil
}

func (x *Execution) zoneKinds() []string { return x.Definition.ZoneKinds() }

// domainKinds returns the kinds that can define the scenario's failure domains.
func (x *Execution) domainKinds() []string {
	kinds := append(x.zoneKinds(), x.Definition.InfrastructureKind())
	if x.Scenario.Needs.Exclusive {
		kinds = append(kinds, cloud.Kinds(x.Definition.SharedZoneObjects())...)
	}
	return kinds
}

// recordDefaults starts recording what every report shows of a namespace.
func (x *Execution) recordDefaults(ctx context.Context, namespace string) error {
	kinds := append(x.domainKinds(), capi.ClusterKind)
	if x.Scenario.Needs.Kubeadm {
		kinds = append(kinds, capi.MachineKind, "KubeadmControlPlane", "MachineDeployment")
	}
	for _, kind := range kinds {
		scope, err := x.scope(ctx, "", kind, namespace)
		if err != nil {
			return err
		}
		if !slices.Contains(x.defaults, scope) {
			x.defaults = append(x.defaults, scope)
		}
	}
	return nil
}

// inCloud reports whether objects of a kind come from the simulator and not from the API server.
func (x *Execution) inCloud(kind string) bool {
	return slices.Contains(x.Definition.Plugin.Kinds, kind) || x.workloads.records(kind)
}

// catchUp returns once the history has every write so far to the scopes.
func (x *Execution) catchUp(ctx context.Context, scopes []history.Scope) error {
	x.cloud.Sync()
	return x.recorder.Sync(ctx, slices.DeleteFunc(slices.Clone(scopes), func(s history.Scope) bool { return x.inCloud(s.Kind) }))
}

// hop places a kind on the way that a change travels, for the timeline.
func (x *Execution) hop(kind string) string {
	switch {
	case slices.Contains(x.zoneKinds(), kind), slices.Contains(cloud.Kinds(x.Definition.SharedZoneObjects()), kind):
		return "zone"
	case kind == x.Definition.InfrastructureKind():
		return "infrastructure"
	case kind == capi.ClusterKind:
		return "cluster"
	case kind == capi.MachineKind:
		return "machine"
	case x.inCloud(kind):
		return "cloud"
	}
	return ""
}
