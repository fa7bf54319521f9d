package vcenter

import (
	"slices"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/capi-sim/simctl/sim"
)

// admit chooses the host of a VM that is to be made or started, as DRS does, and returns the fault
// with which vCenter would fail the call's task, if any. The simulator leaves a clone on its
// template's host, and panics at a datastore or a network that is out of a VM's reach.
func (s *Server) admit(method *simulator.Method) (fault types.BaseMethodFault) {
	vm := s.machines.get(method.This)
	switch request := method.Body.(type) {
	case *types.CloneVM_Task:
		to := &request.Spec.Location
		if to.Pool == nil {
			return nil
		}
		datastore, changes := datastoreName, to.DeviceChange
		if to.Datastore != nil {
			found, ok := s.registry().Get(*to.Datastore).(*simulator.Datastore)
			if !ok {
				return &types.ManagedObjectNotFound{Obj: *to.Datastore}
			}
			datastore = found.Name
		}
		if request.Spec.Config != nil {
			changes = slices.Concat(changes, request.Spec.Config.DeviceChange)
		}
		if fault = s.checkDatacenter(request.Folder, datastore, changes); fault == nil {
			to.Host, fault = s.chooseHost(*to.Pool, to.Host, datastore)
		}
	case *types.CreateVM_Task:
		var file object.DatastorePath
		if request.Config.Files == nil || !file.FromString(request.Config.Files.VmPathName) {
			return nil
		}
		if fault = s.checkDatacenter(request.This, file.Datastore, request.Config.DeviceChange); fault == nil {
			request.Host, fault = s.chooseHost(request.Pool, request.Host, file.Datastore)
		}
	case *types.PowerOnVM_Task:
		if vm != nil && !s.prepareToStart(vm) {
			return &types.HostNotConnected{}
		}
	case *types.PowerOffVM_Task, *types.Destroy_Task, *types.ReconfigVM_Task:
		if vm != nil && s.stateOf(s.hostOf(vm)) == sim.Disconnected {
			return &types.HostNotConnected{}
		}
	}
	return fault
}

// checkDatacenter refuses a datastore or a network that the datacenter of a new VM's folder lacks, and a datastore in maintenance.
func (s *Server) checkDatacenter(folder types.ManagedObjectReference, datastore string, changes []types.BaseVirtualDeviceConfigSpec) (fault types.BaseMethodFault) {
	entity, ok := s.registry().Get(folder).(mo.Entity)
	for ok && entity.Reference().Type != "Datacenter" && entity.Entity().Parent != nil {
		entity, ok = s.registry().Get(*entity.Entity().Parent).(mo.Entity)
	}
	dc, ok := entity.(*simulator.Datacenter)
	if !ok {
		return &types.InvalidArgument{InvalidProperty: "folder"}
	}
	var found *simulator.Datastore
	s.locked(dc, func(ctx *simulator.Context) {
		if found, _ = ctx.Map.FindByName(datastore, dc.Datastore).(*simulator.Datastore); found == nil {
			fault = &types.InvalidDatastore{Name: datastore}
			return
		}
		for i, change := range changes {
			device := change.GetVirtualDeviceConfigSpec().Device
			if device == nil {
				continue
			}
			if card, ok := device.GetVirtualDevice().Backing.(*types.VirtualEthernetCardNetworkBackingInfo); ok && ctx.Map.FindByName(card.DeviceName, dc.Network) == nil {
				fault = &types.InvalidDeviceBacking{InvalidDeviceSpec: types.InvalidDeviceSpec{DeviceIndex: int32(i)}}
			}
		}
	})
	if fault != nil {
		return fault
	}
	return s.checkMaintenance(found)
}

// chooseHost returns the first host of a pool's cluster that has a datastore and is up. asked, if set, is the only choice.
func (s *Server) chooseHost(ref types.ManagedObjectReference, asked *types.ManagedObjectReference, datastore string) (*types.ManagedObjectReference, types.BaseMethodFault) {
	pool, ok := s.registry().Get(ref).(*simulator.ResourcePool)
	if !ok {
		return nil, &types.ManagedObjectNotFound{Obj: ref}
	}
	cluster, ok := s.registry().Get(pool.Owner).(*simulator.ClusterComputeResource)
	if !ok {
		return asked, nil
	}
	var hosts []types.ManagedObjectReference
	s.locked(cluster, func(*simulator.Context) { hosts = slices.Clone(cluster.Host) })
	var fault types.BaseMethodFault = &types.InvalidDatastore{Name: datastore}
	for _, ref := range hosts {
		if asked != nil && *asked != ref || s.registry().FindByName(datastore, s.datastoresOf(ref)) == nil {
			continue
		}
		if s.stateOf(ref) == sim.Up {
			return &ref, nil
		}
		fault = &types.HostNotConnected{}
	}
	return nil, fault
}

func (s *Server) datastoresOf(ref types.ManagedObjectReference) (datastores []types.ManagedObjectReference) {
	if host, ok := s.registry().Get(ref).(*simulator.HostSystem); ok {
		s.locked(host, func(*simulator.Context) { datastores = slices.Clone(host.Datastore) })
	}
	return datastores
}

func (s *Server) hostOf(vm *simulator.VirtualMachine) (host types.ManagedObjectReference) {
	s.locked(vm, func(*simulator.Context) { host = *vm.Runtime.Host })
	return host
}

// prepareToStart moves a VM to where it would start, and reports whether it can.
func (s *Server) prepareToStart(vm *simulator.VirtualMachine) bool {
	s.powering.Lock()
	defer s.powering.Unlock()
	s.obeyRule(vm)
	return s.stateOf(s.hostOf(vm)) == sim.Up
}

// obeyRule moves a VM that is in a zone's VM group to that zone's host, unless the host lacks one of
// its datastores. The caller holds Server.powering.
func (s *Server) obeyRule(vm *simulator.VirtualMachine) {
	z, err := s.zone(s.zoneOf(vm))
	if err != nil || s.hostOf(vm) == z.host.Self {
		return
	}
	mounted := s.datastoresOf(z.host.Self)
	s.locked(vm, func(ctx *simulator.Context) {
		from, ok := ctx.Map.Get(*vm.Runtime.Host).(*simulator.HostSystem)
		if !ok || slices.ContainsFunc(vm.Datastore, func(ref types.ManagedObjectReference) bool { return !slices.Contains(mounted, ref) }) {
			return
		}
		ctx.Map.RemoveReference(ctx, from, &from.Vm, vm.Self)
		ctx.Map.AppendReference(ctx, z.host, &z.host.Vm, vm.Self)
		ctx.Update(vm, []types.PropertyChange{{Name: "runtime.host", Val: z.host.Self}, {Name: "summary.runtime.host", Val: z.host.Self}})
	})
}
