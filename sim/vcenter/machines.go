package vcenter

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"
	"sync"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/simulator/esx"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/capi-sim/simctl/sim/workload"
)

const userDataKey = "guestinfo.userdata"

// machines follows the VMs through the simulator's notifications, which arrive under its locks,
// and calls the hooks from a goroutine of its own.
type machines struct {
	server  *Server
	changed chan struct{}

	mu sync.Mutex
	// built holds the VMs whose creation has finished; the registry also has half-built ones.
	built map[types.ManagedObjectReference]*simulator.VirtualMachine
	// clones holds the configuration asked for each clone in progress.
	clones map[cloneKey]*types.VirtualMachineConfigSpec
}

type cloneKey struct {
	folder types.ManagedObjectReference
	name   string
}

func newMachines(server *Server) *machines {
	return &machines{
		server: server, changed: make(chan struct{}, 1),
		built:  map[types.ManagedObjectReference]*simulator.VirtualMachine{},
		clones: map[cloneKey]*types.VirtualMachineConfigSpec{},
	}
}

func (m *machines) all() []*simulator.VirtualMachine {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.built))
}

// get returns nil unless there is such a VM, and it is built.
func (m *machines) get(ref types.ManagedObjectReference) *simulator.VirtualMachine {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.built[ref]
}

// expectClone keeps a clone's settings for adopt, and drops its changes to disks, whose sizes are not modelled.
// The simulator would give the clone the template's disk file and destroy that with it. Later clones would then
// fail at that change, in silence, and keep the template's network.
func (m *machines) expectClone(request *types.CloneVM_Task) {
	if config := request.Spec.Config; config != nil {
		config.DeviceChange = slices.DeleteFunc(config.DeviceChange, func(change types.BaseVirtualDeviceConfigSpec) bool {
			spec := change.GetVirtualDeviceConfigSpec()
			_, disk := spec.Device.(*types.VirtualDisk)
			return disk && spec.Operation == types.VirtualDeviceConfigSpecOperationEdit
		})
		seatCards(config.DeviceChange, templateCardUnit+1)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.clones[cloneKey{request.Folder, request.Name}] = request.Spec.Config
}

// templateCardUnit is the first PCI unit that network cards take.
const templateCardUnit = 7

// seatCards gives new network cards their places. The simulator would, but it notes them in a PCI controller that all VMs of the process share.
func seatCards(changes []types.BaseVirtualDeviceConfigSpec, unit int32) {
	for _, change := range changes {
		if card, ok := change.GetVirtualDeviceConfigSpec().Device.(types.BaseVirtualEthernetCard); ok && card.GetVirtualEthernetCard().UnitNumber == nil {
			device := card.GetVirtualEthernetCard()
			device.ControllerKey, device.UnitNumber = esx.VirtualMachineDefaultDevicePCIControllerKey, new(unit)
			unit++
		}
	}
}

// adopt takes note of a new VM. The simulator drops a clone's annotation, size, extra configuration and
// instance UUID, which vCenter keeps, so they are put in here, before the clone's task ends.
func (m *machines) adopt(vm *simulator.VirtualMachine) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.built[vm.Self] != nil {
		return
	}
	key := cloneKey{*vm.Parent, vm.Name}
	if asked := m.clones[key]; asked != nil {
		vm.Config.ExtraConfig = append(vm.Config.ExtraConfig, asked.ExtraConfig...)
		vm.Config.Annotation = asked.Annotation
		size := &vm.Config.Hardware
		size.NumCPU, size.MemoryMB = cmp.Or(asked.NumCPUs, size.NumCPU), cmp.Or(int32(asked.MemoryMB), size.MemoryMB)
		if asked.InstanceUuid != "" {
			vm.Config.InstanceUuid, vm.Summary.Config.InstanceUuid = asked.InstanceUuid, asked.InstanceUuid
		}
	}
	delete(m.clones, key)
	m.built[vm.Self] = vm
}

func (m *machines) Reference() types.ManagedObjectReference {
	return types.ManagedObjectReference{Type: "Observer", Value: "machines"}
}

func (m *machines) PutObject(*simulator.Context, mo.Reference) { m.server.letUpdatesOut() }

// UpdateObject looks only for the success of a task, since every change that matters is made by one.
func (m *machines) UpdateObject(ctx *simulator.Context, object mo.Reference, _ []types.PropertyChange) {
	m.server.letUpdatesOut()
	task, ok := object.(*mo.Task)
	if !ok || task.Info.CompleteTime == nil || task.Info.Error != nil {
		return
	}
	if ref, ok := task.Info.Result.(types.ManagedObjectReference); ok {
		if vm, ok := ctx.Map.Get(ref).(*simulator.VirtualMachine); ok {
			m.adopt(vm)
		}
	}
	m.signal()
}

func (m *machines) RemoveObject(_ *simulator.Context, ref types.ManagedObjectReference) {
	m.server.letUpdatesOut()
	if ref.Type != "VirtualMachine" {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.built, ref)
	m.signal()
}

func (m *machines) signal() {
	select {
	case m.changed <- struct{}{}:
	default:
	}
}

// follow reports changes, and starts and stops guests with their VMs, until the server closes.
func (m *machines) follow() {
	s := m.server
	// booted holds the provider ID of each VM's guest, from its start to its stop.
	booted := map[*simulator.VirtualMachine]string{}
	for {
		select {
		case <-s.Lifetime().Done():
			return
		case <-m.changed:
		}
		s.settle()
		s.session.OnChange()
		for vm, providerID := range booted {
			if m.get(vm.Self) == nil || !s.runs(vm) {
				s.session.Guests.Shutdown(providerID)
				delete(booted, vm)
			}
		}
		for _, vm := range m.all() {
			if booted[vm] == "" && s.runs(vm) {
				booted[vm] = s.boot(vm)
			}
		}
	}
}

// boot starts the guest of a VM, and returns its provider ID. A VM without cloud-init data has none.
func (s *Server) boot(vm *simulator.VirtualMachine) (providerID string) {
	var guest workload.Guest
	settings := map[string]string{}
	s.locked(vm, func(*simulator.Context) {
		guest = workload.Guest{Name: vm.Name, ProviderID: "vsphere://" + vm.Config.Uuid}
		for _, option := range vm.Config.ExtraConfig {
			settings[option.GetOptionValue().Key], _ = option.GetOptionValue().Value.(string)
		}
	})
	if guest.CloudInit = []byte(settings[userDataKey]); len(guest.CloudInit) == 0 {
		return ""
	}
	// Data that does not decode is handed over as it is, for the guest to refuse.
	if decoded, err := base64.StdEncoding.DecodeString(settings[userDataKey]); err == nil && settings[userDataKey+".encoding"] == "base64" {
		guest.CloudInit = decoded
	}
	if ip := s.session.Boot(guest); ip != "" {
		// This is the simulator's way to set what VMware Tools would report. It fails only if the VM has gone.
		spec := types.VirtualMachineConfigSpec{ExtraConfig: []types.BaseOptionValue{&types.OptionValue{Key: "SET.guest.ipAddress", Value: ip}}}
		_, _ = s.runTask(vm, func(ctx *simulator.Context) types.ManagedObjectReference {
			return vm.ReconfigVMTask(ctx, &types.ReconfigVM_Task{This: vm.Self, Spec: spec}).(*methods.ReconfigVM_TaskBody).Res.Returnval
		})
	}
	return guest.ProviderID
}
