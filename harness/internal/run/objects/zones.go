package objects

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// holdFinalizer keeps a deleted zone marked for deletion.
const holdFinalizer = "simctl.x-k8s.io/hold"

// ZoneKey names a zone.
type ZoneKey struct{ Namespace, Name string }

// ZoneKey returns that of a zone as a step names it.
func (s *Store) ZoneKey(namespace, name string) ZoneKey {
	if s.Definition.ZonesClusterScoped() {
		return ZoneKey{Name: name}
	}
	return ZoneKey{s.NamespaceOf(namespace), name}
}

// ZoneTargets returns the objects of a zone, the one that offers it last. A zone that came from a manifest is only that one.
func (s *Store) ZoneTargets(ctx context.Context, namespace, name string) ([]Target, error) {
	key := s.ZoneKey(namespace, name)
	if targets := s.Zones[key]; targets != nil {
		return targets, nil
	}
	resource, err := s.Resolve(ctx, "", s.Definition.ZoneKind())
	return []Target{{resource, key.Namespace, name}}, err
}

// SetHold adds or removes the finalizer. A manager may be changing the list too, hence the optimistic lock.
func (s *Store) SetHold(ctx context.Context, t Target, hold bool) error {
	s.held[t.Key()] = hold
	backoff := retry.DefaultRetry
	backoff.Steps = 50
	return retry.RetryOnConflict(backoff, func() error {
		object, err := s.Client.For(t.Resource, t.Namespace).Get(ctx, t.Name, metav1.GetOptions{})
		if err != nil || slices.Contains(object.GetFinalizers(), holdFinalizer) == hold {
			return Failed("reading", t, err)
		}
		finalizers := slices.DeleteFunc(object.GetFinalizers(), func(f string) bool { return f == holdFinalizer })
		if hold {
			finalizers = append(finalizers, holdFinalizer)
		}
		return s.PatchUnrecorded(ctx, t, scenario.Object{"metadata": scenario.Object{"finalizers": finalizers, "resourceVersion": object.GetResourceVersion()}})
	})
}

// LiveZones names the zones of a namespace that exist and are not marked for deletion. Those of a cloud are in no namespace.
func (s *Store) LiveZones(ctx context.Context, namespace string) ([]string, error) {
	kind := s.Definition.ZoneKind()
	if kind == "" || s.InCloud(kind) {
		return nil, nil
	}
	scope, err := s.Scope(ctx, "", kind, namespace)
	if err == nil {
		err = s.CatchUp(ctx, []history.Scope{scope})
	}
	record := s.History.Record()
	var names []string
	for _, zone := range record.Latest().List(scope) {
		if !zone.Deleting() {
			names = append(names, zone.Name())
		}
	}
	return names, err
}
