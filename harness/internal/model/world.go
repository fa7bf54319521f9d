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

const (
	coreGroup       = "cluster.x-k8s.io"
	infraGroup      = "infrastructure." + coreGroup
	supervisorGroup = "vmware." + infraGroup
	topologyGroup   = "topology.tanzu.vmware.com"
)

var (
	clusterKind           = Kind{coreGroup, "Cluster", true}
	classKind             = Kind{coreGroup, "ClusterClass", true}
	machineDeploymentKind = Kind{coreGroup, "MachineDeployment", true}
	machinePoolKind       = Kind{coreGroup, "MachinePool", true}
	supervisorKind        = Kind{supervisorGroup, "VSphereCluster", true}
	zoneKind              = Kind{topologyGroup, "Zone", true}
	availabilityZoneKind  = Kind{topologyGroup, "AvailabilityZone", false}
	govmomiKind           = Kind{infraGroup, "VSphereCluster", true}
	deploymentZoneKind    = Kind{infraGroup, "VSphereDeploymentZone", false}
	failureDomainKind     = Kind{infraGroup, "VSphereFailureDomain", false}
	nutanixKind           = Kind{infraGroup, "NutanixCluster", true}
	nutanixDomainKind     = Kind{infraGroup, "NutanixFailureDomain", true}
	metroKind             = Kind{infraGroup, "NutanixMetro", true}
	metroSiteKind         = Kind{infraGroup, "NutanixMetroSite", true}
	powerVSKind           = Kind{infraGroup, "IBMPowerVSCluster", true}
	vpcKind               = Kind{infraGroup, "IBMVPCCluster", true}
	// DeploymentKind is read only for the arguments of CAPV's manager.
	DeploymentKind = Kind{"apps", "Deployment", true}
)

func (k Kind) template() Kind { return Kind{k.Group, k.Name + "Template", true} }

// Kinds lists every kind that the model reads. It ignores all others.
func Kinds() []Kind {
	kinds := []Kind{clusterKind, classKind, machineDeploymentKind, machinePoolKind, DeploymentKind}
	for _, p := range providers {
		kinds = append(append(kinds, p.kind, p.kind.template()), p.reads...)
	}
	return kinds
}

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

// world is the input, indexed so that no cluster costs more than its own answer.
type world struct {
	Input
	objects map[ref]object
	// lists are sorted by name, then namespace.
	lists map[place][]object
	// named holds the objects of a kind and name, in any namespace.
	named map[ref][]object
	// names are the sorted, distinct names of each kind.
	names map[Kind][]string

	invalid        map[string]bool
	gate           gate
	zonesByHost    map[string][]object
	workers        map[ref][]worker
	subnetClusters map[subnetName][]object
}

func newWorld(in Input) *world {
	w := &world{Input: in, objects: map[ref]object{}, lists: map[place][]object{}, named: map[ref][]object{}, names: map[Kind][]string{}}
	kinds := map[[2]string]Kind{}
	for _, k := range Kinds() {
		kinds[[2]string{k.Group, k.Name}] = k
	}
	for _, raw := range in.Objects {
		o := object(raw)
		if kind, ok := kinds[[2]string{Group(o.Text("apiVersion")), o.Text("kind")}]; ok {
			r := ref{kind: kind, name: o.Name()}
			if kind.Namespaced {
				r.namespace = namespaceOf(o)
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
	if in.Cloud != nil {
		w.invalid = setOf(in.Cloud.Invalid)
	}
	w.gate = w.zonesGate()
	w.indexHosts()
	w.indexWorkers()
	w.indexSubnets()
	return w
}

func (w *world) get(kind Kind, namespace, name string) object {
	return w.objects[ref{kind, namespace, name}]
}

func (w *world) list(kind Kind, namespace string) []object { return w.lists[place{kind, namespace}] }

// anywhere returns the objects of a kind and name, in any namespace.
func (w *world) anywhere(kind Kind, name string) []object {
	return w.named[ref{kind: kind, name: name}]
}

func (w *world) unread(kind Kind) bool { return slices.Contains(w.Unread, kind.Name) }

// namespaceOf puts an object without a namespace where kubectl would by default.
func namespaceOf(o object) string { return cmp.Or(o.Text("metadata", "namespace"), "default") }

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
