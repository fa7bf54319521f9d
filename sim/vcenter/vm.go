package vcenter

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/capi-sim/simctl/sim/compute"
)

// VM is a virtual machine as vCenter sees it.
type VM struct {
	// UUID is the BIOS UUID, with which a Machine's provider ID ends.
	UUID string
	Name string
	// Zone is the zone whose compute cluster owns the VM's resource pool and, for a host-group
	// zone, whose VM group holds it. It is empty if there is none.
	Zone string
	// ComputeCluster is the name of the owner of the VM's resource pool.
	ComputeCluster string
	PoweredOn      bool
	// IP is empty until the guest has booted.
	IP string
}

// VMs returns the virtual machines, without the template, in order of name.
func (s *Server) VMs() []VM {
	var vms []VM
	for _, vm := range s.machines.all() {
		vms = append(vms, s.describe(vm))
	}
	slices.SortFunc(vms, func(a, b VM) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.UUID, b.UUID)) })
	return vms
}

// Placements returns the VMs of VMs, in the same order, with all that they were given.
func (s *Server) Placements() []compute.Placement {
	var placements []compute.Placement
	for _, vm := range s.machines.all() {
		described := s.describe(vm)
		p := compute.Placement{ID: described.UUID, Name: described.Name, Zone: described.Zone, PoweredOn: described.PoweredOn, Cluster: described.ComputeCluster}
		s.locked(vm, func(*simulator.Context) {
			p.Host, p.Folder = path.Base(s.pathOf(vm.Runtime.Host)), s.pathOf(vm.Parent)
			p.ResourcePool = s.pathOf(vm.ResourcePool)
			for _, datastore := range vm.Datastore {
				p.Datastores = append(p.Datastores, s.pathOf(&datastore))
			}
			for _, device := range vm.Config.Hardware.Device {
				if card, ok := device.GetVirtualDevice().Backing.(*types.VirtualEthernetCardNetworkBackingInfo); ok {
					p.Networks = append(p.Networks, s.pathOf(card.Network))
				}
			}
		})
		placements = append(placements, p)
	}
	slices.SortFunc(placements, func(a, b compute.Placement) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return placements
}

// pathOf returns the inventory path of an object, or nothing if there is no such object.
func (s *Server) pathOf(ref *types.ManagedObjectReference) string {
	if ref == nil {
		return ""
	}
	entity, ok := s.registry().Get(*ref).(mo.Entity)
	if !ok || entity.Entity().Parent == nil {
		return ""
	}
	return s.pathOf(entity.Entity().Parent) + "/" + entity.Entity().Name
}

// describe goes by the resource pool and the VM group, which are what a provider chooses.
func (s *Server) describe(vm *simulator.VirtualMachine) VM {
	var described VM
	var cluster *simulator.ClusterComputeResource
	s.locked(vm, func(ctx *simulator.Context) {
		described = VM{
			UUID: vm.Config.Uuid, Name: vm.Name, IP: vm.Guest.IpAddress,
			PoweredOn: running(vm),
		}
		if vm.ResourcePool == nil {
			return
		}
		if pool, ok := ctx.Map.Get(*vm.ResourcePool).(*simulator.ResourcePool); ok {
			cluster, _ = ctx.Map.Get(pool.Owner).(*simulator.ClusterComputeResource)
		}
	})
	if cluster != nil {
		described.ComputeCluster, described.Zone = cluster.Name, s.zoneOf(vm.Self, cluster)
	}
	return described
}

func (s *Server) zoneOf(vm types.ManagedObjectReference, cluster *simulator.ClusterComputeResource) string {
	var groups []string
	s.locked(cluster, func(*simulator.Context) {
		for _, group := range cluster.ConfigurationEx.(*types.ClusterConfigInfoEx).Group {
			if vms, ok := group.(*types.ClusterVmGroup); ok && slices.Contains(vms.Vm, vm) {
				groups = append(groups, vms.Name)
			}
		}
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(s.zones)) {
		if z := s.zones[name]; z.cluster == cluster && (z.VMGroup == "" || slices.Contains(groups, z.VMGroup)) {
			return name
		}
	}
	return ""
}
