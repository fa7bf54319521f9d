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
}

// The API groups of Cluster API, and of most infrastructure providers.
const (
	CoreGroup  = "cluster.x-k8s.io"
	InfraGroup = "infrastructure." + CoreGroup
)

var (
	clusterKind           = Kind{CoreGroup, "Cluster", true}
	classKind             = Kind{CoreGroup, "ClusterClass", true}
	machineDeploymentKind = Kind{CoreGroup, "MachineDeployment", true}
	machinePoolKind       = Kind{CoreGroup, "MachinePool", true}
	// DeploymentKind is read only for the arguments of a provider's manager.
	DeploymentKind = Kind{"apps", "Deployment", true}
)

func (k Kind) template() Kind { return Kind{k.Group, k.Name + "Template", true} }

// Group returns the API group of an apiVersion.
func Group(apiVersion string) string {
	group, _, _ := strings.Cut(apiVersion, "/")
	return group
}

type ref struct {
	kind            Kind
	namespace, name string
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

	workers map[ref][]worker
	judges  map[*Rules]func(*Subject)
}

func newWorld(in Input) *World {
	w := &World{Input: in, objects: map[ref]object{}, lists: map[place][]object{}, named: map[ref][]object{}, names: map[Kind][]string{}}
	kinds := map[[2]string]Kind{}
	for _, k := range in.Model.Kinds() {
		kinds[[2]string{k.Group, k.Name}] = k
	}
	for _, raw := range in.Objects {
		o := object(raw)
		if kind, ok := kinds[[2]string{Group(o.Text("apiVersion")), o.Text("kind")}]; ok {
			r := ref{kind: kind, name: o.Name()}
			if kind.Namespaced {
				r.namespace = NamespaceOf(o)
			}
			w.objects[r] = o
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
	}
	w.indexWorkers()
	w.judges = map[*Rules]func(*Subject){}
	for _, r := range in.Model {
		w.judges[r] = r.Judge(w)
	}
	return w
}

// Get returns an object, or nil.
func (w *World) Get(kind Kind, namespace, name string) object {
	return w.objects[ref{kind, namespace, name}]
}

// List returns the objects of a kind in a namespace or, with none, in all.
func (w *World) List(kind Kind, namespace string) []object { return w.lists[place{kind, namespace}] }

// Anywhere returns the objects of a kind and name, in any namespace.
func (w *World) Anywhere(kind Kind, name string) []object {
	return w.named[ref{kind: kind, name: name}]
}

// Unreadable reports whether a kind could not be read, so that its absence proves nothing.
func (w *World) Unreadable(kind Kind) bool { return slices.Contains(w.Unread, kind.Name) }

// NamespaceOf puts an object without a namespace where kubectl would by default.
func NamespaceOf(o object) string { return cmp.Or(o.Text("metadata", "namespace"), "default") }
