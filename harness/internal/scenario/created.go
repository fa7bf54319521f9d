package scenario

import (
	"maps"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Place is where names are unique: a kind, and the suffix of a namespace if the kind has one.
type Place struct{ Kind, Namespace string }

type placed struct {
	Place
	name string
}

// Created is what the steps so far have done to an object.
type Created struct {
	line                   int
	Deleted, Held, Patched bool
}

// ZoneKind returns the kind that offers a zone, or "" if the provider has no zones.
func (p Provider) ZoneKind() string {
	if len(p.ZoneKinds) == 0 {
		return ""
	}
	return p.ZoneKinds[len(p.ZoneKinds)-1]
}

// InCloud reports whether the cloud holds the objects of a kind. Those have no namespace, label or finalizer, and no manager can watch them.
func (p Provider) InCloud(kind string) bool { return slices.Contains(p.CloudKinds, kind) }

// Tracks reports whether objects of a kind can come only from steps, so that
// naming one that no step creates must be a mistake.
func (v *Validator) Tracks(kind string) bool {
	p := v.Provider
	return kind == capi.ClusterKind || slices.Contains(p.ZoneKinds, kind) || slices.Contains(p.SharedZoneKinds, kind)
}

// PlaceOf returns the place of a kind in a step's namespace.
func (v *Validator) PlaceOf(kind, namespace string) Place {
	p := v.Provider
	if slices.Contains(p.SharedZoneKinds, kind) || p.ZonesClusterScoped && slices.Contains(p.ZoneKinds, kind) {
		return Place{Kind: kind}
	}
	return Place{Kind: kind, Namespace: Suffix(namespace)}
}

// Create notes that an object exists from this step on, and returns what had its name before.
func (v *Validator) Create(at yamlfile.Position, kind, namespace, name string) *Created {
	where := v.PlaceOf(kind, namespace)
	if v.Created[where] == nil {
		v.Created[where] = map[string]*Created{}
	}
	previous := v.Created[where][name]
	v.Created[where][name] = &Created{line: at.Line}
	return previous
}

// CreateOnce is create for a verb that fails if the object exists.
func (v *Validator) CreateOnce(at yamlfile.Position, kind, namespace, name string) {
	switch previous := v.Create(at, kind, namespace, name); {
	case previous == nil || v.Unsure:
	case !previous.Deleted:
		v.Addf(at, "%s %q is already created on line %d; use another name, or delete it first", kind, name, previous.line)
	case previous.Held && !previous.Patched:
		v.Addf(at, "%s %q is still held, so it cannot be created again; add releaseZones before this step", kind, name)
	}
}

// Refuse notes an object that must be refused, so that a later step may expect it to be absent.
func (v *Validator) Refuse(kind, namespace, name string) {
	v.refused = append(v.refused, placed{v.PlaceOf(kind, namespace), name})
}

// WasRefused reports whether an earlier step expects such an object to be refused.
func (v *Validator) WasRefused(kind, namespace, name string) bool {
	return slices.Contains(v.refused, placed{v.PlaceOf(kind, namespace), name})
}

// wasRefused reports whether a reference does nothing but name such an object.
func (v *Validator) wasRefused(o *ObjectRef) bool {
	return o.Labels == nil && o.From == nil && v.WasRefused(o.Kind, o.Namespace, o.Name)
}

// Existing returns an object that an earlier step creates, or reports that none does.
func (v *Validator) Existing(at yamlfile.Position, what, kind, namespace, name string) *Created {
	where := v.PlaceOf(kind, namespace)
	if object := v.Created[where][name]; object != nil {
		return object
	}
	if v.Unsure {
		return nil
	}
	hint := "add a step that does before this one"
	if len(v.Created[where]) > 0 {
		hint = yamlfile.Suggest(name, slices.Collect(maps.Keys(v.Created[where])))
	}
	for other, names := range v.Created {
		if other.Kind == kind && names[name] != nil {
			hint = "one of that name is in another namespace, so check this step's namespace"
		}
	}
	v.Addf(at, "no earlier step creates %s %q; %s", what, name, hint)
	return nil
}

// Cluster reports a cluster that no earlier step creates.
func (v *Validator) Cluster(at yamlfile.Position, namespace, name string) {
	v.Existing(at, "cluster", capi.ClusterKind, namespace, name)
}

// Zone returns a zone that an earlier step creates, or reports that none does.
func (v *Validator) Zone(at yamlfile.Position, namespace, name string) *Created {
	if v.Provider.ZoneKind() == "" {
		return nil
	}
	return v.Existing(at, "zone", v.Provider.ZoneKind(), namespace, name)
}

// CreateZones checks the names of a step that creates objects of some kinds for each. The last kind offers the zone.
func (v *Validator) CreateZones(step yamlfile.Position, kinds []string, namespace string, names []string) {
	v.SomeZones(step, names)
	at := step.Field("names")
	for _, name := range names {
		v.Name(at, "zone", name)
		v.Create(at, CloudZoneKind, "", name)
		for i, kind := range kinds {
			if i == len(kinds)-1 {
				v.CreateOnce(at, kind, namespace, name)
			} else {
				v.Create(at, kind, namespace, name)
			}
		}
	}
}

// SomeZones reports a step whose names are empty.
func (v *Validator) SomeZones(step yamlfile.Position, names []string) {
	if len(names) == 0 {
		v.Addf(step.Field("names"), "names is empty; name at least one zone")
	}
}

// CloudZoneKind is what the zones that steps make in the cloud are tracked as. They outlast their objects.
const CloudZoneKind = "zone of the cloud"

// CloudZone reports a zone that no earlier step makes in the cloud.
func (v *Validator) CloudZone(at yamlfile.Position, name string) {
	v.Existing(at, "zone", CloudZoneKind, "", name)
}

// ClaimsZone reports whether a cluster-scoped zone is the scenario's own.
func (n Needs) ClaimsZone(name string) bool {
	return slices.Contains(n.Claims, claimOf("zone", name))
}

// clusterScopedKinds are those of Kubernetes and Cluster API.
var clusterScopedKinds = []string{
	"APIService", "CSIDriver", "CSINode", "CertificateSigningRequest", "ClusterRole", "ClusterRoleBinding", "ClusterTrustBundle",
	"CustomResourceDefinition", "DeviceClass", "ExtensionConfig", "FlowSchema", "IngressClass",
	"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration", "Namespace", "Node", "PersistentVolume",
	"PriorityClass", "PriorityLevelConfiguration", "ResourceSlice", "RuntimeClass", "ServiceCIDR", "StorageClass",
	"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration", "VolumeAttachment", "VolumeAttributesClass",
}

// ClusterScoped reports whether a kind is known to have no namespace.
func (v *Validator) ClusterScoped(kind string) bool {
	return v.PlaceOf(kind, "any").Namespace == "" || slices.Contains(clusterScopedKinds, kind) || v.Private(kind) ||
		slices.ContainsFunc(v.format.Vocabularies, func(c Vocabulary) bool { return slices.Contains(c.ClusterScoped, kind) })
}

// Private reports whether a kind is among the PrivateKinds of any cloud.
func (v *Validator) Private(kind string) bool {
	return slices.ContainsFunc(v.format.Vocabularies, func(c Vocabulary) bool { return slices.Contains(c.PrivateKinds, kind) })
}
