package vcenter_test

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/pbm"
	pbmtypes "github.com/vmware/govmomi/pbm/types"
	"github.com/vmware/govmomi/vapi/cluster"
	vapi "github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vapi/tags"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/rest"
	"github.com/capi-sim/simctl/sim/vcenter"
)

// place clones as CAPV does: with cloud-init data, no host, and a new card in place of the template's.
func (c *client) place(ctx context.Context, name string, to vcenter.Placement) (*object.VirtualMachine, error) {
	template := must(c.VirtualMachine(ctx, "/dc0/vm/node-template"))
	devices := must(template.Device(ctx))
	card := must(devices.CreateEthernetCard("vmxnet3", must(must(c.Network(ctx, to.Network)).EthernetCardBackingInfo(ctx))))
	folder := must(c.Folder(ctx, to.Folder))
	info, err := must(template.Clone(ctx, folder, name, types.VirtualMachineCloneSpec{
		Config: &types.VirtualMachineConfigSpec{
			Annotation: "managed", NumCPUs: 3, MemoryMB: 512,
			ExtraConfig: []types.BaseOptionValue{&types.OptionValue{Key: "guestinfo.userdata", Value: "hello"}, &types.OptionValue{Key: "disk.enableUUID", Value: "true"}},
			DeviceChange: []types.BaseVirtualDeviceConfigSpec{
				&types.VirtualDeviceConfigSpec{Operation: types.VirtualDeviceConfigSpecOperationEdit, Device: devices.SelectByType((*types.VirtualDisk)(nil))[0]},
				&types.VirtualDeviceConfigSpec{Operation: types.VirtualDeviceConfigSpecOperationRemove, Device: devices.SelectByType((*types.VirtualEthernetCard)(nil))[0]},
				&types.VirtualDeviceConfigSpec{Operation: types.VirtualDeviceConfigSpecOperationAdd, Device: card},
			},
		},
		Location: types.VirtualMachineRelocateSpec{
			Folder:    types.NewReference(folder.Reference()),
			Pool:      types.NewReference(must(c.ResourcePool(ctx, to.ResourcePool)).Reference()),
			Datastore: types.NewReference(must(c.Datastore(ctx, to.Datastore)).Reference()),
		},
	})).WaitForResult(ctx)
	if err != nil {
		return nil, err
	}
	return object.NewVirtualMachine(c.vim, info.Result.(types.ManagedObjectReference)), nil
}

func (c *client) join(ctx context.Context, vm *object.VirtualMachine, zone vcenter.Zone) {
	check(must(must(c.ClusterComputeResource(ctx, zone.ComputeCluster)).Reconfigure(ctx, &types.ClusterConfigSpecEx{GroupSpec: []types.ClusterGroupSpec{{
		ArrayUpdateSpec: types.ArrayUpdateSpec{Operation: types.ArrayUpdateOperationEdit},
		Info:            &types.ClusterVmGroup{ClusterGroupInfo: types.ClusterGroupInfo{Name: zone.VMGroup}, Vm: []types.ManagedObjectReference{vm.Reference()}},
	}}}, true)).Wait(ctx))
}

func placementOf(server *simulated, name string) sim.Placement {
	all := server.Placements()
	return all[slices.IndexFunc(all, func(p sim.Placement) bool { return p.Name == name })]
}

func errorOf[T any](_ T, err error) error { return err }

