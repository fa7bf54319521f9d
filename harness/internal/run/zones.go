package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// holdFinalizer keeps a deleted zone marked for deletion.
const holdFinalizer = "simctl.x-k8s.io/hold"

// goneWithin is how long a deleted zone may take to go before it is created again.
const goneWithin = scenario.DefaultWithin

type zoneKey struct{ namespace, name string }

func (x *execution) zoneKey(namespace, name string) zoneKey {
	if x.definition.Zone.ClusterScoped {
		return zoneKey{name: name}
	}
	return zoneKey{x.namespaceOf(namespace), name}
}

func (x *execution) renderZone(ctx context.Context, templates []scenario.Object, name string, step *scenario.AddZones) ([]scenario.Object, error) {
	variables, err := x.cloud.AddZone(ctx, name, step)
	if err != nil {
		return nil, fmt.Errorf("making zone %s in the cloud: %w", name, err)
	}
	objects := render(templates, x.variables().With(variables, cloud.Variables{"NAME": name, "NAMESPACE": x.namespaceOf(step.Namespace)}))
	addLabels(objects[len(objects)-1], step.Labels)
	return objects, nil
}

func (x *execution) addZones(ctx context.Context, step *scenario.AddZones) error {
	namespace, err := x.namespace(ctx, step.Namespace)
	if err != nil {
		return err
	}
	// The cloud goes first, so that the writes follow each other closely.
	zones := make([][]scenario.Object, len(step.Names))
	for i, name := range step.Names {
		if zones[i], err = x.renderZone(ctx, x.definition.Zone.Objects, name, step); err != nil {
			return err
		}
		if err := x.makeWay(ctx, x.zones[x.zoneKey(step.Namespace, name)]); err != nil {
			return err
		}
	}
	if x.zones == nil {
		x.zones = map[zoneKey][]target{}
	}
	for i, name := range step.Names {
		if x.zones[x.zoneKey(step.Namespace, name)], err = x.createAll(ctx, namespace, zones[i], step.Patches); err != nil {
			return err
		}
	}
	return nil
}

// makeWay waits for what is left of a deleted zone to go, so that it can be created again.
func (x *execution) makeWay(ctx context.Context, old []target) error {
	for _, t := range old {
		if err := x.remove(ctx, t); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		bounded, cancel := context.WithTimeout(ctx, goneWithin)
		err := x.awaitGone(bounded, t)
		cancel()
		if errors.Is(err, context.DeadlineExceeded) {
			return result.Blamed(result.BlameProvider, fmt.Errorf("the deleted %s is still there after %s, so it cannot be created again", t, goneWithin))
		} else if err != nil {
			return err
		}
	}
	return nil
}

// awaitGone waits until an object, or every object of a kind in a namespace if it has no name, is gone.
func (x *execution) awaitGone(ctx context.Context, t target) error {
	scope, err := x.scope(ctx, "", t.resource.Kind, t.namespace)
	if err != nil {
		return err
	}
	scope.Name = t.name
	if err := x.recorder.Sync(ctx, []history.Scope{scope}); err != nil {
		return err
	}
	for {
		record, more := x.history.Snapshot(scope)
		if (check.Absent{Choice: check.Choice{Scope: scope}}).Eval(record.Latest()).OK {
			return nil
		}
		select {
		case <-more:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (x *execution) addAvailabilityZones(ctx context.Context, step *scenario.AddAvailabilityZones) error {
	for _, name := range step.Names {
		objects, err := x.renderZone(ctx, x.definition.AvailabilityZone, name, &scenario.AddZones{})
		if err != nil {
			return err
		}
		if _, err := x.createAll(ctx, x.base, objects, nil); err != nil {
			return err
		}
	}
	return nil
}

// zoneTargets returns the objects of a zone, the one that offers it last. A zone that came from a manifest is only that one.
func (x *execution) zoneTargets(ctx context.Context, namespace, name string) ([]target, error) {
	key := x.zoneKey(namespace, name)
	if targets := x.zones[key]; targets != nil {
		return targets, nil
	}
	kinds := x.zoneKinds()
	resource, err := x.resolve(ctx, "", kinds[len(kinds)-1])
	return []target{{resource, key.namespace, name}}, err
}

func (x *execution) deleteZones(ctx context.Context, step *scenario.DeleteZones) error {
	for _, name := range step.Names {
		targets, err := x.zoneTargets(ctx, step.Namespace, name)
		if err != nil {
			return err
		}
		zone, text := targets[len(targets)-1], "%s deleted"
		if step.Hold {
			if err := x.setHold(ctx, zone, true); err != nil {
				return err
			}
			text = "%s marked for deletion"
		}
		// What the zone refers to is left to the provider, which may need it to finish, or may delete it itself.
		if err := x.remove(ctx, zone); err != nil {
			return err
		}
		x.changed(text, zone)
	}
	return nil
}

func (x *execution) releaseZones(ctx context.Context, step *scenario.ReleaseZones) error {
	for _, name := range step.Names {
		targets, err := x.zoneTargets(ctx, step.Namespace, name)
		if err != nil {
			return err
		}
		zone := targets[len(targets)-1]
		if err := x.setHold(ctx, zone, false); err != nil {
			return err
		}
		x.changed("%s released", zone)
	}
	return nil
}

// setHold adds or removes the finalizer. A manager may be changing the list too, hence the optimistic lock.
func (x *execution) setHold(ctx context.Context, t target, hold bool) error {
	backoff := retry.DefaultRetry
	backoff.Steps = 50
	return retry.RetryOnConflict(backoff, func() error {
		object, err := x.Client.For(t.resource, t.namespace).Get(ctx, t.name, metav1.GetOptions{})
		if err != nil || slices.Contains(object.GetFinalizers(), holdFinalizer) == hold {
			return blameWrite("reading", t, err)
		}
		finalizers := slices.DeleteFunc(object.GetFinalizers(), func(f string) bool { return f == holdFinalizer })
		if hold {
			finalizers = append(finalizers, holdFinalizer)
		}
		return x.mergePatch(ctx, t, scenario.Object{"metadata": scenario.Object{"finalizers": finalizers, "resourceVersion": object.GetResourceVersion()}})
	})
}

// liveZones names the zones of a namespace that exist and are not marked for deletion.
func (x *execution) liveZones(ctx context.Context, namespace string) ([]string, error) {
	kinds := x.zoneKinds()
	if len(kinds) == 0 {
		return nil, nil
	}
	scope, err := x.scope(ctx, "", kinds[len(kinds)-1], namespace)
	if err == nil {
		err = x.catchUp(ctx, []history.Scope{scope})
	}
	record, _ := x.history.Snapshot(scope)
	var names []string
	for _, zone := range record.Latest().List(scope) {
		if !zone.Deleting() {
			names = append(names, zone.Name())
		}
	}
	return names, err
}
