package vcenter_test

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/pbm"
	"github.com/vmware/govmomi/session"
	"github.com/vmware/govmomi/vapi/cluster"
	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vapi/tags"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/capi-sim/simctl/sim"
	simrest "github.com/capi-sim/simctl/sim/rest"
	"github.com/capi-sim/simctl/sim/vcenter"
	"github.com/capi-sim/simctl/sim/workload"
)

// must and check end a test on an error that it is not about.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// guests tells of each boot and shutdown.
type guests struct {
	booted  chan workload.Guest
	stopped chan string
}

func (g guests) Boot(_ context.Context, guest workload.Guest) (string, error) {
	g.booted <- guest
	return "192.0.2.7", nil
}

func (g guests) Shutdown(providerID string) { g.stopped <- providerID }

// simulated is a vCenter with the ends of its hooks.
type simulated struct {
	*vcenter.Server
	guests
	faults  simrest.Faults
	changed chan struct{}

	mu    sync.Mutex
	calls []simrest.Call
}

// takeCalls returns the calls since it was last asked.
func (s *simulated) takeCalls() (calls []simrest.Call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	calls, s.calls = s.calls, nil
	return calls
}

func (s *simulated) inject(fault simrest.Fault) (end func()) {
	fault.Hits = cmp.Or(fault.Hits, new(atomic.Int64))
	return s.faults.Inject(fault)
}

func start(t testing.TB) *simulated {
	t.Helper()
	dir, s := t.TempDir(), &simulated{guests: guests{make(chan workload.Guest, 100), make(chan string, 100)}, changed: make(chan struct{}, 1000)}
	hooks := simrest.Hooks{Faults: &s.faults, OnChange: func() { s.changed <- struct{}{} }, OnCall: func(call simrest.Call) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.calls = append(s.calls, call)
	}}
	s.Server = must(vcenter.Start(t.Context(), &sim.Session{Dir: dir, Hooks: hooks, Guests: s.guests, Warn: func(err error) { t.Error(err) }}))
	t.Cleanup(func() {
		check(s.Close())
		if left := must(os.ReadDir(dir)); len(left) > 0 {
			t.Errorf("Close left %v", left)
		}
	})
	return s
}

// client connects as CAPV does: by thumbprint, with a SOAP and a REST session.
type client struct {
	*find.Finder
	vim  *vim25.Client
	rest *rest.Client
}

func login(ctx context.Context, server *simulated, user, password string) (*client, error) {
	transport := soap.NewClient(must(soap.ParseURL(server.Address())), false)
	transport.SetThumbprint(server.Address(), server.Thumbprint())
	vim, err := vim25.NewClient(ctx, transport)
	if err != nil {
		return nil, err
	}
	if err := session.NewManager(vim).Login(ctx, url.UserPassword(user, password)); err != nil {
		return nil, err
	}
	c := &client{Finder: find.NewFinder(vim, false), vim: vim, rest: rest.NewClient(vim)}
	c.SetDatacenter(must(c.Datacenter(ctx, server.Defaults().Datacenter)))
	return c, c.rest.Login(ctx, url.UserPassword(user, password))
}

func admin(t *testing.T, server *simulated) *client {
	return must(login(t.Context(), server, vcenter.Username, vcenter.Password))
}

func (c *client) tagsOn(ctx context.Context, object mo.Reference) string {
	var names []string
	for _, tag := range must(tags.NewManager(c.rest).GetAttachedTags(ctx, object)) {
		names = append(names, tag.Name)
	}
	return strings.Join(names, " ")
}

