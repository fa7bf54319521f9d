package supervisor

import (
	"cmp"
	"context"
	"fmt"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/tools/cache"
)

// vm is how far one VirtualMachine has got in vCenter.
type vm struct {
	// object is nil while there is no VM.
	object *object.VirtualMachine
	// id, uuid and zone outlast a VM that is destroyed behind the operator's back.
	id, uuid, zone string
	poweredOn      bool
	// disconnected is set while its host is down. poweredOn is then what vCenter last heard.
	disconnected bool
	// ip is set once the guest has booted.
	ip string
	// booted is set while the guest runs.
	booted bool
	// replaced is set once a VM whose guest had booted has gone. Its successor has a fresh disk and
	// stale bootstrap data, so it never becomes the Node.
	replaced bool
}

func (v *vm) providerID() string { return "vsphere://" + v.uuid }

// refresh reads what has become of the VM.
func (v *vm) refresh(ctx context.Context) error {
	if v.object == nil {
		return nil
	}
	var found mo.VirtualMachine
	err := v.object.Properties(ctx, v.object.Reference(), []string{"runtime.powerState", "runtime.connectionState"}, &found)
	if fault.Is(err, &types.ManagedObjectNotFound{}) {
		v.object, v.replaced = nil, v.ip != ""
	} else if err != nil {
		return err
	}
	v.poweredOn = found.Runtime.PowerState == types.VirtualMachinePowerStatePoweredOn
	v.disconnected = found.Runtime.ConnectionState == types.VirtualMachineConnectionStateDisconnected
	return nil
}

func (v *vm) create(ctx context.Context, client *vim25.Client, name cache.ObjectName, where placement) error {
	pool, datastore, err := where.resources(ctx, client)
	if err != nil {
		return err
	}
	folder := object.NewFolder(client, types.ManagedObjectReference{Type: "Folder", Value: where.folder})
	dir := string(uuid.NewUUID())
	id := cmp.Or(v.uuid, dir)
	task, err := folder.CreateVM(ctx, types.VirtualMachineConfigSpec{
		Name:    name.Name,
		Uuid:    id,
		GuestId: string(types.VirtualMachineGuestOsIdentifierOtherLinux64Guest),
		Files:   &types.VirtualMachineFileInfo{VmPathName: fmt.Sprintf("[%s] %s/%s.vmx", datastore, dir, name.Name)},
	}, pool, nil)
	if err != nil {
		return err
	}
	info, err := task.WaitForResult(ctx)
	if err != nil {
		return err
	}
	ref, ok := info.Result.(types.ManagedObjectReference)
	if !ok {
		return fmt.Errorf("vCenter returned %T in place of a VM", info.Result)
	}
	v.object, v.id, v.uuid, v.zone = object.NewVirtualMachine(client, ref), ref.Value, id, where.zone
	return nil
}

// resources returns the pool for a VM, and the name of a datastore that the pool's hosts can reach.
func (p placement) resources(ctx context.Context, client *vim25.Client) (*object.ResourcePool, string, error) {
	collector := property.DefaultCollector(client)
	pool := types.ManagedObjectReference{Type: "ResourcePool", Value: p.pool}
	var found mo.ResourcePool
	if err := collector.RetrieveOne(ctx, pool, []string{"owner"}, &found); err != nil {
		return nil, "", fmt.Errorf("%s: %w", pool, err)
	}
	var compute mo.ComputeResource
	if err := collector.RetrieveOne(ctx, found.Owner, []string{"datastore"}, &compute); err != nil {
		return nil, "", fmt.Errorf("%s: %w", found.Owner, err)
	}
	if len(compute.Datastore) == 0 {
		return nil, "", fmt.Errorf("%s has no datastore", found.Owner)
	}
	datastore, err := object.NewDatastore(client, compute.Datastore[0]).ObjectName(ctx)
	return object.NewResourcePool(client, pool), datastore, err
}

func (v *vm) powerOn(ctx context.Context) error {
	if v.poweredOn {
		return nil
	}
	err := finish(ctx, v.object.PowerOn)
	v.poweredOn = err == nil
	return err
}

func (v *vm) destroy(ctx context.Context) error {
	if v.object == nil {
		return nil
	}
	err := finish(ctx, v.object.PowerOff)
	if err == nil || fault.Is(err, &types.InvalidPowerState{}) {
		err = finish(ctx, v.object.Destroy)
	}
	if err != nil && !fault.Is(err, &types.ManagedObjectNotFound{}) {
		return err
	}
	*v = vm{}
	return nil
}

func finish(ctx context.Context, start func(context.Context) (*object.Task, error)) error {
	task, err := start(ctx)
	if err != nil {
		return err
	}
	return task.Wait(ctx)
}
