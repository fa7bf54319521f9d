package supervisor

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/object"
	vim "github.com/vmware/govmomi/vim25/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/rest"
	"github.com/capi-sim/simctl/sim/vcenter"
	"github.com/capi-sim/simctl/sim/workload"
)

func eventually(t *testing.T, want string, get func() string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); get() != want; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("got %q, want %q", get(), want)
		}
	}
}

// addWorker adds a VirtualMachine with the affinity that CAPV gives a worker of one of the pools p, q and r.
func (w *world) addWorker(name, zone string) {
	const term = "[{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchExpressions: [{key: pool, operator: %s, values: [%s]}]}}]"
	pool := name[:1]
	w.add(virtualMachines, "ns", `{metadata: {name: %s, uid: %[1]s, labels: {pool: %s, topology.kubernetes.io/zone: "%s"}},
spec: {className: %s, groupName: web, bootstrap: {cloudInit: {rawCloudConfig: {name: boot}}}, affinity: {
vmAffinity: {requiredDuringSchedulingPreferredDuringExecution: %s}, vmAntiAffinity: {preferredDuringSchedulingPreferredDuringExecution: %s}}}}`,
		name, pool, zone, ClassName, fmt.Sprintf(term, "In", pool), fmt.Sprintf(term, "NotIn", pool))
}

func TestGroupKeepsPoolsTogetherAndApart(t *testing.T) {
	w := newWorld(t)
	w.addZone("x", "DC0_C0")
	w.addZone("xx", "DC0_C1")
	w.addZone("z", "DC0_C1")
	w.add(groups, "ns", "{metadata: {name: web}, spec: {bootOrder: [{members: [{name: p1}, {name: p2}, {name: q1}, {name: q2}, {name: r1}]}]}}")
	for name, zone := range map[string]string{"p1": "", "p2": "", "q1": "", "r1": "x"} {
		w.addWorker(name, zone)
	}
	if _, err := w.placeGroup(t.Context(), "ns", "web"); err == nil || !strings.Contains(err.Error(), "lacks its member q2") {
		t.Errorf("an incomplete group gave %v", err)
	}
	w.addWorker("q2", "")
	if err := w.AddNamespace(t.Context(), "ns"); err != nil {
		t.Fatal(err)
	}
	eventually(t, "p1 xx xx, p2 xx xx, q1 z z, q2 z z, r1 x x, ", func() (text string) {
		for _, m := range must(get[group](t.Context(), w.config.Kubernetes.Resource(groups).Namespace("ns"), "web")).Status.Members {
			if placed := meta.FindStatusCondition(m.Conditions, conditionMemberPlaced); placed != nil {
				text += fmt.Sprintf("%s %s %s, ", m.Name, m.Placement.Zone+placed.Message, must(get[virtualMachine](t.Context(), w.resource("ns"), m.Name)).Status.Zone)
			}
		}
		return text
	})
}

func TestAvailabilityZoneMustListTheNamespace(t *testing.T) {
	for _, namespaces := range []string{"{other: {poolMoId: x}}", "{}"} {
		w := newWorld(t)
		w.add(AvailabilityZones, "", "{metadata: {name: x}, spec: {clusterComputeResourceMoId: x, namespaces: %s}}", namespaces)
		w.add(AvailabilityZones, "", "{metadata: {name: z}, spec: {namespaces: {ns: {poolMoId: x}}}}")
		if usable := must(w.usableZones(t.Context(), "ns")); len(usable) != 1 || usable[0] != "z" {
			t.Errorf("the usable zones are %v", usable)
		}
		w.run("x", ClassName, "boot")
		got := w.await(func(v *virtualMachine) bool { return len(v.Status.Conditions) > 0 }).Status.Conditions[0]
		if got.Type != conditionPlacement || !strings.Contains(got.Message, "does not list the namespace ns") {
			t.Errorf("the condition is %+v", got)
		}
	}
}

func TestAvailabilityZoneMustGiveTheNamespaceAPool(t *testing.T) {
	w := newWorld(t)
	w.add(AvailabilityZones, "", "{metadata: {name: z}, spec: {clusterComputeResourceMoId: x, namespaces: {ns: {}}}}")
	if _, err := w.place(t.Context(), "ns", "z"); err == nil || !strings.Contains(err.Error(), "names no pool") {
		t.Errorf("got %v", err)
	}
}

