package scenario

import (
	"maps"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Object is a Kubernetes object of any kind, or a merge patch for one, as decoded JSON.
type Object = map[string]any

// Patches holds a JSON merge patch for each kind that a verb creates, applied before creation.
type Patches map[string]Object

func (p Patches) validate(v *validator, at yamlfile.Position, kinds []string) {
	for _, kind := range slices.Sorted(maps.Keys(p)) {
		if v.provider.Name != "" && !slices.Contains(kinds, kind) {
			v.addf(at.Field("patches"), "this step creates no %s; %s", kind, yamlfile.Suggest(kind, kinds))
		}
	}
}

// AddZones creates all that makes a working zone, in the cloud and in Kubernetes.
type AddZones struct {
	Names     []string          `json:"names"`
	Labels    map[string]string `json:"labels,omitempty" doc:"Go on the object that offers the zone, such as the Zone or the VSphereDeploymentZone."`
	Namespace string            `json:"namespace,omitempty"`
	Patches   Patches           `json:"patches,omitempty" doc:"A JSON merge patch for each kind, applied before the object is created."`
	VCenter   *VCenterZone      `json:"vcenter,omitempty" doc:"What the zones are in vCenter, for capv-govmomi."`

	At yamlfile.Position `json:"-"`
}

// Summary implements Action.
func (a *AddZones) Summary() string { return "addZones " + words(a.Names) + in(a.Namespace) }

func (a *AddZones) validate(v *validator) {
	v.zoneStep(a.At, "addZones", a.Names, a.Namespace)
	v.labels(a.At.Field("labels"), a.Labels)
	a.Patches.validate(v, a.At, v.provider.ZoneKinds)
	a.VCenter.validate(v)
	for _, name := range a.Names {
		v.createZone(a.At.Field("names"), v.provider.ZoneKinds, a.Namespace, name)
		if v.provider.ZonesClusterScoped {
			v.claim(zoneClaims, name)
			v.needs.Exclusive = v.needs.Exclusive || !v.provider.ZonesIsolated
		}
	}
}

func (v *validator) createZone(at yamlfile.Position, kinds []string, namespace, name string) {
	v.name(at, "zone", name)
	for i, kind := range kinds {
		if i == len(kinds)-1 {
			v.createOnce(at, kind, namespace, name)
		} else {
			v.create(at, kind, namespace, name)
		}
	}
}

const zoneClaims = "zone"

// ClaimsZone reports whether a cluster-scoped zone is the scenario's own.
func (n Needs) ClaimsZone(name string) bool {
	return slices.Contains(n.Claims, claimOf(zoneClaims, name))
}

// AddAvailabilityZones creates cluster-scoped AvailabilityZones.
type AddAvailabilityZones struct {
	Names []string `json:"names"`

	At yamlfile.Position `json:"-"`
}

// Summary implements Action.
func (a *AddAvailabilityZones) Summary() string { return "addAvailabilityZones " + words(a.Names) }

func (a *AddAvailabilityZones) validate(v *validator) {
	v.supports(a.At, len(v.provider.AvailabilityZoneKinds) > 0, "addAvailabilityZones")
	v.someNames(a.At, a.Names)
	for _, name := range a.Names {
		v.createZone(a.At.Field("names"), v.provider.AvailabilityZoneKinds, "", name)
	}
	// Every cluster of an environment can see them.
	v.needs.Exclusive = true
}

// DeleteZones deletes zones.
type DeleteZones struct {
	Names     []string `json:"names"`
	Namespace string   `json:"namespace,omitempty"`
	Hold      bool     `json:"hold,omitempty" doc:"A finalizer keeps them marked for deletion until releaseZones."`

	At yamlfile.Position `json:"-"`
}

// Summary implements Action.
func (d *DeleteZones) Summary() string { return "deleteZones " + words(d.Names) + in(d.Namespace) }

func (d *DeleteZones) validate(v *validator) {
	v.zoneStep(d.At, "deleteZones", d.Names, d.Namespace)
	for _, name := range d.Names {
		zone := v.zone(d.At.Field("names"), d.Namespace, name)
		if zone == nil {
			continue
		}
		if zone.deleted && !zone.held && !zone.patched && !v.unsure {
			v.addf(d.At.Field("names"), "zone %q is already deleted; remove it here, or add it again first", name)
		}
		zone.deleted, zone.held = true, zone.held || d.Hold
	}
}

// ReleaseZones removes the finalizer that holds deleted zones.
type ReleaseZones struct {
	Names     []string `json:"names"`
	Namespace string   `json:"namespace,omitempty"`

	At yamlfile.Position `json:"-"`
}

// Summary implements Action.
func (r *ReleaseZones) Summary() string { return "releaseZones " + words(r.Names) + in(r.Namespace) }

func (r *ReleaseZones) validate(v *validator) {
	v.zoneStep(r.At, "releaseZones", r.Names, r.Namespace)
	for _, name := range r.Names {
		zone := v.zone(r.At.Field("names"), r.Namespace, name)
		if zone == nil {
			continue
		}
		if !zone.held && !v.unsure {
			v.addf(r.At.Field("names"), "zone %q is not held; delete it with hold: true first", name)
		}
		zone.held = false
	}
}

func (v *validator) zoneStep(at yamlfile.Position, verb string, names []string, namespace string) {
	v.supports(at, len(v.provider.ZoneKinds) > 0, verb)
	v.someNames(at, names)
	v.namespace(at, namespace)
}

func (v *validator) someNames(at yamlfile.Position, names []string) {
	if len(names) == 0 {
		v.addf(at.Field("names"), "names is empty; name at least one zone")
	}
}

// zone returns a zone that an earlier step creates, or reports that none does.
func (v *validator) zone(at yamlfile.Position, namespace, name string) *createdObject {
	kinds := v.provider.ZoneKinds
	if len(kinds) == 0 {
		return nil
	}
	return v.existing(at, "zone", kinds[len(kinds)-1], namespace, name)
}

func words(names []string) string { return strings.Join(names, " ") }

// in describes a step's namespace for a summary.
func in(namespace string) string {
	if Suffix(namespace) == "" {
		return ""
	}
	return " in " + Suffix(namespace)
}