func TestVMShowsWhatItWasGiven(t *testing.T) {
	ctx, server := t.Context(), start(t)
	a := must(server.AddZone(ctx, vcenter.ZoneSpec{Name: "a"}))
	b := must(server.AddZone(ctx, vcenter.ZoneSpec{Name: "b"}))
	far := must(server.AddZone(ctx, vcenter.ZoneSpec{Name: "far", Datacenter: "west"}))
	c, shared := admin(t, server), server.Defaults()
	equal(t, "paths", a.Datastore+" "+a.Folder+" "+a.Network, "/dc0/datastore/a-datastore /dc0/vm/a-machines /dc0/network/a-network")
	equal(t, "folder ID", must(c.Folder(ctx, a.Folder)).Reference().Value, a.FolderID)
	with := func(p vcenter.Placement, change func(*vcenter.Placement)) vcenter.Placement { change(&p); return p }
	for name, to := range map[string]vcenter.Placement{
		"own": a.Placement, "elsewhere": far.Placement,
		"shared-datastore": with(a.Placement, func(p *vcenter.Placement) { p.Datastore = shared.Datastore }),
		"shared-folder":    with(a.Placement, func(p *vcenter.Placement) { p.Folder = shared.Folder }),
		"shared-network":   with(a.Placement, func(p *vcenter.Placement) { p.Network = shared.Network }),
		"other-network":    with(a.Placement, func(p *vcenter.Placement) { p.Network = b.Network }),
	} {
		vm := must(c.place(ctx, name, to))
		zone := path.Base(to.ResourcePool)
		got := placementOf(server, name)
		equal(t, name, fmt.Sprintln(got.Zone, got.Host, got.ResourcePool, got.Folder, got.Datastores, got.Networks),
			fmt.Sprintln(zone, zone+"-host", to.ResourcePool, to.Folder, []string{to.Datastore}, []string{to.Network}))
		equal(t, "settings", fmt.Sprint(got.Settings), "map[annotation:managed extraConfig.disk.enableUUID:true memoryMB:512 numCPU:3]")
		equal(t, "the host that a client sees", must(must(vm.HostSystem(ctx)).ObjectName(ctx)), got.Host)
		check(must(vm.Destroy(ctx)).Wait(ctx))
	}
	must(c.place(ctx, "poolless", with(a.Placement, func(p *vcenter.Placement) { p.ResourcePool = server.Defaults().ResourcePool })))
	equal(t, "the zone of a VM with all but a zone's pool", placementOf(server, "poolless").Zone, "")
	for what, test := range map[string]struct {
		to   vcenter.Placement
		want types.BaseMethodFault
	}{
		"another zone's datastore":     {with(a.Placement, func(p *vcenter.Placement) { p.Datastore = b.Datastore }), &types.InvalidDatastore{}},
		"another datacenter's folder":  {with(a.Placement, func(p *vcenter.Placement) { p.Folder = far.Folder }), &types.InvalidDatastore{}},
		"another datacenter's network": {with(a.Placement, func(p *vcenter.Placement) { p.Network = far.Network }), &types.InvalidDeviceBacking{}},
	} {
		equal(t, what+" is refused", fault.Is(errorOf(c.place(ctx, "bad", test.to)), test.want), true)
	}
}

func TestStoragePolicyCanStrandAVMAtTheOtherSite(t *testing.T) {
	ctx, server := t.Context(), start(t)
	a := must(server.AddZone(ctx, vcenter.ZoneSpec{Name: "a", HostGroup: true}))
	b := must(server.AddZone(ctx, vcenter.ZoneSpec{Name: "b", HostGroup: true}))
	must(server.AddZone(ctx, vcenter.ZoneSpec{Name: "other"}))
	c := admin(t, server)
	var hubs []pbmtypes.PbmPlacementHub
	for _, datastore := range must(must(c.ClusterComputeResource(ctx, a.ComputeCluster)).Datastores(ctx)) {
		hubs = append(hubs, pbmtypes.PbmPlacementHub{HubType: "Datastore", HubId: datastore.Reference().Value})
	}
	policies := must(pbm.NewClient(ctx, c.vim))
	for policy, want := range map[string]string{
		server.Defaults().StoragePolicy: "a-datastore b-datastore shared", server.Defaults().ZonalStoragePolicy: "a-datastore b-datastore",
		"b-storage": "b-datastore", "other-storage": "",
	} {
		requirement := &pbmtypes.PbmPlacementCapabilityProfileRequirement{ProfileId: pbmtypes.PbmProfileId{UniqueId: must(policies.ProfileIDByName(ctx, policy))}}
		var names []string
		for _, hub := range must(policies.CheckRequirements(ctx, hubs, nil, []pbmtypes.BasePbmPlacementRequirement{requirement})).CompatibleDatastores() {
			names = append(names, must(object.NewDatastore(c.vim, types.ManagedObjectReference{Type: hub.HubType, Value: hub.HubId}).ObjectName(ctx)))
		}
		slices.Sort(names)
		equal(t, policy, strings.Join(names, " "), want)
	}
	for datastore, host := range map[string]string{a.Datastore: "a-host", b.Datastore: "b-host", server.Defaults().Datastore: "b-host"} {
		to := b.Placement
		to.Datastore = datastore
		vm := must(c.place(ctx, "on-"+path.Base(datastore), to))
		c.join(ctx, vm, b)
		check(must(vm.PowerOn(ctx)).Wait(ctx))
		got := placementOf(server, "on-"+path.Base(datastore))
		equal(t, "a VM of b on "+datastore, got.Zone+" "+got.Host, "b "+host)
	}
}