func TestVMIsRestartedOrMadeAgain(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	w.addZone("z", "DC0_C0")
	w.run("z", ClassName, "boot")
	first := w.await(booted).Status
	vm := object.NewVirtualMachine(w.config.VCenter, vim.ManagedObjectReference{Type: "VirtualMachine", Value: first.UniqueID})
	power := func() string { return string(must(vm.PowerState(ctx))) }

	// In maintenance mode its host cannot start it.
	host := must(vm.HostSystem(ctx))
	must(must(host.EnterMaintenanceMode(ctx, 0, false, nil)).WaitForResult(ctx))
	must(0, finish(ctx, vm.PowerOff))
	w.Resync()
	w.await(func(v *virtualMachine) bool { return v.Status.PowerState == "PoweredOff" })
	eventually(t, string(corev1.ConditionUnknown), w.ready)
	must(must(host.ExitMaintenanceMode(ctx, 0)).WaitForResult(ctx))
	eventually(t, "poweredOn", power)
	eventually(t, string(corev1.ConditionTrue), w.ready)

	must(must(host.EnterMaintenanceMode(ctx, 0, false, nil)).WaitForResult(ctx))
	must(0, finish(ctx, vm.PowerOff))
	must(0, finish(ctx, vm.Destroy))
	must(must(host.ExitMaintenanceMode(ctx, 0)).WaitForResult(ctx))
	w.Resync()
	second := w.await(func(v *virtualMachine) bool {
		return v.Status.UniqueID != first.UniqueID && v.Status.PowerState == "PoweredOn"
	}).Status
	if second.BiosUUID != first.BiosUUID {
		t.Errorf("the second VM is %+v", second)
	}
	eventually(t, string(corev1.ConditionUnknown), w.ready)
}

func TestGuestFollowsItsZone(t *testing.T) {
	ctx, w := t.Context(), newWorld(t)
	server := must(vcenter.Start(ctx, &sim.Session{
		Dir:   t.TempDir(),
		Hooks: rest.Hooks{Faults: new(rest.Faults), OnCall: func(rest.Call) {}, OnChange: w.Resync}, Guests: w.config.Guests, Warn: func(err error) { t.Error(err) },
	}))
	t.Cleanup(func() { _ = server.Close() })
	address := &url.URL{Scheme: "https", Host: server.Address(), Path: "/sdk", User: url.UserPassword(vcenter.Username, vcenter.Password)}
	w.config.VCenter = must(govmomi.NewClient(ctx, address, true)).Client
	zone := must(server.AddZone(ctx, vcenter.ZoneSpec{Name: "z"}))
	w.add(zones, "ns", "{metadata: {name: z}, spec: {managedVMs: {poolMoIDs: [%s], folderMoID: %s}}}", zone.PoolID, zone.FolderID)
	must(0, server.SetZoneState("z", sim.Down))
	w.run("z", ClassName, "boot")
	w.await(func(v *virtualMachine) bool {
		return len(v.Status.Conditions) > 0 && strings.Contains(v.Status.Conditions[0].Message, "HostNotConnected")
	})
	must(0, server.SetZoneState("z", sim.Up))
	w.await(booted)
	if got := server.Placements()[0]; got.Host != "z-host" || got.Folder != zone.Folder || got.ResourcePool != zone.ResourcePool {
		t.Errorf("the VM is at %+v", got)
	}
	must(0, server.SetZoneState("z", sim.Down))
	eventually(t, string(corev1.ConditionUnknown), w.ready)
	must(0, server.SetZoneState("z", sim.Up))
	eventually(t, string(corev1.ConditionTrue), w.ready)
}

// ready returns the status of the Ready condition of the Node "a".
func (w *world) ready() string {
	nodes := corev1client.NewForConfigOrDie(must(w.config.Guests.(*workload.Simulator).RESTConfig(w.t.Context(), w.endpoint))).Nodes()
	return string(must(nodes.Get(w.t.Context(), "a", metav1.GetOptions{})).Status.Conditions[0].Status)
}
