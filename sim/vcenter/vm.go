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
		p.IDs = map[string]string{}
		note := func(ref *types.ManagedObjectReference) string {
			found := s.pathOf(ref)
			if found != "" {
				p.IDs[found] = ref.Value
			}
			return found
		}
		var cluster *simulator.ClusterComputeResource
		s.locked(vm, func(ctx *simulator.Context) {
			p.Host, p.Folder, p.ResourcePool = path.Base(s.pathOf(vm.Runtime.Host)), note(vm.Parent), note(vm.ResourcePool)
			for _, datastore := range vm.Datastore {
				p.Datastores = append(p.Datastores, note(&datastore))
			}
			for _, device := range vm.Config.Hardware.Device {
				if card, ok := device.GetVirtualDevice().Backing.(*types.VirtualEthernetCardNetworkBackingInfo); ok {
					p.Networks = append(p.Networks, note(card.Network))
				}
			}
			cluster = clusterOf(ctx, vm)
		})
		if cluster != nil {
			p.IDs[p.Cluster], p.Groups = cluster.Self.Value, s.groupsOf(cluster, vm.Self, s.hostOf(vm))
		}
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
		cluster = clusterOf(ctx, vm)
	})
	if cluster != nil {
		described.ComputeCluster, described.Zone = cluster.Name, s.zoneOf(vm.Self, cluster)
	}
	return described
}

// clusterOf returns the owner of a VM's resource pool, if any. The caller holds the VM's lock.
func clusterOf(ctx *simulator.Context, vm *simulator.VirtualMachine) (cluster *simulator.ClusterComputeResource) {
	if vm.ResourcePool == nil {
		return nil
	}
	if pool, ok := ctx.Map.Get(*vm.ResourcePool).(*simulator.ResourcePool); ok {
		cluster, _ = ctx.Map.Get(pool.Owner).(*simulator.ClusterComputeResource)
	}
	return cluster
}

// groupsOf names the VM groups and host groups of a cluster that hold any of some VMs and hosts.
func (s *Server) groupsOf(cluster *simulator.ClusterComputeResource, members ...types.ManagedObjectReference) (names []string) {
	s.locked(cluster, func(*simulator.Context) {
		for _, group := range cluster.ConfigurationEx.(*types.ClusterConfigInfoEx).Group {
			var held []types.ManagedObjectReference
			switch g := group.(type) {
			case *types.ClusterVmGroup:
				held = g.Vm
			case *types.ClusterHostGroup:
				held = g.Host
			}
			if slices.ContainsFunc(members, func(m types.ManagedObjectReference) bool { return slices.Contains(held, m) }) {
				names = append(names, group.GetClusterGroupInfo().Name)
			}
		}
	})
	return names
}

func (s *Server) zoneOf(vm types.ManagedObjectReference, cluster *simulator.ClusterComputeResource) string {
	groups := s.groupsOf(cluster, vm)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(s.zones)) {
		if z := s.zones[name]; z.cluster == cluster && (z.VMGroup == "" || slices.Contains(groups, z.VMGroup)) {
			return name
		}
	}
	return ""
}
