package scenario

import (
	"maps"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

const clusterKind = "Cluster"

// tracks reports whether objects of a kind can come only from steps, so that
// naming one that no step creates must be a slip.
func (v *validator) tracks(kind string) bool {
	p := v.provider
	return kind == clusterKind || slices.Contains(p.ZoneKinds, kind) || slices.Contains(p.AvailabilityZoneKinds, kind)
}

func (v *validator) placeOf(kind, namespace string) place {
	p := v.provider
	if slices.Contains(p.AvailabilityZoneKinds, kind) || p.ZonesClusterScoped && slices.Contains(p.ZoneKinds, kind) {
		return place{kind: kind}
	}
	return place{kind: kind, namespace: Suffix(namespace)}
}

// create notes that an object exists from this step on, and returns what had its name before.
func (v *validator) create(at yamlfile.Position, kind, namespace, name string) *createdObject {
	where := v.placeOf(kind, namespace)
	if v.created[where] == nil {
		v.created[where] = map[string]*createdObject{}
	}
	previous := v.created[where][name]
	v.created[where][name] = &createdObject{line: at.Line}
	return previous
}

// createOnce is create for a verb that fails if the object exists.
func (v *validator) createOnce(at yamlfile.Position, kind, namespace, name string) {
	switch previous := v.create(at, kind, namespace, name); {
	case previous == nil || v.unsure:
	case !previous.deleted:
		v.addf(at, "%s %q is already created on line %d; use another name, or delete it first", kind, name, previous.line)
	case previous.held && !previous.patched:
		v.addf(at, "%s %q is still held, so it cannot be created again; add releaseZones before this step", kind, name)
	}
}

// refuse notes an object that must be refused, so that a later step may expect it to be absent.
func (v *validator) refuse(kind, namespace, name string) {
	v.refused = append(v.refused, placed{v.placeOf(kind, namespace), name})
}

// wasRefused reports whether a reference does nothing but name such an object.
func (v *validator) wasRefused(o *ObjectRef) bool {
	return o.Labels == nil && o.From == nil && slices.Contains(v.refused, placed{v.placeOf(o.Kind, o.Namespace), o.Name})
}

// existing returns an object that an earlier step creates, or reports that none does.
func (v *validator) existing(at yamlfile.Position, what, kind, namespace, name string) *createdObject {
	where := v.placeOf(kind, namespace)
	if object := v.created[where][name]; object != nil {
		return object
	}
	if v.unsure {
		return nil
	}
	hint := "add a step that does before this one"
	if len(v.created[where]) > 0 {
		hint = yamlfile.Suggest(name, slices.Collect(maps.Keys(v.created[where])))
	}
	for other, names := range v.created {
		if other.kind == kind && names[name] != nil {
			hint = "one of that name is in another namespace, so check this step's namespace"
		}
	}
	v.addf(at, "no earlier step creates %s %q; %s", what, name, hint)
	return nil
}

// cluster reports a cluster that no earlier step creates.
func (v *validator) cluster(at yamlfile.Position, namespace, name string) {
	v.existing(at, "cluster", clusterKind, namespace, name)
}
