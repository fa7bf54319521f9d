package vcenter

import (
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vapi/cluster"
	vapisim "github.com/vmware/govmomi/vapi/simulator"
	"github.com/vmware/govmomi/vim25/types"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/capi-sim/simctl/sim"
)

// ModuleKind is that of a cluster module: a set of VMs of one compute cluster that DRS keeps on different hosts.
const ModuleKind = "CloudClusterModule"

const modulesPath = "/rest/vcenter/cluster/modules"

// modules serves the cluster-module API. The simulator's own cannot be read from outside, and logs in over the network to add a member.
type modules struct {
	server *Server

	// mu guards byID and the members. No lock of the simulator is taken while it is held.
	mu   sync.Mutex
	byID map[string]*module
}

type module struct {
	cluster *simulator.ClusterComputeResource
	members []*simulator.VirtualMachine
}

type moduleMembers struct {
	VMs []string `json:"vms"`
}

func newModules(server *Server) *modules {
	m := &modules{server: server, byID: map[string]*module{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET "+modulesPath, m.list)
	routes.HandleFunc("POST "+modulesPath, m.create)
	routes.HandleFunc("DELETE "+modulesPath+"/{id}", m.with(m.remove))
	routes.HandleFunc("GET "+modulesPath+"/vm/{id}/members", m.with(m.listMembers))
	routes.HandleFunc("POST "+modulesPath+"/vm/{id}/members", m.with(m.changeMembers))
	// The REST endpoint checks the session first.
	server.service.HandleFunc(modulesPath, routes.ServeHTTP)
	server.service.HandleFunc(modulesPath+"/", routes.ServeHTTP)
	return m
}

func (m *modules) all() map[string]*module {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.byID)
}

// membersOf leaves out the VMs that have been destroyed.
func (m *modules) membersOf(found *module) []*simulator.VirtualMachine {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(found.members), func(vm *simulator.VirtualMachine) bool { return m.server.machines.get(vm.Self) == nil })
}

func (m *modules) with(handle func(http.ResponseWriter, *http.Request, *module)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if found := m.all()[r.PathValue("id")]; found != nil {
			handle(w, r, found)
		} else {
			vapisim.ApiErrorNotFound(w)
		}
	}
}

func (m *modules) change(edit func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	edit()
	m.server.machines.signal()
}

func (m *modules) list(w http.ResponseWriter, _ *http.Request) {
	var list cluster.ModuleSummaryList
	for id, found := range m.all() {
		list.Summaries = append(list.Summaries, cluster.ModuleSummary{Cluster: found.cluster.Self.Value, Module: id})
	}
	vapisim.OK(w, list)
}

func (m *modules) create(w http.ResponseWriter, r *http.Request) {
	var request struct{ Spec struct{ Cluster string } }
	if !vapisim.Decode(r, w, &request) {
		return
	}
	ref := types.ManagedObjectReference{Type: "ClusterComputeResource", Value: request.Spec.Cluster}
	owner, ok := m.server.registry().Get(ref).(*simulator.ClusterComputeResource)
	if !ok {
		vapisim.BadRequest(w, "com.vmware.vapi.std.errors.invalid_argument")
		return
	}
	id := string(uuid.NewUUID())
	m.change(func() { m.byID[id] = &module{cluster: owner} })
	vapisim.OK(w, id)
}

func (m *modules) remove(w http.ResponseWriter, r *http.Request, _ *module) {
	m.change(func() { delete(m.byID, r.PathValue("id")) })
	vapisim.OK(w)
}

func (m *modules) listMembers(w http.ResponseWriter, _ *http.Request, found *module) {
	var list moduleMembers
	for _, vm := range m.membersOf(found) {
		list.VMs = append(list.VMs, vm.Self.Value)
	}
	vapisim.OK(w, list)
}

// changeMembers answers success: false, and no error, if a VM is of another compute cluster or is already as asked.
func (m *modules) changeMembers(w http.ResponseWriter, r *http.Request, found *module) {
	action := r.URL.Query().Get("action")
	if action != "add" && action != "remove" {
		http.NotFound(w, r)
		return
	}
	var asked moduleMembers
	if !vapisim.Decode(r, w, &asked) {
		return
	}
	members, success := m.membersOf(found), true
	for _, id := range asked.VMs {
		vm := m.server.machines.get(types.ManagedObjectReference{Type: "VirtualMachine", Value: id})
		switch i := slices.Index(members, vm); {
		case action == "remove" && i >= 0:
			members = slices.Delete(members, i, i+1)
		case action == "add" && i < 0 && vm != nil && m.server.clusterOf(vm) == found.cluster:
			members = append(members, vm)
		default:
			success = false
		}
	}
	m.change(func() { found.members = members })
	vapisim.OK(w, map[string]bool{"success": success})
}

// Resources implements sim.Inventory. The name of a cluster module is its ID.
func (s *Server) Resources() (resources []sim.Resource) {
	all := s.modules.all()
	for _, id := range slices.Sorted(maps.Keys(all)) {
		names := []string{}
		for _, vm := range s.modules.membersOf(all[id]) {
			s.locked(vm, func(*simulator.Context) { names = append(names, vm.Name) })
		}
		resource := sim.Resource{Kind: ModuleKind, Name: id, Fields: map[string]any{"cluster": all[id].cluster.Name, "members": names}}
		if zone, ok := s.owners.Load(all[id].cluster.Self.Value); ok {
			resource.Zone = zone.(string)
		}
		resources = append(resources, resource)
	}
	return resources
}
