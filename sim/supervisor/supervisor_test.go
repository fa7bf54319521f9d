package supervisor

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/tools/cache"

	"github.com/capi-sim/simctl/sim/workload"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// world has the compute clusters DC0_C0 and DC0_C1, and the namespace "ns".
type world struct {
	*Operator
	t        *testing.T
	finder   *find.Finder
	endpoint workload.Endpoint
}

func newWorld(t *testing.T) *world {
	model := simulator.VPX()
	model.Cluster, model.ClusterHost, model.Host, model.Machine = 2, 1, 0, 0
	t.Cleanup(model.Remove)
	server := must(model, model.Create()).Service.NewServer()
	t.Cleanup(server.Close)
	vcenter := must(govmomi.NewClient(t.Context(), server.URL, true)).Client
	guests := workload.New(nil, func(workload.Guest) string { return "" })
	t.Cleanup(guests.Close)
	kubernetes := fake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), map[schema.GroupVersionResource]string{
		virtualMachines: "VirtualMachineList", zones: "ZoneList", AvailabilityZones: "AvailabilityZoneList",
	})
	config := Config{Kubernetes: kubernetes, VCenter: vcenter, Guests: guests, OnError: func(error) {}, Version: vmOperator.Version}
	w := &world{Operator: Start(config), endpoint: must(guests.Reserve()), t: t, finder: find.NewFinder(vcenter)}
	t.Cleanup(func() { _ = w.Close(context.Background()) })

	ca := must(workload.NewAuthority())
	cloudInit := fmt.Sprintf("write_files:\n- {path: /run/kubeadm/kubeadm.yaml, content: '{kind: ClusterConfiguration, controlPlaneEndpoint: \"%s\"}'}\n", w.endpoint)
	for _, stem := range []string{"/etc/kubernetes/pki/ca", "/etc/kubernetes/pki/etcd/ca"} {
		cloudInit += fmt.Sprintf("- {path: %s.crt, content: %q}\n- {path: %[1]s.key, content: %[3]q}\n", stem, ca.Cert, ca.Key)
	}
	w.add(secrets, "ns", "{metadata: {name: boot}, data: {value: %s}}", base64.StdEncoding.EncodeToString([]byte(cloudInit)))
	return w
}

func (w *world) add(resource schema.GroupVersionResource, namespace, format string, args ...any) {
	content := map[string]any{"apiVersion": resource.GroupVersion().String(), "kind": "Any"}
	err := yaml.Unmarshal(fmt.Appendf(nil, format, args...), &content)
	must(w.config.Kubernetes.Resource(resource).Namespace(namespace).Create(w.t.Context(), &unstructured.Unstructured{Object: must(content, err)}, metav1.CreateOptions{}))
}

func (w *world) pool(cluster string) string {
	return must(w.finder.ResourcePool(w.t.Context(), "/DC0/host/"+cluster+"/Resources")).Reference().Value
}

func (w *world) folder() string {
	return must(w.finder.Folder(w.t.Context(), "/DC0/vm")).Reference().Value
}

func (w *world) addZone(name, cluster string) {
	w.add(zones, "ns", "{metadata: {name: %s}, spec: {managedVMs: {poolMoIDs: [%s], folderMoID: %s}}}", name, w.pool(cluster), w.folder())
}

// run adds the VirtualMachine "a", and only then the namespace: the fake client misses what happens between a list and a watch.
func (w *world) run(zone, class, secret string) {
	w.add(virtualMachines, "ns", `{metadata: {name: a, labels: {topology.kubernetes.io/zone: "%s"}},
spec: {className: %s, bootstrap: {cloudInit: {rawCloudConfig: {name: %s, key: user-data}}}}}`, zone, class, secret)
	if err := w.AddNamespace(w.t.Context(), "ns"); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) await(done func(*virtualMachine) bool) *virtualMachine {
	w.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		current := must(get[virtualMachine](w.t.Context(), w.resource("ns"), "a"))
		if done(current) {
			return current
		}
		if time.Now().After(deadline) {
			w.t.Fatalf("the VirtualMachine is still %+v", current)
		}
	}
}

