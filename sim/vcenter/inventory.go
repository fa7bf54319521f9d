package vcenter

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/simulator/vpx"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
)

const (
	defaultDatacenter = "dc0"
	defaultCluster    = "default"
	folderName        = "machines"
	poolName          = "machines"
	datastoreName     = "shared"
	networkName       = "VM Network"
	templateName      = "node-template"
	templateDiskKiB   = 10 << 20
)

// Placement holds the inventory paths of everything that a VM needs.
type Placement struct {
	Datacenter     string
	ComputeCluster string
	ResourcePool   string
	Folder         string
	Datastore      string
	Network        string
}

// Defaults are the objects that every instance starts with. They lie in no zone.
type Defaults struct {
	Placement
	// Template is the path of a VM template with one 10 GiB disk.
	Template string
	// StoragePolicy is the name of a policy that every datastore satisfies.
	StoragePolicy string
	// ZonalStoragePolicy is the name of a policy that only the zones' own datastores satisfy.
	ZonalStoragePolicy string
}

// Defaults returns the objects that lie in no zone.
func (s *Server) Defaults() Defaults {
	return Defaults{
		Placement:          placement(defaultDatacenter, defaultCluster, poolName),
		Template:           path.Join("/", defaultDatacenter, "vm", templateName),
		StoragePolicy:      "vSAN Default Storage Policy",
		ZonalStoragePolicy: zonalPolicy,
	}
}

func placement(datacenter, cluster, pool string) Placement {
	root := "/" + datacenter
	return Placement{
		Datacenter:     root,
		ComputeCluster: path.Join(root, "host", cluster),
		ResourcePool:   path.Join(root, "host", cluster, "Resources", pool),
		Folder:         path.Join(root, "vm", folderName),
		Datastore:      path.Join(root, "datastore", datastoreName),
		Network:        path.Join(root, "network", networkName),
	}
}

type datacenter struct {
	*simulator.Datacenter
	// stretched is the compute cluster that the datacenter's host-group zones share, once there is one.
	stretched *simulator.ClusterComputeResource
	// outside is the host that is in no zone, if the datacenter has it.
	outside *simulator.HostSystem
}

func (s *Server) populate(ctx context.Context) (err error) {
	if s.tags, err = newTagger(ctx, s.service.ServeMux); err != nil {
		return err
	}
	s.policies.add(zonalPolicy)
	dc, err := s.ensureDatacenter(defaultDatacenter)
	if err != nil {
		return err
	}
	cluster, err := s.addCluster(dc, defaultCluster)
	if err != nil {
		return err
	}
	if dc.outside, err = s.addHost(cluster, defaultCluster); err != nil {
		return err
	}
	return s.addTemplate(s.folder(dc.VmFolder), s.addPool(cluster, poolName))
}

// call runs a method of the simulator under its object's lock, and turns its fault into an error.
func (s *Server) call(object mo.Reference, method func(*simulator.Context) soap.HasFault) (err error) {
	s.locked(object, func(ctx *simulator.Context) {
		if fault := method(ctx).Fault(); fault != nil {
			err = soap.WrapSoapFault(fault)
		}
	})
	return err
}

func (s *Server) folder(ref types.ManagedObjectReference) *simulator.Folder {
	return s.registry().Get(ref).(*simulator.Folder)
}

func (s *Server) ensureDatacenter(name string) (*datacenter, error) {
	if dc := s.datacenters[name]; dc != nil {
		return dc, nil
	}
	dc := &datacenter{}
	root := s.folder(vpx.RootFolder.Self)
	s.locked(root, func(ctx *simulator.Context) {
		dc.Datacenter = simulator.NewDatacenter(ctx, &root.Folder)
		dc.Name = name
	})
	if _, err := s.addFolder(dc, folderName); err != nil {
		return nil, fmt.Errorf("create datacenter %s: %w", name, err)
	}
	s.datacenters[name] = dc
	return dc, nil
}

// addFolder adds a folder for VMs.
func (s *Server) addFolder(dc *datacenter, name string) (folder *simulator.Folder, err error) {
	vms := s.folder(dc.VmFolder)
	err = s.call(vms, func(ctx *simulator.Context) soap.HasFault {
		body := vms.CreateFolder(ctx, &types.CreateFolder{Name: name})
		if body.Fault() == nil {
			folder = s.folder(body.(*methods.CreateFolderBody).Res.Returnval)
		}
		return body
	})
	return folder, err
}

func (s *Server) addCluster(dc *datacenter, name string) (cluster *simulator.ClusterComputeResource, err error) {
	hosts := s.folder(dc.HostFolder)
	s.locked(hosts, func(ctx *simulator.Context) {
		var fault types.BaseMethodFault
		if cluster, fault = simulator.CreateClusterComputeResource(ctx, hosts, name, types.ClusterConfigSpecEx{}); fault != nil {
			err = fmt.Errorf("create compute cluster %s: %w", name, soap.WrapVimFault(fault))
		}
	})
	return cluster, err
}

