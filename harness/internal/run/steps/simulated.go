package steps

import (
	"context"
	"fmt"
	"path"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/sim/workload"
)

// powerField is the one field of a VM that a step can patch.
const powerField = "poweredOn"

// simulated reports whether a reference chooses objects of the cloud, or inside a workload cluster. The API server has none of those.
func simulated(ref *scenario.ObjectRef, cloudKinds []string) bool {
	return ref.Cluster != "" || ref.Kind == history.VMKind || ofCloud(ref, cloudKinds)
}

// ofCloud reports whether a reference chooses objects that only a cloud.Writer can change.
func ofCloud(ref *scenario.ObjectRef, cloudKinds []string) bool {
	return ref.Cluster == "" && ref.Kind != history.VMKind && slices.Contains(cloudKinds, ref.Kind)
}

// workloads is what is known of the scenario's workload clusters.
type workloads struct {
	// endpoints holds the workload.Endpoint of each Cluster, by its key.
	endpoints sync.Map
	recorded  []history.Scope
}

func (w *workloads) records(kind string) bool {
	return slices.ContainsFunc(w.recorded, func(s history.Scope) bool { return s.Kind == kind })
}

func (w *workloads) endpoint(cluster history.Key) workload.Endpoint {
	stored, _ := w.endpoints.Load(cluster)
	endpoint, _ := stored.(workload.Endpoint)
	return endpoint
}

func clusterKey(namespace, name string) history.Key {
	return history.Key{Kind: capi.ClusterKind, Namespace: namespace, Name: name}
}

func endpointOf(variables cloud.Variables) workload.Endpoint {
	host, _ := variables["ENDPOINT_HOST"].(string)
	port, _ := variables["ENDPOINT_PORT"].(int64)
	return workload.Endpoint{Host: host, Port: int(port)}
}

// workloadScope starts recording a kind inside a workload cluster, which need not exist yet. The
// objects are recorded in the Cluster's namespace, under a kind such as "web's Node".
func (x *Execution) workloadScope(ref *scenario.ObjectRef) history.Scope {
	scope := history.Scope{Kind: ref.Cluster + "'s " + ref.Kind, Namespace: x.namespaceOf(ref.Namespace)}
	if slices.Contains(x.workloads.recorded, scope) {
		return scope
	}
	x.workloads.recorded = append(x.workloads.recorded, scope)
	x.cloud.Guests().Observe(ref.Kind, func(w workload.Write) {
		if w.Endpoint != x.workloads.endpoint(clusterKey(scope.Namespace, ref.Cluster)) {
			return
		}
		var object history.Object
		if !w.Deleted {
			object, _ = runtime.DefaultUnstructuredConverter.ToUnstructured(w.Object) // It is of a built-in type.
		}
		x.history.Put(history.Key{Kind: scope.Kind, Namespace: scope.Namespace, Name: path.Join(w.Object.GetNamespace(), w.Object.GetName())}, object)
	})
	return scope
}

// writeSimulated patches the chosen objects of a simulator or, with no patch, deletes them.
func (x *Execution) writeSimulated(ctx context.Context, ref *scenario.ObjectRef, merge scenario.Object) error {
	objects, err := x.chosen(ctx, ref)
	if err != nil {
		return err
	}
	if ofCloud(ref, x.Definition.Plugin.Kinds) {
		var names []string
		for _, object := range objects {
			names = append(names, object.Name())
		}
		return x.writeCloud(ref.Kind, names, merge)
	}
	if ref.Cluster == "" {
		return x.writeVMs(objects, merge)
	}
	// The management cluster has the same built-in kinds.
	resource, err := x.resolve(ctx, "", ref.Kind)
	if err == nil && merge != nil {
		err = x.checkFields(ctx, resource, merge)
	}
	if err != nil {
		return err
	}
	config, err := x.cloud.Guests().RESTConfig(ctx, x.workloads.endpoint(clusterKey(x.namespaceOf(ref.Namespace), ref.Cluster)))
	if err != nil {
		return err
	}
	client, err := kube.NewClient(config)
	if err != nil {
		return err
	}
	defer client.Close()
	for _, object := range objects {
		t, done := target{resource, object.Key().Namespace, object.Name()}, "patched"
		if merge == nil {
			done, err = "deleted", client.For(resource, t.namespace).Delete(ctx, t.name, metav1.DeleteOptions{})
		} else {
			err = patchWhole(ctx, client, t, merge)
		}
		if err != nil {
			return fmt.Errorf("writing to %s's %s: %w", ref.Cluster, t, err)
		}
		x.changed("%s's %s %s", ref.Cluster, t, done)
	}
	return nil
}

func (x *Execution) writeVMs(vms []history.Object, merge scenario.Object) error {
	api := x.cloud.(cloud.VMProvider).Compute()
	write, done := api.DestroyVM, "destroyed"
	switch merge[powerField] {
	case true:
		write, done = api.PowerOnVM, "powered on"
	case false:
		write, done = api.PowerOffVM, "powered off"
	}
	for _, vm := range vms {
		if err := write(vm.Name()); err != nil {
			return result.Blamed(result.BlameInput, fmt.Errorf("%s cannot be %s: %w", vm.Title(), done, err))
		}
		x.cloudChanged = true
		x.changed("%s %s", vm.Title(), done)
	}
	return nil
}
