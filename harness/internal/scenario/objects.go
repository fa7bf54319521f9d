package scenario

import (
	"maps"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// ObjectRef chooses objects of one kind: by name, by label, or through a reference in another object.
type ObjectRef struct {
	APIVersion string            `json:"apiVersion,omitempty" doc:"Needed only if two groups have the kind."`
	Kind       string            `json:"kind"`
	Name       string            `json:"name,omitempty"`
	Namespace  string            `json:"namespace,omitempty"`
	Labels     map[string]string `json:"labels,omitzero" doc:"Chooses every object of the kind with these labels; {} chooses all."`
	From       *Reference        `json:"from,omitempty" doc:"Chooses the objects that other objects refer to."`

	At yamlfile.Position `json:"-"`
}

// Reference is a field of another object that holds a name, or a mapping with one.
type Reference struct {
	Object ObjectRef `json:"object"`
	Path   string    `json:"path" doc:"Keys joined by dots, such as spec.controlPlaneRef."`
}

func (o *ObjectRef) String() string {
	switch {
	case o.From != nil:
		return o.Kind + " of " + o.From.Object.String()
	case o.Name != "":
		return o.Kind + " " + o.Name + in(o.Namespace)
	}
	var labels []string
	for _, key := range slices.Sorted(maps.Keys(o.Labels)) {
		labels = append(labels, key+"="+o.Labels[key])
	}
	return o.Kind + " {" + strings.Join(labels, ",") + "}" + in(o.Namespace)
}

// validate checks the reference, and returns the object if it is one that steps create.
func (o *ObjectRef) validate(v *validator) *createdObject {
	v.namespace(o.At, o.Namespace)
	ways := 0
	for _, used := range []bool{o.Name != "", o.Labels != nil, o.From != nil} {
		if used {
			ways++
		}
	}
	switch {
	case o.Kind == "":
		v.addf(o.At, "kind is empty; name a kind, such as Cluster")
	case ways != 1:
		v.addf(o.At, "an object needs exactly one of name, labels and from")
	case o.From != nil:
		o.From.Object.validate(v)
		if slices.Contains(strings.Split(o.From.Path, "."), "") {
			v.addf(o.At.Field("from"), "%q is not a path; join keys with dots, such as spec.controlPlaneRef", o.From.Path)
		}
	case strings.ContainsAny(o.Name, "/%") || o.Name == "." || o.Name == "..":
		v.addf(o.At.Field("name"), "no object can be named %q; give the name alone, and any namespace in namespace", o.Name)
	case o.Name != "" && v.tracks(o.Kind):
		return v.existing(o.At, o.Kind, o.Kind, o.Namespace, o.Name)
	}
	return nil
}

// Patch changes objects with a JSON merge patch.
type Patch struct {
	Object   ObjectRef `json:"object"`
	Merge    Object    `json:"merge" doc:"A JSON merge patch; null removes a field."`
	Rejected string    `json:"rejected,omitempty" doc:"The API server must refuse it with a message that contains this."`

	At yamlfile.Position `json:"-"`
}

// Summary implements Action.
func (p *Patch) Summary() string { return "patch " + p.Object.String() }

func (p *Patch) validate(v *validator) {
	if object := p.Object.validate(v); object != nil {
		object.patched = true
	}
	v.changes(&p.Object)
	v.writesIBM(p.Object.Kind)
	v.rejected(p.At, p.Rejected)
}

// Delete deletes objects, without waiting for them to go.
type Delete struct {
	Object   ObjectRef `json:"object"`
	Rejected string    `json:"rejected,omitempty" doc:"The API server must refuse it with a message that contains this."`

	At yamlfile.Position `json:"-"`
}

// Summary implements Action.
func (d *Delete) Summary() string { return "delete " + d.Object.String() }

func (d *Delete) validate(v *validator) {
	if object := d.Object.validate(v); object != nil && d.Rejected == "" {
		object.deleted = true
	}
	v.changes(&d.Object)
	v.rejected(d.At, d.Rejected)
}

// changes notes a write to objects. If they are not clearly the scenario's
// own, no other scenario may use the environment, then or afterwards.
func (v *validator) changes(o *ObjectRef) {
	own := o.Name != "" && v.created[v.placeOf(o.Kind, o.Namespace)][o.Name] != nil
	if !own && v.clusterScoped(o.Kind) {
		v.needs.Disposable = true
	}
}

func (v *validator) rejected(at yamlfile.Position, text string) {
	if at.Has("rejected") && strings.TrimSpace(text) == "" {
		v.addf(at.Field("rejected"), "rejected is empty, so any refusal would do; quote part of the expected message")
	}
}