// addHost adds a host with only what VMs need of one. The simulator's own hosts each carry a deep
// copy of a full ESXi configuration, which would be most of the cost of an instance.
func (s *Server) addHost(cluster *simulator.ClusterComputeResource, name string) (*simulator.HostSystem, error) {
	host := &simulator.HostSystem{}
	host.Name = name + "-host"
	host.Summary.Config.Name = host.Name
	host.Runtime = types.HostRuntimeInfo{ConnectionState: types.HostSystemConnectionStateConnected, PowerState: types.HostSystemPowerStatePoweredOn}
	host.Summary.Runtime = &host.Runtime
	host.Summary.Host = &host.Self
	s.locked(cluster, func(ctx *simulator.Context) {
		host.Network = slices.Clone(cluster.Network[:1]) // Any others are of other hosts.
		ctx.Map.PutEntity(cluster, host)
		cluster.Host = append(cluster.Host, host.Self)
	})
	// Every datacenter mounts the same folder, so a clone can cross from one to another.
	_, err := s.mount(host, datastoreName, s.dir)
	return host, err
}

// mount gives a host its datacenter's datastore of a name, which is created if need be.
func (s *Server) mount(host *simulator.HostSystem, name, dir string) (datastore types.ManagedObjectReference, err error) {
	err = s.call(host, func(ctx *simulator.Context) soap.HasFault {
		storage := &simulator.HostDatastoreSystem{Host: &host.HostSystem}
		storage.Datastore = slices.Clone(host.Datastore)
		body := storage.CreateLocalDatastore(ctx, &types.CreateLocalDatastore{Name: name, Path: dir})
		if body.Fault() == nil {
			datastore = host.Datastore[len(host.Datastore)-1]
		}
		return body
	})
	return datastore, err
}

// addNetwork adds a standard port group to one host.
func (s *Server) addNetwork(dc *datacenter, host *simulator.HostSystem, name string) types.ManagedObjectReference {
	ctx, folder := s.operator(), s.folder(dc.NetworkFolder)
	network := &mo.Network{Name: name, Host: []types.ManagedObjectReference{host.Self}}
	network.Entity().Name = name
	network.Summary = &types.NetworkSummary{Network: &network.Self, Name: name, Accessible: true}
	ctx.Map.PutEntity(folder, network)
	cluster := ctx.Map.Get(*host.Parent).(*simulator.ClusterComputeResource)
	ctx.Map.AppendReference(ctx, folder, &folder.ChildEntity, network.Self)
	ctx.Map.AppendReference(ctx, dc.Datacenter, &dc.Network, network.Self)
	ctx.Map.AppendReference(ctx, host, &host.Network, network.Self)
	ctx.WithLock(cluster, func() { cluster.Network = append(slices.Clone(cluster.Network), network.Self) })
	return network.Self
}

// addPool adds a pool under a cluster's root pool. CreateResourcePool would write its name to a
// summary that all instances share.
func (s *Server) addPool(cluster *simulator.ClusterComputeResource, name string) types.ManagedObjectReference {
	root := s.registry().Get(*cluster.ResourcePool).(*simulator.ResourcePool)
	pool := &simulator.ResourcePool{}
	pool.Name, pool.Owner, pool.Config = name, cluster.Self, types.DefaultResourceConfigSpec()
	pool.Summary = &types.ResourcePoolSummary{Name: name, Config: pool.Config}
	s.locked(root, func(ctx *simulator.Context) {
		ctx.Map.PutEntity(root, pool)
		root.ResourcePool.ResourcePool = append(root.ResourcePool.ResourcePool, pool.Self)
	})
	return pool.Self
}

// addTemplate creates a VM template with a disk and a network card.
func (s *Server) addTemplate(folder *simulator.Folder, pool types.ManagedObjectReference) error {
	spec := types.VirtualMachineConfigSpec{Name: templateName}
	var devices object.VirtualDeviceList
	controller, err := devices.CreateSCSIController("pvscsi")
	if err != nil {
		return err
	}
	card, err := devices.CreateEthernetCard("vmxnet3", &types.VirtualEthernetCardNetworkBackingInfo{
		VirtualDeviceDeviceBackingInfo: types.VirtualDeviceDeviceBackingInfo{DeviceName: networkName},
	})
	if err != nil {
		return err
	}
	disk := devices.CreateDisk(controller.(types.BaseVirtualController), types.ManagedObjectReference{}, "")
	disk.CapacityInKB = templateDiskKiB
	if spec.DeviceChange, err = (object.VirtualDeviceList{controller, disk, card}).ConfigSpec(types.VirtualDeviceConfigSpecOperationAdd); err != nil {
		return err
	}
	seatCards(spec.DeviceChange, templateCardUnit)
	spec.GuestId = string(types.VirtualMachineGuestOsIdentifierOtherLinux64Guest)
	spec.Files = &types.VirtualMachineFileInfo{VmPathName: "[" + datastoreName + "]"}
	created, err := s.runTask(folder, func(ctx *simulator.Context) types.ManagedObjectReference {
		body := folder.CreateVMTask(ctx, &types.CreateVM_Task{This: folder.Self, Config: spec, Pool: pool})
		return body.(*methods.CreateVM_TaskBody).Res.Returnval
	})
	if err != nil {
		return fmt.Errorf("create the VM template: %w", err)
	}
	template := s.registry().Get(created.(types.ManagedObjectReference)).(*simulator.VirtualMachine)
	return s.call(template, func(*simulator.Context) soap.HasFault { return template.MarkAsTemplate(&types.MarkAsTemplate{}) })
}