func TestZoneGoesDownAndComesBack(t *testing.T) {
	for _, hostGroup := range []bool{false, true} {
		ctx, server := t.Context(), start(t)
		ids := map[string]string{}
		next := func(want string) {
			t.Helper()
			if state, name, _ := strings.Cut(want, " "); state == "on" {
				guest := <-server.booted
				equal(t, "the next to boot", guest.Name, name)
				ids[name] = guest.ProviderID
			} else {
				equal(t, "the next to stop", <-server.stopped, ids[name])
			}
		}
		c, zones, vms := admin(t, server), map[string]vcenter.Zone{}, map[string]*object.VirtualMachine{}
		for _, name := range []string{"a", "b"} {
			zones[name] = must(server.AddZone(ctx, vcenter.ZoneSpec{Name: name, HostGroup: hostGroup}))
			if vms[name] = must(c.place(ctx, name, zones[name].Placement)); hostGroup {
				c.join(ctx, vms[name], zones[name])
			}
			check(must(vms[name].PowerOn(ctx)).Wait(ctx))
			next("on " + name)
		}
		refused := func(what string, err error) {
			t.Helper()
			equal(t, what+" is refused", fault.Is(err, &types.HostNotConnected{}), true)
		}
		check(server.SetZoneState("b", sim.Disconnected))
		next("off b")
		equal(t, "what runs", fmt.Sprint(placementOf(server, "a").PoweredOn, placementOf(server, "b").PoweredOn), "true false")
		var seen mo.VirtualMachine
		check(vms["b"].Properties(ctx, vms["b"].Reference(), []string{"runtime"}, &seen))
		equal(t, "what a client sees", fmt.Sprint(seen.Runtime.ConnectionState, " ", seen.Runtime.PowerState), "disconnected poweredOn")
		var host mo.HostSystem
		check(vms["b"].Properties(ctx, must(vms["b"].HostSystem(ctx)).Reference(), []string{"runtime"}, &host))
		equal(t, "host", host.Runtime.ConnectionState, types.HostSystemConnectionStateNotResponding)
		refused("a clone", errorOf(c.place(ctx, "new", zones["b"].Placement)))
		refused("a start", must(vms["b"].PowerOn(ctx)).Wait(ctx))
		refused("a stop", must(vms["b"].PowerOff(ctx)).Wait(ctx))
		refused("a deletion", must(vms["b"].Destroy(ctx)).Wait(ctx))
		check(server.SetZoneState("b", sim.Up))
		next("on b")

		id := vms["a"].UUID(ctx)
		check(server.PowerOffVM(id))
		next("off a")
		check(server.SetZoneState("a", sim.Down))
		equal(t, "a start in a zone that is down fails", server.PowerOnVM(id) != nil, true)
		check(server.SetZoneState("a", sim.Up))
		equal(t, "a VM that was off runs", placementOf(server, "a").PoweredOn, false)
		check(server.PowerOnVM(id))
		next("on a")
		check(server.DestroyVM(id))
		next("off a")
		equal(t, "a missing VM is an error", server.DestroyVM(id) != nil, true)

		check(server.SetZoneState("b", sim.Down))
		check(must(vms["b"].PowerOff(ctx)).Wait(ctx))
		check(must(vms["b"].Destroy(ctx)).Wait(ctx))
		equal(t, "VMs left", len(server.Placements()), 0)
	}
}

func TestCallsNameTheirZonesAndFaults(t *testing.T) {
	ctx, server := t.Context(), start(t)
	var calls []rest.Call
	a := must(server.AddZone(ctx, vcenter.ZoneSpec{Name: "a"}))
	b := must(server.AddZone(ctx, vcenter.ZoneSpec{Name: "b"}))
	c := admin(t, server)
	about := func(what string, do func(), want string) {
		t.Helper()
		server.takeCalls()
		do()
		calls = server.takeCalls()
		var zones []string
		for _, call := range calls {
			zones = append(zones, call.Zones...)
		}
		equal(t, what, strings.TrimSpace(strings.Join(slices.Compact(slices.Sorted(slices.Values(zones))), " ")), want)
	}
	about("finding a pool", func() { must(c.ResourcePool(ctx, b.ResourcePool)) }, "b")
	about("reading an object's tags", func() {
		c.tagsOn(ctx, types.ManagedObjectReference{Type: "ClusterComputeResource", Value: a.ClusterID})
	}, "a")
	about("listing tags", func() { must(tags.NewManager(c.rest).GetTags(ctx)) }, "")
	about("a clone into no zone", func() { must(c.place(ctx, "stray", server.Defaults().Placement)) }, "")
	var vm *object.VirtualMachine
	about("a clone", func() { vm = must(c.place(ctx, "node", a.Placement)) }, "a")

	var hits, misses atomic.Int64
	server.inject(rest.Fault{Route: "PowerOnVM_Task", Status: 500, Times: 1, Hits: &hits})
	server.inject(rest.Fault{Route: "Login", Status: 500, Hits: &misses})
	about("starts", func() { _, _ = vm.PowerOn(ctx); must(vm.PowerOn(ctx)) }, "a")
	equal(t, "faults", fmt.Sprint(calls[0].Error == "SystemError", calls[1].Error != "", hits.Load(), misses.Load()), "true false 1 0")
}

