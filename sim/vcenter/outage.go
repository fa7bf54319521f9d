package vcenter

import (
	"errors"
	"fmt"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/capi-sim/simctl/sim"
)

var _ sim.VMs = (*Server)(nil)

// SetZoneState sets the state of a zone's host. Unless it is up, the host is not responding, and tasks
// that would create or start a VM there fail with HostNotConnected. Its VMs stop, and Placements shows them off,
// but clients see them as disconnected, with their last power state. Guests follow in their own time.
func (s *Server) SetZoneState(name string, state sim.ZoneState) error {
	z, err := s.zone(name)
	if err != nil {
		return err
	}
	connection := types.HostSystemConnectionStateNotResponding
	if state == sim.Up {
		connection = types.HostSystemConnectionStateConnected
	}
	s.locked(z.host, func(ctx *simulator.Context) {
		ctx.Update(z.host, []types.PropertyChange{{Name: "runtime.connectionState", Val: connection}})
	})
	s.mu.Lock()
	z.state = state
	s.mu.Unlock()
	s.settle()
	return nil
}

func (s *Server) stateOf(host types.ManagedObjectReference) sim.ZoneState {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, z := range s.zones {
		if z.host.Self == host {
			return z.state
		}
	}
	return sim.Up
}

// settle puts each VM on the host of its rule, and connects or disconnects it with that host.
func (s *Server) settle() {
	s.powering.Lock()
	defer s.powering.Unlock()
	for _, vm := range s.machines.all() {
		s.obeyRule(vm)
		want := types.VirtualMachineConnectionStateDisconnected
		if s.stateOf(s.hostOf(vm)) == sim.Up {
			want = types.VirtualMachineConnectionStateConnected
		}
		s.locked(vm, func(ctx *simulator.Context) {
			if vm.Runtime.ConnectionState != want {
				ctx.Update(vm, []types.PropertyChange{{Name: "runtime.connectionState", Val: want}, {Name: "summary.runtime.connectionState", Val: want}})
				s.machines.signal()
			}
		})
	}
}

// running reports whether a VM really runs: a disconnected one keeps the power state that vCenter
// last heard of. The caller holds the VM's lock.
func running(vm *simulator.VirtualMachine) bool {
	return vm.Runtime.PowerState == types.VirtualMachinePowerStatePoweredOn && vm.Runtime.ConnectionState == types.VirtualMachineConnectionStateConnected
}

func (s *Server) runs(vm *simulator.VirtualMachine) (on bool) {
	s.locked(vm, func(*simulator.Context) { on = running(vm) })
	return on
}

func (s *Server) setPower(vm *simulator.VirtualMachine, on bool) error {
	var already bool
	s.locked(vm, func(*simulator.Context) {
		already = on == (vm.Runtime.PowerState == types.VirtualMachinePowerStatePoweredOn)
	})
	if already {
		return nil
	}
	_, err := s.runTask(vm, func(ctx *simulator.Context) types.ManagedObjectReference {
		if on {
			return vm.PowerOnVMTask(ctx, &types.PowerOnVM_Task{This: vm.Self}).(*methods.PowerOnVM_TaskBody).Res.Returnval
		}
		return vm.PowerOffVMTask(ctx, &types.PowerOffVM_Task{This: vm.Self}).(*methods.PowerOffVM_TaskBody).Res.Returnval
	})
	return err
}

// PowerOffVM stops the VM with a BIOS UUID.
func (s *Server) PowerOffVM(uuid string) error {
	return s.withVM(uuid, func(vm *simulator.VirtualMachine) error { return s.setPower(vm, false) })
}

// PowerOnVM starts the VM with a BIOS UUID.
func (s *Server) PowerOnVM(uuid string) error {
	return s.withVM(uuid, func(vm *simulator.VirtualMachine) error {
		s.obeyRule(vm)
		if s.stateOf(s.hostOf(vm)) != sim.Up {
			return errors.New("the VM's host is not responding")
		}
		return s.setPower(vm, true)
	})
}

// DestroyVM stops and removes the VM with a BIOS UUID.
func (s *Server) DestroyVM(uuid string) error {
	return s.withVM(uuid, func(vm *simulator.VirtualMachine) error {
		_, err := s.runTask(vm, func(ctx *simulator.Context) types.ManagedObjectReference {
			// With a task of its own for this, a client could start the VM again in between.
			ctx.Update(vm, []types.PropertyChange{{Name: "runtime.powerState", Val: types.VirtualMachinePowerStatePoweredOff}})
			return vm.DestroyTask(ctx, &types.Destroy_Task{This: vm.Self}).(*methods.Destroy_TaskBody).Res.Returnval
		})
		return err
	})
}

func (s *Server) withVM(uuid string, change func(*simulator.VirtualMachine) error) error {
	s.powering.Lock()
	defer s.powering.Unlock()
	for _, vm := range s.machines.all() {
		if s.placementOf(vm).ID == uuid {
			return change(vm)
		}
	}
	return fmt.Errorf("vCenter has no VM %q", uuid)
}
