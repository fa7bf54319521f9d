package steps

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Patches holds a JSON merge patch for each kind that a verb creates, applied before creation.
type Patches map[string]scenario.Object

func (p Patches) validate(v *scenario.Validator, at yamlfile.Position, kinds []string) {
	for _, kind := range slices.Sorted(maps.Keys(p)) {
		if v.Provider.Name != "" && !slices.Contains(kinds, kind) {
			v.Addf(at.Field("patches"), "this step creates no %s; %s", kind, yamlfile.Suggest(kind, kinds))
		}
	}
}

// AddZones creates all that makes a working zone, in the cloud and in Kubernetes.
type AddZones struct {
	Names     []string          `json:"names"`
	Labels    map[string]string `json:"labels,omitempty" doc:"Go on the object that offers the zone, such as the Zone or the VSphereDeploymentZone."`
	Namespace string            `json:"namespace,omitempty"`
	Patches   Patches           `json:"patches,omitempty" doc:"A JSON merge patch for each kind, applied before the object is created."`
	Cloud     yamlfile.Added    `json:"+addZones,omitzero"`

	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (a *AddZones) Summary() string { return "addZones " + words(a.Names) + scenario.In(a.Namespace) }

// Validate implements scenario.Action.
func (a *AddZones) Validate(v *scenario.Validator) {
	checkZoneStep(v, a.At, "addZones", a.Namespace)
	v.Labels(a.At.Field("labels"), a.Labels)
	a.Patches.validate(v, a.At, v.Provider.ZoneKinds)
	v.Added(a.At, scenario.ZoneFields, a.Cloud)
	v.CreateZones(a.At, v.Provider.ZoneKinds, a.Namespace, a.Names)
	if kind := v.Provider.ZoneKind(); v.Provider.InCloud(kind) {
		if merge, ok := a.Patches[kind]; ok {
			checkCloudWrite(v, a.At.Field("patches"), kind, merge)
		}
	} else if v.Provider.ZonesClusterScoped {
		for _, name := range a.Names {
			v.Claim("zone", name)
		}
		v.Needs.Exclusive = v.Needs.Exclusive || !v.Provider.ZonesIsolated
	}
}

// DeleteZones deletes zones.
type DeleteZones struct {
	Names     []string `json:"names"`
	Namespace string   `json:"namespace,omitempty"`
	Hold      bool     `json:"hold,omitempty" doc:"A finalizer keeps them marked for deletion until releaseZones."`

	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (d *DeleteZones) Summary() string {
	return "deleteZones " + words(d.Names) + scenario.In(d.Namespace)
}

// Validate implements scenario.Action.
func (d *DeleteZones) Validate(v *scenario.Validator) {
	checkZoneStep(v, d.At, "deleteZones", d.Namespace)
	v.SomeZones(d.At, d.Names)
	for _, name := range d.Names {
		zone := v.Zone(d.At.Field("names"), d.Namespace, name)
		if zone == nil {
			continue
		}
		if zone.Deleted && !zone.Held && !zone.Patched && !v.Unsure {
			v.Addf(d.At.Field("names"), "zone %q is already deleted; remove it here, or add it again first", name)
		}
		zone.Deleted, zone.Held = true, zone.Held || d.Hold
	}
}

// ReleaseZones removes the finalizer that holds deleted zones.
type ReleaseZones struct {
	Names     []string `json:"names"`
	Namespace string   `json:"namespace,omitempty"`

	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (r *ReleaseZones) Summary() string {
	return "releaseZones " + words(r.Names) + scenario.In(r.Namespace)
}

// Validate implements scenario.Action.
func (r *ReleaseZones) Validate(v *scenario.Validator) {
	checkZoneStep(v, r.At, "releaseZones", r.Namespace)
	v.SomeZones(r.At, r.Names)
	if v.Provider.InCloud(v.Provider.ZoneKind()) {
		v.Supports(r.At, false, "releaseZones")
		return
	}
	for _, name := range r.Names {
		zone := v.Zone(r.At.Field("names"), r.Namespace, name)
		if zone == nil {
			continue
		}
		if !zone.Held && !v.Unsure {
			v.Addf(r.At.Field("names"), "zone %q is not held; delete it with hold: true first", name)
		}
		zone.Held = false
	}
}

func checkZoneStep(v *scenario.Validator, at yamlfile.Position, verb, namespace string) {
	kind := v.Provider.ZoneKind()
	v.Supports(at, kind != "", verb)
	for _, key := range []string{"namespace", "hold", "labels"} {
		if v.Provider.InCloud(kind) && at.Has(key) {
			v.Addf(at.Field(key), "the zones of %s exist only in its cloud, so they have no %s; remove it", v.Provider.Name, key)
		}
	}
	v.Namespace(at, namespace)
}

func words(names []string) string { return strings.Join(names, " ") }

// holdFinalizer keeps a deleted zone marked for deletion.
const holdFinalizer = "simctl.x-k8s.io/hold"

// goneWithin is how long a deleted zone may take to go before it is created again.
const goneWithin = scenario.DefaultWithin

type zoneKey struct{ namespace, name string }

func (x *Execution) zoneKey(namespace, name string) zoneKey {
	if x.Definition.ZonesClusterScoped() {
		return zoneKey{name: name}
	}
	return zoneKey{x.namespaceOf(namespace), name}
}

// makeZone makes the cloud's side of a zone, and returns the variables of its templates.
func (x *Execution) makeZone(ctx context.Context, name string, step *AddZones) (cloud.Variables, error) {
	variables, err := x.cloud.AddZone(ctx, name, step.Cloud)
	if err != nil {
		return nil, fmt.Errorf("making zone %s in the cloud: %w", name, err)
	}
	return x.variables().With(variables, cloud.Variables{"NAME": name, "NAMESPACE": x.namespaceOf(step.Namespace)}), nil
}

func (a *AddZones) perform(ctx context.Context, x *Execution) error {
	namespace, err := x.namespace(ctx, a.Namespace)
	if err != nil {
		return err
	}
	// The cloud goes first, so that the writes follow each other closely.
	kind, zones := x.Definition.ZoneKind(), make([][]scenario.Object, len(a.Names))
	for i, name := range a.Names {
		variables, err := x.makeZone(ctx, name, a)
		if err != nil {
			return err
		}
		zones[i] = render(x.Definition.ZoneObjects(), variables)
		if err := x.makeWay(ctx, x.zones[x.zoneKey(a.Namespace, name)]); err != nil {
			return err
		}
	}
	if x.inCloud(kind) {
		for _, name := range a.Names {
			x.changed("%s %s created", kind, name)
		}
		if merge := a.Patches[kind]; merge != nil {
			return x.writeCloud(kind, a.Names, merge)
		}
		return nil
	}
	if x.zones == nil {
		x.zones = map[zoneKey][]target{}
	}
	for i, name := range a.Names {
		addLabels(zones[i][len(zones[i])-1], a.Labels)
		if x.zones[x.zoneKey(a.Namespace, name)], err = x.createAll(ctx, namespace, zones[i], a.Patches, true); err != nil {
			return err
		}
	}
	return nil
}

// makeWay waits for what is left of a deleted zone to go, so that it can be created again.
func (x *Execution) makeWay(ctx context.Context, old []target) error {
	for _, t := range old {
		if err := x.remove(ctx, t); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		gone := check.Gone{history.Scope(t.key())}
		if err := x.catchUp(ctx, gone); err != nil {
			return err
		}
		if left, err := x.bounded(ctx, gone, goneWithin, 0); err != nil {
			return err
		} else if left != nil {
			return result.Blamed(result.BlameProvider, fmt.Errorf("the deleted %s is still there after %s, so it cannot be created again", t, goneWithin))
		}
	}
	return nil
}

func (x *Execution) addSharedZones(ctx context.Context, step cloud.SharedZoneVerb) error {
	for _, name := range step.Zones() {
		variables, err := x.makeZone(ctx, name, &AddZones{})
		if err != nil {
			return err
		}
		objects := render(x.Definition.SharedZoneObjects(), variables)
		step.Complete(x.cloud, variables, objects)
		if _, err := x.createAll(ctx, x.base, objects, nil, true); err != nil {
			return err
		}
	}
	return nil
}

// zoneTargets returns the objects of a zone, the one that offers it last. A zone that came from a manifest is only that one.
func (x *Execution) zoneTargets(ctx context.Context, namespace, name string) ([]target, error) {
	key := x.zoneKey(namespace, name)
	if targets := x.zones[key]; targets != nil {
		return targets, nil
	}
	resource, err := x.resolve(ctx, "", x.Definition.ZoneKind())
	return []target{{resource, key.namespace, name}}, err
}

func (d *DeleteZones) perform(ctx context.Context, x *Execution) error {
	if kind := x.Definition.ZoneKind(); x.inCloud(kind) {
		return x.writeCloud(kind, d.Names, nil)
	}
	for _, name := range d.Names {
		targets, err := x.zoneTargets(ctx, d.Namespace, name)
		if err != nil {
			return err
		}
		zone, text := targets[len(targets)-1], "%s deleted"
		if d.Hold {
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

func (r *ReleaseZones) perform(ctx context.Context, x *Execution) error {
	for _, name := range r.Names {
		targets, err := x.zoneTargets(ctx, r.Namespace, name)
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
func (x *Execution) setHold(ctx context.Context, t target, hold bool) error {
	x.held[t.key()] = hold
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

// liveZones names the zones of a namespace that exist and are not marked for deletion. Those of a cloud are in no namespace.
func (x *Execution) liveZones(ctx context.Context, namespace string) ([]string, error) {
	kind := x.Definition.ZoneKind()
	if kind == "" || x.inCloud(kind) {
		return nil, nil
	}
	scope, err := x.scope(ctx, "", kind, namespace)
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
