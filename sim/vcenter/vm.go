package vcenter

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"
)

const userDataKey = "guestinfo.userdata"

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

// describe goes by the resource pool, because the simulator leaves a clone on its template's host.
func (s *Server) describe(vm *simulator.VirtualMachine) VM {
	var described VM
	var cluster *simulator.ClusterComputeResource
	s.locked(vm, func(ctx *simulator.Context) {
		described = VM{
			UUID: vm.Config.Uuid, Name: vm.Name, IP: vm.Guest.IpAddress,
			PoweredOn: vm.Runtime.PowerState == types.VirtualMachinePowerStatePoweredOn,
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

// VMSpec asks for a virtual machine.
type VMSpec struct {
	Name string
	// Zone is the zone whose pool gets the VM. Empty means the default pool.
	Zone string
	// UserData is the guest's cloud-init data. Without it OnPowerOn is not called.
	UserData []byte
}

// CreateVM creates a VM and powers it on, as something inside vSphere would: past faults and the observer.
func (s *Server) CreateVM(spec VMSpec) (VM, error) {
	if err := checkName(spec.Name); err != nil {
		return VM{}, err
	}
	config := types.VirtualMachineConfigSpec{Name: spec.Name}
	if len(spec.UserData) > 0 {
		config.ExtraConfig = []types.BaseOptionValue{
			&types.OptionValue{Key: userDataKey, Value: base64.StdEncoding.EncodeToString(spec.UserData)},
			&types.OptionValue{Key: userDataKey + ".encoding", Value: "base64"},
		}
	}
	s.building.Lock()
	defer s.building.Unlock()
	place := s.unzoned
	if spec.Zone != "" {
		var err error
		if place, err = s.zone(spec.Zone); err != nil {
			return VM{}, err
		}
	}
	if s.registry().Get(place.pool) == nil {
		return VM{}, fmt.Errorf("create VM %s: the resource pool of zone %q has been removed", spec.Name, spec.Zone)
	}
	vm, err := s.createVM(place.folder, place.pool, config)
	if err != nil {
		return VM{}, err
	}
	if place.VMGroup != "" {
		s.joinGroup(place, vm.Self)
	}
	_, err = s.runTask(vm, func(ctx *simulator.Context) types.ManagedObjectReference {
		return vm.PowerOnVMTask(ctx, &types.PowerOnVM_Task{This: vm.Self}).(*methods.PowerOnVM_TaskBody).Res.Returnval
	})
	return s.describe(vm), err
}

func (s *Server) joinGroup(z *zone, vm types.ManagedObjectReference) {
	s.locked(z.cluster, func(*simulator.Context) {
		for _, group := range z.cluster.ConfigurationEx.(*types.ClusterConfigInfoEx).Group {
			if vms, ok := group.(*types.ClusterVmGroup); ok && vms.Name == z.VMGroup {
				vms.Vm = append(vms.Vm, vm)
			}
		}
	})
}

// DeleteVM powers off and destroys the VM with a UUID, if there is one.
func (s *Server) DeleteVM(uuid string) error {
	s.building.Lock()
	defer s.building.Unlock()
	for _, vm := range s.machines.all() {
		described := s.describe(vm)
		if described.UUID != uuid {
			continue
		}
		if described.PoweredOn {
			_, err := s.runTask(vm, func(ctx *simulator.Context) types.ManagedObjectReference {
				return vm.PowerOffVMTask(ctx, &types.PowerOffVM_Task{This: vm.Self}).(*methods.PowerOffVM_TaskBody).Res.Returnval
			})
			if err != nil {
				return err
			}
		}
		_, err := s.runTask(vm, func(ctx *simulator.Context) types.ManagedObjectReference {
			return vm.DestroyTask(ctx, &types.Destroy_Task{This: vm.Self}).(*methods.Destroy_TaskBody).Res.Returnval
		})
		return err
	}
	return nil
}
