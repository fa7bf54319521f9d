package vcenter

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/capi-sim/simctl/sim"
)

// Placements returns the VMs, without the template, in order of name. The ID of each is its BIOS UUID.
func (s *Server) Placements() (placements []sim.Placement) {
	for _, vm := range s.machines.all() {
		placements = append(placements, s.placementOf(vm))
	}
	slices.SortFunc(placements, func(a, b sim.Placement) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return placements
}

func (s *Server) placementOf(vm *simulator.VirtualMachine) sim.Placement {
	p := sim.Placement{IDs: map[string]string{}}
	note := func(ref *types.ManagedObjectReference) string {
		found := s.pathOf(ref)
		if found != "" {
			p.IDs[found] = ref.Value
		}
		return found
	}
	s.locked(vm, func(*simulator.Context) {
		p.ID, p.Name, p.PoweredOn = vm.Config.Uuid, vm.Name, running(vm)
		p.Settings = settingsOf(vm.Config)
		p.Host, p.Folder, p.ResourcePool = path.Base(s.pathOf(vm.Runtime.Host)), note(vm.Parent), note(vm.ResourcePool)
		for _, datastore := range vm.Datastore {
			p.Datastores = append(p.Datastores, note(&datastore))
		}
		for _, device := range vm.Config.Hardware.Device {
			if card, ok := device.GetVirtualDevice().Backing.(*types.VirtualEthernetCardNetworkBackingInfo); ok {
				p.Networks = append(p.Networks, note(card.Network))
			}
		}
	})
	if cluster := s.clusterOf(vm); cluster != nil {
		p.Zone, p.Cluster, p.Groups = s.zoneOf(vm), cluster.Name, s.groupsOf(cluster, vm.Self, s.hostOf(vm))
		p.Location = "compute cluster " + p.Cluster
		p.IDs[p.Cluster] = cluster.Self.Value
	}
	return p
}

// settingsOf leaves out the extra configuration that is for the guest, which has the bootstrap data, and the simulator's own.
func settingsOf(config *types.VirtualMachineConfigInfo) map[string]string {
	settings := map[string]string{"annotation": config.Annotation, "numCPU": fmt.Sprint(config.Hardware.NumCPU), "memoryMB": fmt.Sprint(config.Hardware.MemoryMB)}
	for _, option := range config.ExtraConfig {
		o := option.GetOptionValue()
		if group, _, _ := strings.Cut(o.Key, "."); !slices.Contains([]string{"guestinfo", "SET", "govcsim"}, group) {
			settings["extraConfig."+o.Key] = fmt.Sprint(o.Value)
		}
	}
	return settings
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

// clusterOf returns the owner of a VM's resource pool, if any.
func (s *Server) clusterOf(vm *simulator.VirtualMachine) (cluster *simulator.ClusterComputeResource) {
	s.locked(vm, func(ctx *simulator.Context) {
		if vm.ResourcePool == nil {
			return
		}
		if pool, ok := ctx.Map.Get(*vm.ResourcePool).(*simulator.ResourcePool); ok {
			cluster, _ = ctx.Map.Get(pool.Owner).(*simulator.ClusterComputeResource)
		}
	})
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

// zoneOf goes by the resource pool and the VM group, which are what a provider chooses. It is empty if they are of no zone.
func (s *Server) zoneOf(vm *simulator.VirtualMachine) string {
	cluster := s.clusterOf(vm)
	if cluster == nil {
		return ""
	}
	groups := s.groupsOf(cluster, vm.Self)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(s.zones)) {
		if z := s.zones[name]; z.cluster == cluster && (z.VMGroup == "" || slices.Contains(groups, z.VMGroup)) {
			return name
		}
	}
	return ""
}
