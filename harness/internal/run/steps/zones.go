package steps

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/run/objects"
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
	Patches   Patches           `json:"patches,omitempty" doc:"A JSON merge patch for each kind, applied before the object is created. It may use ${NAME} and the zone's other variables."`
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
	a.noteRenamed(v)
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

// noteRenamed notes the objects to which a patch gives another name than their zone's.
func (a *AddZones) noteRenamed(v *scenario.Validator) {
	for kind, patch := range a.Patches {
		_, _, pattern := identify(patch)
		if pattern == "" {
			continue
		}
		for _, zone := range a.Names {
			name := cloud.Variables{"NAME": zone}.Text(pattern)
			if v.Create(a.At, kind, a.Namespace, name); v.Provider.ZonesClusterScoped {
				v.Claim("zone", name)
			}
		}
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

// goneWithin is how long a deleted zone may take to go before it is created again.
const goneWithin = scenario.DefaultWithin

// makeZone makes the cloud's side of a zone, and returns the variables of its templates.
func (c *Context) makeZone(ctx context.Context, name string, step *AddZones) (cloud.Variables, error) {
	variables, err := c.Cloud.AddZone(ctx, name, step.Cloud)
	if err != nil {
		return nil, fmt.Errorf("making zone %s in the cloud: %w", name, err)
	}
	all := c.Objects.Variables().With(variables, cloud.Variables{"NAME": name, "NAMESPACE": c.Objects.NamespaceOf(step.Namespace)})
	return all, c.checkTemplates(all, c.Objects.Definition.ZoneObjects()...)
}

// Traits implements Verb.
func (a *AddZones) Traits() Traits {
	return Traits{Templates: (*cloud.Definition).ZoneObjects, Patches: a.Patches}
}

// Run implements Verb.
func (a *AddZones) Run(ctx context.Context, c *Context) error {
	namespace, err := c.Objects.Namespace(ctx, a.Namespace)
	if err != nil {
		return err
	}
	// The cloud goes first, so that the writes follow each other closely.
	kind, zones := c.Objects.Definition.ZoneKind(), make([][]scenario.Object, len(a.Names))
	variables := make([]cloud.Variables, len(a.Names))
	for i, name := range a.Names {
		if variables[i], err = c.makeZone(ctx, name, a); err != nil {
			return err
		}
		for _, kind := range slices.Sorted(maps.Keys(a.Patches)) {
			if err := unknownVariable(variables[i], a.Patches[kind], false); err != nil {
				return err
			}
		}
		zones[i] = render(c.Objects.Definition.ZoneObjects(), variables[i])
		if err := c.makeWay(ctx, c.Objects.Zones[c.Objects.ZoneKey(a.Namespace, name)]); err != nil {
			return err
		}
	}
	if c.Objects.InCloud(kind) {
		for _, name := range a.Names {
			c.History.Changef("%s %s created", kind, name)
		}
		if merge := a.Patches[kind]; merge != nil {
			return c.writeCloud(kind, a.Names, merge)
		}
		return nil
	}
	for i, name := range a.Names {
		addLabels(zones[i][len(zones[i])-1], a.Labels)
		if c.Objects.Zones[c.Objects.ZoneKey(a.Namespace, name)], err = c.Objects.CreateAll(ctx, namespace, zones[i], a.Patches, true, variables[i]); err != nil {
			return err
		}
	}
	return nil
}

// makeWay waits for what is left of a deleted zone to go, so that it can be created again.
func (c *Context) makeWay(ctx context.Context, old []objects.Target) error {
	for _, t := range old {
		if err := c.Objects.Remove(ctx, t); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		gone := judge.Gone{history.Scope(t.Key())}
		if err := c.Objects.CatchUp(ctx, gone); err != nil {
			return err
		}
		e := &history.Expectation{Summary: fmt.Sprintf("the deleted %s should go within %s, so that it can be created again", t, goneWithin), Within: goneWithin, OfVerb: true}
		var err error
		if e.Type, e.Condition, err = judge.Encode(gone); err == nil {
			err = c.Judge.Await(ctx, history.Event{Type: history.Expecting, Expectation: e})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// sharedZones is a cloud's step that adds zones of its second type.
type sharedZones struct {
	scenario.Action
	cloud.SharedZoneVerb
}

func (sharedZones) Traits() Traits { return Traits{Templates: (*cloud.Definition).SharedZoneObjects} }

func (step sharedZones) Run(ctx context.Context, c *Context) error {
	for _, name := range step.Zones() {
		variables, err := c.makeZone(ctx, name, &AddZones{})
		if err != nil {
			return err
		}
		objects := render(c.Objects.Definition.SharedZoneObjects(), variables)
		step.Complete(c.Cloud.Simulator, variables, objects)
		if _, err := c.Objects.CreateAll(ctx, c.Objects.Base, objects, nil, true); err != nil {
			return err
		}
	}
	return nil
}

// Traits implements Verb.
func (*DeleteZones) Traits() Traits { return Traits{} }

// Run implements Verb.
func (d *DeleteZones) Run(ctx context.Context, c *Context) error {
	if kind := c.Objects.Definition.ZoneKind(); c.Objects.InCloud(kind) {
		return c.writeCloud(kind, d.Names, nil)
	}
	for _, name := range d.Names {
		targets, err := c.Objects.ZoneTargets(ctx, d.Namespace, name)
		if err != nil {
			return err
		}
		zone, text := targets[len(targets)-1], "%s deleted"
		if d.Hold {
			if err := c.Objects.SetHold(ctx, zone, true); err != nil {
				return err
			}
			text = "%s marked for deletion"
		}
		// What the zone refers to is left to the provider, which may need it to finish, or may delete it itself.
		if err := c.Objects.Remove(ctx, zone); err != nil {
			return err
		}
		c.History.Changef(text, zone)
	}
	return nil
}

// Traits implements Verb.
func (*ReleaseZones) Traits() Traits { return Traits{} }

// Run implements Verb.
func (r *ReleaseZones) Run(ctx context.Context, c *Context) error {
	for _, name := range r.Names {
		targets, err := c.Objects.ZoneTargets(ctx, r.Namespace, name)
		if err != nil {
			return err
		}
		zone := targets[len(targets)-1]
		if err := c.Objects.SetHold(ctx, zone, false); err != nil {
			return err
		}
		c.History.Changef("%s released", zone)
	}
	return nil
}