func booted(v *virtualMachine) bool { return v.Status.Network.PrimaryIP4 != "" }

func TestVMLandsInItsZone(t *testing.T) {
	for name, test := range map[string]struct {
		setUp func(*world)
		label string
	}{
		"Zone": {func(w *world) { w.addZone("x", "DC0_C0"); w.addZone("z", "DC0_C1") }, "z"},
		"pool of an AvailabilityZone": {func(w *world) {
			w.add(AvailabilityZones, "", "{metadata: {name: z}, spec: {namespaces: {ns: {poolMoId: %s, folderMoId: %s}}}}", w.pool("DC0_C1"), w.folder())
		}, "z"},
		"no label, and a Zone being deleted": {func(w *world) {
			w.add(zones, "ns", "{metadata: {name: x, deletionTimestamp: '2026-01-01T00:00:00Z'}}")
			w.addZone("z", "DC0_C1")
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			test.setUp(w)
			w.run(test.label, ClassName, "boot")
			vm := w.await(booted)
			if label := vm.Labels["topology.kubernetes.io/zone"]; label != "z" {
				t.Errorf("the zone label is %q", label)
			}
			got := vm.Status
			if got.Zone != "z" || got.PowerState != "PoweredOn" || !meta.IsStatusConditionTrue(got.Conditions, conditionCreated) {
				t.Errorf("the status is %+v", got)
			}
			found := must(object.NewSearchIndex(w.config.VCenter).FindByUuid(t.Context(), nil, got.BiosUUID, true, nil)).(*object.VirtualMachine)
			if pool := must(found.ResourcePool(t.Context())).Reference().Value; pool != w.pool("DC0_C1") {
				t.Errorf("the VM is in %s, want %s", pool, w.pool("DC0_C1"))
			}
		})
	}
}

func TestUnmetPrerequisiteIsACondition(t *testing.T) {
	for condition, args := range map[string][3]string{
		conditionPlacement: {"missing", ClassName, "boot"},
		conditionClass:     {"z", "missing", "boot"},
		conditionBootstrap: {"z", ClassName, "missing"},
	} {
		t.Run(condition, func(t *testing.T) {
			w := newWorld(t)
			w.addZone("z", "DC0_C0")
			w.run(args[0], args[1], args[2])
			got := w.await(func(v *virtualMachine) bool { return len(v.Status.Conditions) > 0 }).Status.Conditions[0]
			if got.Type != condition || got.Status != metav1.ConditionFalse || !strings.Contains(got.Message, "missing") {
				t.Errorf("the condition is %+v", got)
			}
			if condition == conditionPlacement {
				w.addZone("missing", "DC0_C1")
				w.await(booted)
			}
		})
	}
}

func TestVMGoesWithItsObject(t *testing.T) {
	w := newWorld(t)
	w.addZone("z", "DC0_C0")
	w.run("z", ClassName, "boot")
	if got := w.await(booted).Finalizers; len(got) != 1 {
		t.Fatalf("the finalizers are %v", got)
	}
	must(w.resource("ns").Patch(t.Context(), "a", types.MergePatchType, []byte(`{"metadata":{"deletionTimestamp":"2026-01-01T00:00:00Z"}}`), metav1.PatchOptions{}))
	w.queue.Add(cache.NewObjectName("ns", "a"))
	w.await(func(v *virtualMachine) bool { return len(v.Finalizers) == 0 })
	if vms, _ := w.finder.VirtualMachineList(t.Context(), "/DC0/vm/*"); len(vms) != 0 {
		t.Errorf("%v remain", vms)
	}
}

func TestCloseReleasesObjects(t *testing.T) {
	w := newWorld(t)
	w.addZone("z", "DC0_C0")
	w.run("z", ClassName, "boot")
	w.await(booted)
	if err := w.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	if got := w.await(booted).Finalizers; len(got) != 0 {
		t.Errorf("the finalizers are %v", got)
	}
}
