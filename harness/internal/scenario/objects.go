package scenario

import (
	"maps"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Object is a Kubernetes object of any kind, or a merge patch for one, as decoded JSON.
type Object = map[string]any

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
		return o.Kind + " " + o.Name + In(o.Namespace)
	}
	var labels []string
	for _, key := range slices.Sorted(maps.Keys(o.Labels)) {
		labels = append(labels, key+"="+o.Labels[key])
	}
	return o.Kind + " {" + strings.Join(labels, ",") + "}" + In(o.Namespace)
}

// Validate checks the reference, and returns the object if it is one that steps create.
func (o *ObjectRef) Validate(v *Validator) *Created {
	v.Namespace(o.At, o.Namespace)
	ways := 0
	for _, used := range []bool{o.Name != "", o.Labels != nil, o.From != nil} {
		if used {
			ways++
		}
	}
	switch {
	case o.Kind == "":
		v.Addf(o.At, "kind is empty; name a kind, such as Cluster")
	case ways != 1:
		v.Addf(o.At, "an object needs exactly one of name, labels and from")
	case o.From != nil:
		o.From.Object.Validate(v)
		if slices.Contains(strings.Split(o.From.Path, "."), "") {
			v.Addf(o.At.Field("from"), "%q is not a path; join keys with dots, such as spec.controlPlaneRef", o.From.Path)
		}
	case strings.ContainsAny(o.Name, "/%") || o.Name == "." || o.Name == "..":
		v.Addf(o.At.Field("name"), "no object can be named %q; give the name alone, and any namespace in namespace", o.Name)
	case o.Name != "" && v.Tracks(o.Kind):
		return v.Existing(o.At, o.Kind, o.Kind, o.Namespace, o.Name)
	}
	return nil
}

// In describes a step's namespace for a summary.
func In(namespace string) string {
	if Suffix(namespace) == "" {
		return ""
	}
	return " in " + Suffix(namespace)
}
