package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/history"
)

type object = history.Object

// Kind is a type of object that the model reads.
type Kind struct {
	Group, Name string
	Namespaced  bool
	*Schema
}

// The API groups of Cluster API, and of most infrastructure providers.
const (
	CoreGroup  = "cluster.x-k8s.io"
	InfraGroup = "infrastructure." + CoreGroup
)

// Group returns the API group of an apiVersion.
func Group(apiVersion string) string {
	group, _, _ := strings.Cut(apiVersion, "/")
	return group
}

type ref struct {
	kind            Kind
	namespace, name string
}

func refOf(kind Kind, o object) ref {
	if kind.Namespaced {
		return ref{kind, NamespaceOf(o), o.Name()}
	}
	return ref{kind: kind, name: o.Name()}
}

// place is where objects are listed: a kind, in one namespace or, with none, in all.
type place struct {
	kind      Kind
	namespace string
}

// World is the input, indexed so that no cluster costs more than its own answer.
type World struct {
	Input
	objects map[ref]object
	// lists are sorted by name, then namespace.
	lists map[place][]object
	// named holds the objects of a kind and name, in any namespace.
	named map[ref][]object
	// names are the sorted, distinct names of each kind.
	names map[Kind][]string
	// vague objects have a blank in their name or namespace, or lack the namespace.
	vague map[Kind][]object
	// placed is true if any object is in a namespace other than default.
	placed bool
	doubts map[ref]doubt
	// misgivings has, for each kind, the doubt about one of its objects.
	misgivings map[Kind]string

	workers map[ref][]worker
	judges  map[*Rules]func(*Subject)
}

func newWorld(in Input) *World {
	w := &World{Input: in, objects: map[ref]object{}, lists: map[place][]object{}, named: map[ref][]object{}, names: map[Kind][]string{}}
	w.vague, w.doubts, w.misgivings = map[Kind][]object{}, map[ref]doubt{}, map[Kind]string{}
	kinds := map[[2]string]Kind{}
	for _, k := range in.Model.Kinds() {
		kinds[[2]string{k.Group, k.Name}] = k
	}
	for _, raw := range in.Objects {
		o := object(raw)
		if kind, ok := kinds[[2]string{Group(o.Text("apiVersion")), o.Text("kind")}]; ok {
			w.objects[refOf(kind, o)] = o
		}
	}
	for _, r := range slices.SortedFunc(maps.Keys(w.objects), func(a, b ref) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.namespace, b.namespace))
	}) {
		o, all, anywhere := w.objects[r], place{kind: r.kind}, ref{kind: r.kind, name: r.name}
		w.lists[all] = append(w.lists[all], o)
		if here := (place{r.kind, r.namespace}); here != all {
			w.lists[here] = append(w.lists[here], o)
		}
		if w.named[anywhere] == nil {
			w.names[r.kind] = append(w.names[r.kind], r.name)
		}
		w.named[anywhere] = append(w.named[anywhere], o)
		if r.kind.Namespaced && unplaced(o) || w.Blanks(r.namespace, r.name) != nil {
			w.vague[r.kind] = append(w.vague[r.kind], o)
		} else if r.kind.Namespaced && r.kind != DeploymentKind && r.namespace != "default" {
			w.placed = true
		}
		if d := w.doubtOf(r, o); d.sentence != "" || d.blanks != nil {
			w.doubts[r], w.misgivings[r.kind] = d, cmp.Or(w.misgivings[r.kind], d.sentence)
		}
	}
	w.indexWorkers()
	w.judges = map[*Rules]func(*Subject){}
	for _, r := range in.Model {
		w.judges[r] = r.Judge(w)
	}
	return w
}

// Get returns an object, or nil.
func (w *World) Get(kind Kind, namespace, name string) history.Object {
	return w.objects[ref{kind, namespace, name}]
}

// List returns the objects of a kind in a namespace or, with none, in all.
func (w *World) List(kind Kind, namespace string) []history.Object {
	return w.lists[place{kind, namespace}]
}

// Anywhere returns the objects of a kind and name, in any namespace.
func (w *World) Anywhere(kind Kind, name string) []history.Object {
	return w.named[ref{kind: kind, name: name}]
}

// Unreadable reports whether a kind could not be read, so that its absence proves nothing.
func (w *World) Unreadable(kind Kind) bool { return slices.Contains(w.Unread, kind.Name) }

// NamespaceOf puts an object without a namespace where kubectl would by default.
func NamespaceOf(o object) string { return cmp.Or(o.Text("metadata", "namespace"), "default") }