func (c *client) clone(ctx context.Context, template, name string, to vcenter.Placement, config *types.VirtualMachineConfigSpec) *object.VirtualMachine {
	location := types.VirtualMachineRelocateSpec{
		Pool:      types.NewReference(must(c.ResourcePool(ctx, to.ResourcePool)).Reference()),
		Datastore: types.NewReference(must(c.Datastore(ctx, to.Datastore)).Reference()),
	}
	task := must(must(c.VirtualMachine(ctx, template)).Clone(ctx, must(c.Folder(ctx, to.Folder)), name, types.VirtualMachineCloneSpec{Location: location, Config: config}))
	return object.NewVirtualMachine(c.vim, must(task.WaitForResult(ctx)).Result.(types.ManagedObjectReference))
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestListensOnLoopbackOnly(t *testing.T) {
	host, _, err := net.SplitHostPort(start(t).Address())
	check(err)
	equal(t, "the listener's own address", host, "127.0.0.1")
}

func TestZoneIsWhereItSays(t *testing.T) {
	ctx, server := t.Context(), start(t)
	zone := must(server.AddZone(ctx, vcenter.ZoneSpec{Name: "a", Datacenter: "east"}))
	c := admin(t, server)
	compute := must(c.ClusterComputeResource(ctx, zone.ComputeCluster))
	pool := must(c.ResourcePool(ctx, zone.ResourcePool))
	equal(t, "cluster ID", compute.Reference().Value, zone.ClusterID)
	equal(t, "pool ID", pool.Reference().Value, zone.PoolID)
	equal(t, "folder ID", must(c.Folder(ctx, zone.Folder)).Reference().Value, zone.FolderID)
	equal(t, "pool owner", must(pool.Owner(ctx)).Reference(), compute.Reference())
	equal(t, "network", must(c.Network(ctx, zone.Network)).GetInventoryPath(), "/east/network/a-network")
	equal(t, "region tag", c.tagsOn(ctx, must(c.Datacenter(ctx, zone.Datacenter))), zone.Region)
	equal(t, "zone tag", c.tagsOn(ctx, compute), "a")
	equal(t, "added again", must(server.AddZone(ctx, vcenter.ZoneSpec{Name: "a", Datacenter: "east"})), zone)
	equal(t, "has a policy", must(must(pbm.NewClient(ctx, c.vim)).ProfileIDByName(ctx, server.Defaults().StoragePolicy)) != "", true)
	equal(t, "has modules", must(cluster.NewManager(c.rest).CreateModule(ctx, compute)) != "", true)

	check(server.DetachTag(ctx, "a"))
	equal(t, "detached", c.tagsOn(ctx, compute), "")
	check(server.AttachTag(ctx, "a"))
	equal(t, "attached", c.tagsOn(ctx, compute), "a")

	check(server.RemovePool("a"))
	if _, err := c.ResourcePool(ctx, zone.ResourcePool); err == nil {
		t.Error("the pool is still found")
	}
	check(server.RestorePool("a"))
	equal(t, "restored pool's owner", must(must(c.ResourcePool(ctx, zone.ResourcePool)).Owner(ctx)).Reference(), compute.Reference())

	untagged := must(server.AddZone(ctx, vcenter.ZoneSpec{Name: "b", Untagged: true}))
	equal(t, "untagged", c.tagsOn(ctx, must(c.ClusterComputeResource(ctx, untagged.ComputeCluster))), "")
}

func TestBadZonesAreRefused(t *testing.T) {
	server := start(t)
	must(server.AddZone(t.Context(), vcenter.ZoneSpec{Name: "a"}))
	for _, spec := range []vcenter.ZoneSpec{{}, {Name: "x/y"}, {Name: "b", Datacenter: ".."}, {Name: "a", HostGroup: true}} {
		if _, err := server.AddZone(t.Context(), spec); err == nil {
			t.Errorf("%+v was accepted", spec)
		}
	}
	if server.DetachTag(t.Context(), "missing") == nil {
		t.Error("a missing zone's tag was detached")
	}
}

func TestInstancesShareNothing(t *testing.T) {
	var group sync.WaitGroup
	for _, name := range strings.Fields("a b c d e f") {
		group.Go(func() {
			ctx, server := t.Context(), start(t)
			zone := must(server.AddZone(ctx, vcenter.ZoneSpec{Name: name}))
			c := admin(t, server)
			c.clone(ctx, server.Defaults().Template, "vm", zone.Placement, nil)
			equal(t, "clusters", len(must(c.ClusterComputeResourceList(ctx, "*"))), 2)
			equal(t, "tags", len(must(tags.NewManager(c.rest).GetTags(ctx))), 2)
			equal(t, "VMs", len(server.Placements()), 1)
			equal(t, "zone", server.Placements()[0].Zone, name)
		})
	}
	group.Wait()
}

func TestCloneBootsAndIsDestroyed(t *testing.T) {
	server := start(t)
	ctx := t.Context()
	zone := must(server.AddZone(ctx, vcenter.ZoneSpec{Name: "a", Datacenter: "east"}))
	c := admin(t, server)
	const instance = "5f0f9a5e-0000-4000-8000-000000000001"
	vm := c.clone(ctx, server.Defaults().Template, "node", zone.Placement, &types.VirtualMachineConfigSpec{
		InstanceUuid: instance,
		ExtraConfig: []types.BaseOptionValue{
			&types.OptionValue{Key: "guestinfo.userdata", Value: "aGVsbG8="},
			&types.OptionValue{Key: "guestinfo.userdata.encoding", Value: "base64"},
		},
	})
	equal(t, "found by instance UUID", must(object.NewSearchIndex(c.vim).FindByUuid(ctx, nil, instance, true, types.NewBool(true))).Reference(), vm.Reference())
	equal(t, "boots before power-on", len(server.booted), 0)
	check(must(vm.PowerOn(ctx)).Wait(ctx))
	guest := <-server.booted
	equal(t, "guest", guest.Name+" "+guest.ProviderID+" "+string(guest.CloudInit), "node vsphere://"+vm.UUID(ctx)+" hello")
	equal(t, "address", must(vm.WaitForIP(ctx)), "192.0.2.7")
	equal(t, "place", server.Placements()[0].Zone+" "+server.Placements()[0].Cluster, "a a-cluster")
	equal(t, "changes were told", len(server.changed) > 0, true)
	check(must(vm.PowerOff(ctx)).Wait(ctx))
	check(must(vm.Destroy(ctx)).Wait(ctx))
	equal(t, "destroyed", <-server.stopped, guest.ProviderID)
	equal(t, "VMs left", len(server.Placements()), 0)

	c.clone(ctx, server.Defaults().Template, "stray", server.Defaults().Placement, nil)
	equal(t, "zone of a VM in the default pool", server.Placements()[0].Zone, "")
}

func TestHostGroupZoneGoesByMembership(t *testing.T) {
	ctx, server := t.Context(), start(t)
	a := must(server.AddZone(ctx, vcenter.ZoneSpec{Name: "a", HostGroup: true}))
	b := must(server.AddZone(ctx, vcenter.ZoneSpec{Name: "b", HostGroup: true}))
	c := admin(t, server)
	compute := must(c.ClusterComputeResource(ctx, a.ComputeCluster))
	equal(t, "shared cluster", a.ClusterID, b.ClusterID)
	equal(t, "region tag", c.tagsOn(ctx, compute), a.Region)
	equal(t, "host tag", c.tagsOn(ctx, must(compute.Hosts(ctx))[1]), "b")
	vm := c.clone(ctx, server.Defaults().Template, "node", a.Placement, nil)
	equal(t, "zone before joining", server.Placements()[0].Zone, "")
	check(must(compute.Reconfigure(ctx, &types.ClusterConfigSpecEx{GroupSpec: []types.ClusterGroupSpec{{
		ArrayUpdateSpec: types.ArrayUpdateSpec{Operation: types.ArrayUpdateOperationEdit},
		Info:            &types.ClusterVmGroup{ClusterGroupInfo: types.ClusterGroupInfo{Name: b.VMGroup}, Vm: []types.ManagedObjectReference{vm.Reference()}},
	}}}, true)).Wait(ctx))
	equal(t, "zone after joining", server.Placements()[0].Zone, "b")
}

func TestCallsNameTheirUser(t *testing.T) {
	ctx, server := t.Context(), start(t)
	server.SetUser("alice", "secret")
	if _, err := login(ctx, server, "alice", "wrong"); err == nil {
		t.Error("a wrong password was accepted")
	}
	c := must(login(ctx, server, "alice", "secret"))
	vm := c.clone(ctx, server.Defaults().Template, "node", server.Defaults().Placement, nil)
	check(must(vm.PowerOn(ctx)).Wait(ctx))
	c.tagsOn(ctx, vm)
	must(must(pbm.NewClient(ctx, c.vim)).ProfileIDByName(ctx, server.Defaults().StoragePolicy))
	calls := server.takeCalls()
	rest := calls
	for _, want := range []simrest.Call{
		{Route: "Login", User: "alice", Error: "InvalidLogin"},
		{Route: "Login", User: "alice"},
		{Route: "POST cis/session", User: "alice"},
		{Route: "CloneVM_Task", Target: "node", User: "alice"},
		{Route: "PowerOnVM_Task", Target: "node", User: "alice"},
		{Route: "POST cis/tagging/tag-association list-attached-tags", User: "alice"},
		{Route: "PbmQueryProfile", User: "alice"},
	} {
		at := slices.IndexFunc(rest, func(call simrest.Call) bool { call.Zones = nil; return reflect.DeepEqual(call, want) })
		if at < 0 {
			t.Fatalf("%+v is missing or out of order in %+v", want, calls)
		}
		rest = rest[at+1:]
	}
}

func TestFaults(t *testing.T) {
	ctx, server := t.Context(), start(t)
	c := admin(t, server)
	works := func() [2]bool {
		_, soapErr := c.ResourcePool(ctx, server.Defaults().ResourcePool)
		_, restErr := tags.NewManager(c.rest).ListTags(ctx)
		return [2]bool{soapErr == nil, restErr == nil}
	}
	end := server.inject(simrest.Fault{Status: 503})
	equal(t, "in an outage", works(), [2]bool{false, false})
	end()
	equal(t, "after it", works(), [2]bool{true, true})

	server.inject(simrest.Fault{Route: "GET cis/tagging/tag", Status: 500, Times: 1})
	equal(t, "with a failing route", works(), [2]bool{true, false})
	equal(t, "once it is spent", works(), [2]bool{true, true})

	end = server.inject(simrest.Fault{Route: "Login", Status: 500})
	if _, err := login(ctx, server, vcenter.Username, vcenter.Password); err == nil || !soap.IsSoapFault(err) {
		t.Errorf("a failing login gave %v", err)
	}
	end()

	end = server.inject(simrest.Fault{Latency: time.Hour})
	impatient, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
	defer cancel()
	if _, err := c.ResourcePool(impatient, server.Defaults().ResourcePool); err == nil {
		t.Error("a delayed call was answered")
	}
	end()

	server.DropSessions()
	equal(t, "with lost sessions", works(), [2]bool{false, false})
	c = admin(t, server)
	equal(t, "after a new login", works(), [2]bool{true, true})
}

func BenchmarkStartWithThreeZones(b *testing.B) {
	for b.Loop() {
		server := start(b)
		for _, name := range []string{"a", "b", "c"} {
			must(server.AddZone(b.Context(), vcenter.ZoneSpec{Name: name}))
		}
		check(server.Close())
	}
}
