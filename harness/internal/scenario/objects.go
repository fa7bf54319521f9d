package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/scenario/expression"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim/workload"
)

// Object is a Kubernetes object of any kind, or a merge patch for one, as decoded JSON.
type Object = map[string]any

// At returns the merge patch that sets the field at a path.
func At(path []string, value any) Object {
	if len(path) > 1 {
		value = At(path[1:], value)
	}
	return Object{path[0]: value}
}

// ObjectRef chooses objects of one kind: by name, by label, or through a reference in another object.
// Where and then Pick narrow that choice, or that of all the objects.
type ObjectRef struct {
	APIVersion string            `json:"apiVersion,omitempty" doc:"Needed only if two groups have the kind."`
	Kind       string            `json:"kind"`
	Name       string            `json:"name,omitempty"`
	Namespace  string            `json:"namespace,omitempty"`
	Labels     map[string]string `json:"labels,omitzero" doc:"Chooses every object of the kind with these labels; {} chooses all."`
	From       *Reference        `json:"from,omitempty" doc:"Chooses the objects that other objects refer to."`
	Where      Filter            `json:"where,omitempty" doc:"Keeps the objects of which this CEL expression over self is true."`
	Pick       string            `json:"pick,omitempty" jsonschema:"enum=oldest,enum=newest" doc:"Keeps one of the objects."`
	Cluster    string            `json:"cluster,omitempty" doc:"Chooses among the objects inside this workload cluster. One with a namespace there is named NAMESPACE/NAME."`

	At yamlfile.Position `json:"-"`
}

// The values of ObjectRef.Pick.
const (
	PickOldest = "oldest"
	PickNewest = "newest"
)

// Filter is a CEL expression that chooses objects.
type Filter string

// UnmarshalText checks that the expression compiles.
func (f *Filter) UnmarshalText(text []byte) error {
	*f = Filter(text)
	if _, err := expression.Compile(string(text)); err != nil {
		return fmt.Errorf("bad CEL expression: %w; write a test of self, such as self.spec.failureDomain == 'a'", err)
	}
	return nil
}

// Reference is a field of another object that holds a name, or a mapping with one.
type Reference struct {
	Object ObjectRef `json:"object"`
	Path   string    `json:"path" doc:"Keys joined by dots, such as spec.controlPlaneRef."`
}

func (o *ObjectRef) String() string {
	text := o.candidates()
	if o.Cluster != "" {
		text = o.Cluster + "'s " + text
	}
	if o.Where != "" {
		text += " where " + strings.Join(strings.Fields(string(o.Where)), " ")
	}
	return strings.TrimSpace(o.Pick + " " + text)
}

// Narrowed reports whether the reference leaves out some of the objects that it names.
func (o *ObjectRef) Narrowed() bool { return o.Where != "" || o.Pick != "" }

func (o *ObjectRef) candidates() string {
	switch {
	case o.From != nil:
		return o.Kind + " of " + o.From.Object.String()
	case o.Name != "":
		return o.Kind + " " + o.Name + In(o.Namespace)
	case o.Labels == nil && o.Narrowed():
		return o.Kind + In(o.Namespace)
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
	if picks := []string{PickOldest, PickNewest}; o.At.Has("pick") && !slices.Contains(picks, o.Pick) {
		v.Addf(o.At.Field("pick"), "unknown pick %q; %s", o.Pick, yamlfile.Suggest(o.Pick, picks))
	}
	if o.Cluster != "" {
		v.Supports(o.At.Field("cluster"), v.Provider.VMs, "objects inside a workload cluster")
		v.Cluster(o.At.Field("cluster"), o.Namespace, o.Cluster)
	}
	switch {
	case o.Kind == "":
		v.Addf(o.At, "kind is empty; name a kind, such as Cluster")
	case ways > 1 || ways == 0 && !o.Narrowed():
		v.Addf(o.At, "an object needs exactly one of name, labels and from, unless it has where or pick")
	case o.Cluster != "" && !slices.Contains(workload.Kinds(), o.Kind):
		v.Addf(o.At.Field("kind"), "a simulated workload cluster has no %s; %s", o.Kind, yamlfile.Suggest(o.Kind, workload.Kinds()))
	case o.From != nil:
		o.From.Object.Validate(v)
		if slices.Contains(strings.Split(o.From.Path, "."), "") {
			v.Addf(o.At.Field("from"), "%q is not a path; join keys with dots, such as spec.controlPlaneRef", o.From.Path)
		}
	case o.Cluster != "":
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
