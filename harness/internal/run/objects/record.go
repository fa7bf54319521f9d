package objects

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/history/recorder"
	"github.com/capi-sim/simctl/harness/internal/release"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// Scope starts recording a kind in a namespace, and returns the scope of its objects.
// A version other than the preferred one is recorded apart, as KIND.APIVERSION.
func (s *Store) Scope(ctx context.Context, apiVersion, kind, namespace string) (history.Scope, error) {
	if apiVersion == "" && s.InCloud(kind) {
		return history.Scope{Kind: kind}, nil
	}
	if kind == history.VMKind && apiVersion == "" {
		return history.Scope{}, result.Blamed(result.BlameInput, fmt.Errorf("provider %s has no cloud with VMs, so there is no %s", s.Definition.Name, kind))
	}
	resource, err := s.Resolve(ctx, apiVersion, kind)
	if err != nil {
		return history.Scope{}, err
	}
	source := recorder.Source{Resource: resource, Scope: history.Scope{Kind: kind, Namespace: resource.In(namespace)}}
	if preferred, err := s.Client.Resolve(ctx, "", kind); err != nil || preferred != resource {
		source.Scope.Kind += "." + resource.APIVersion()
	}
	needs := s.scenario.Needs
	if !resource.Namespaced && !needs.Exclusive && len(s.scenario.Steps) > 0 && slices.Contains(s.Definition.ZoneKinds(), kind) {
		source.Accept = needs.ClaimsZone
	}
	s.recorder.Watch(source)
	return source.Scope, nil
}

// DomainKinds returns the kinds that can define the scenario's failure domains.
func (s *Store) DomainKinds(ctx context.Context) []string {
	kinds := append(s.Definition.ZoneKinds(), s.Definition.InfrastructureKind())
	if s.scenario.Needs.Exclusive {
		kinds = append(kinds, cloud.Kinds(s.Definition.SharedZoneObjects())...)
	}
	for _, kind := range s.Definition.Plugin.LocateReads {
		// An older release may lack it.
		if _, err := s.Client.Resolve(ctx, "", kind); err == nil {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// recordDefaults starts recording what every report shows of a namespace.
func (s *Store) recordDefaults(ctx context.Context, namespace string) error {
	kinds := append(s.DomainKinds(ctx), capi.ClusterKind)
	if s.scenario.Needs.Kubeadm {
		kinds = append(kinds, capi.MachineKind, "KubeadmControlPlane", "MachineDeployment")
	} else if s.scenario.Needs.Machines {
		kinds = append(kinds, capi.MachineKind)
	}
	for _, kind := range kinds {
		scope, err := s.Scope(ctx, "", kind, namespace)
		if err != nil {
			return err
		}
		if !slices.Contains(s.Defaults, scope) {
			s.Defaults = append(s.Defaults, scope)
			s.History.Add(history.Event{Type: history.Watching, Scope: &scope})
		}
	}
	return nil
}

// InCloud reports whether objects of a kind come from the simulator and not from the API server.
func (s *Store) InCloud(kind string) bool {
	return slices.Contains(s.Definition.Plugin.Kinds, kind) || s.workloads.records(kind)
}

// CatchUp returns once the history has every write so far to the scopes.
func (s *Store) CatchUp(ctx context.Context, scopes []history.Scope) error {
	s.Cloud.Sync()
	return s.recorder.Sync(ctx, slices.DeleteFunc(slices.Clone(scopes), func(scope history.Scope) bool { return s.InCloud(scope.Kind) }))
}

// Recorded returns every scope of the API server that is being recorded.
func (s *Store) Recorded() []history.Scope { return s.recorder.Scopes() }

// Watch starts recording those of some scopes that are not being recorded.
func (s *Store) Watch(ctx context.Context, scopes []history.Scope) error {
	for _, scope := range scopes {
		if s.InCloud(scope.Kind) || s.recorder.Watches(scope) {
			continue
		}
		if _, err := s.Scope(ctx, "", scope.Kind, scope.Namespace); err != nil {
			return err
		}
	}
	return nil
}

// MoveTo goes on with another API server, or the same one, once a move is over. Nothing of either is recorded meanwhile.
func (s *Store) MoveTo(ctx context.Context, move func() (*kube.Client, error)) error {
	s.recorder.Close()
	var err, resumed error
	s.Client, err = move()
	s.recorder, resumed = s.recorder.Resume(ctx, s.Client)
	return cmp.Or(err, resumed)
}

// Upgrade goes on with another release of the provider, or the same one, once its CRDs have been replaced.
//
// The API server ends the watches of a CRD that changes, and may serve no new one until the manager
// converts for it. So recording stops meanwhile, and then takes in what it has missed.
func (s *Store) Upgrade(ctx context.Context, to *release.Release, install func() error) error {
	s.former, s.Release, s.Definition = append(s.former, s.Release), to, to.Definition
	s.recorder.Close()
	err := install()
	if err == nil {
		_, err = s.Client.Resources(ctx)
	}
	if err != nil {
		return err
	}
	// What was read in the preferred version is read in the one that is preferred now.
	preferred := func(old kube.Resource) kube.Resource {
		now, _ := s.Client.Resolve(ctx, "", old.Kind)
		return cmp.Or(now, old)
	}
	for i := range s.Created {
		s.Created[i].Resource = preferred(s.Created[i].Resource)
	}
	for _, targets := range s.Zones {
		for i := range targets {
			targets[i].Resource = preferred(targets[i].Resource)
		}
	}
	s.recorder, err = s.recorder.Reopen(ctx, func(source recorder.Source) kube.Resource {
		if source.Scope.Kind != source.Resource.Kind {
			return source.Resource
		}
		return preferred(source.Resource)
	})
	return err
}