func TestDatastoreInMaintenanceTakesNoVM(t *testing.T) {
	ctx, server := t.Context(), start(t)
	a, c := must(server.AddZone(ctx, vcenter.ZoneSpec{Name: "a"})), admin(t, server)
	check(server.SetMaintenance("a", true))
	var seen mo.Datastore
	datastore := must(c.Datastore(ctx, a.DatastoreID))
	check(datastore.Properties(ctx, datastore.Reference(), []string{"summary"}, &seen))
	equal(t, "the mode", seen.Summary.MaintenanceMode, "inMaintenance")
	equal(t, "a clone is refused", fault.Is(errorOf(c.place(ctx, "vm", a.Placement)), &types.InvalidDatastoreState{}), true)
	check(server.SetMaintenance("a", false))
	must(c.place(ctx, "vm", a.Placement))
	equal(t, "maintenance is refused with a VM on it", server.SetMaintenance("a", true) != nil, true)
}

func TestClusterModuleHoldsOnlyVMsOfItsCluster(t *testing.T) {
	ctx, server := t.Context(), start(t)
	a, c := must(server.AddZone(ctx, vcenter.ZoneSpec{Name: "a"})), admin(t, server)
	equal(t, "the version", c.vim.ServiceContent.About.Version, "8.0.3")
	modules := cluster.NewManager(c.rest)
	equal(t, "a module of no cluster is refused", errorOf(modules.CreateModule(ctx, must(c.Folder(ctx, a.Folder)))) != nil, true)
	id := must(modules.CreateModule(ctx, must(c.ClusterComputeResource(ctx, a.ComputeCluster))))
	equal(t, "the list", fmt.Sprint(must(modules.ListModules(ctx))), fmt.Sprint([]cluster.ModuleSummary{{Cluster: a.ClusterID, Module: id}}))
	one, two, outside := must(c.place(ctx, "one", a.Placement)), must(c.place(ctx, "two", a.Placement)), must(c.place(ctx, "outside", server.Defaults().Placement))
	shown := func() string {
		module := server.Resources()[0]
		return fmt.Sprint(module.Name == id, " ", module.Zone, " ", module.Fields, " ", len(must(modules.ListModuleMembers(ctx, id))))
	}
	equal(t, "two of the cluster are added", must(modules.AddModuleMembers(ctx, id, one, two)), true)
	equal(t, "a member is added", must(modules.AddModuleMembers(ctx, id, one)), false)
	equal(t, "one of another cluster is added", must(modules.AddModuleMembers(ctx, id, outside)), false)
	equal(t, "one that is no member is removed", must(modules.RemoveModuleMembers(ctx, id, outside)), false)
	equal(t, "the module", shown(), "true a map[cluster:a-cluster members:[one two]] 2")
	equal(t, "a member is removed", must(modules.RemoveModuleMembers(ctx, id, one)), true)
	check(must(two.Destroy(ctx)).Wait(ctx))
	equal(t, "the emptied module", shown(), "true a map[cluster:a-cluster members:[]] 0")
	check(modules.DeleteModule(ctx, id))
	equal(t, "modules", len(server.Resources()), 0)
	equal(t, "it is not found", vapi.IsStatusError(errorOf(modules.ListModuleMembers(ctx, id)), http.StatusNotFound), true)
	equal(t, "that is no gap in the simulator", slices.ContainsFunc(server.takeCalls(), func(c rest.Call) bool { return c.Unmodelled }), false)
	server.DropSessions()
	equal(t, "a session is needed", vapi.IsStatusError(errorOf(modules.ListModules(ctx)), http.StatusUnauthorized), true)
}
