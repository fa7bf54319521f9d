// Package supervisor stands in for the VM Operator of a vSphere Supervisor: it
// turns VirtualMachine objects into VMs in vCenter, and boots their guests.
package supervisor

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/vmware/govmomi/vim25"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"github.com/capi-sim/simctl/internal/clock"
	"github.com/capi-sim/simctl/sim"
)

// ClassName is the VirtualMachineClass that every namespace is given.
const ClassName = "best-effort-small"

var (
	vmOperator = schema.GroupVersion{Group: "vmoperator.vmware.com", Version: "v1alpha5"}
	topology   = schema.GroupVersion{Group: "topology.tanzu.vmware.com", Version: "v1alpha1"}

	virtualMachines = vmOperator.WithResource("virtualmachines")
	groups          = vmOperator.WithResource("virtualmachinegroups")
	classes         = vmOperator.WithResource("virtualmachineclasses")
	zones           = topology.WithResource("zones")
	secrets         = schema.GroupVersionResource{Version: "v1", Resource: "secrets"}
	configMaps      = schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}
)

// AvailabilityZones is the resource of those.
var AvailabilityZones = topology.WithResource("availabilityzones")

// Config is the world in which an Operator works.
type Config struct {
	// Kubernetes reaches the Supervisor's API server.
	Kubernetes dynamic.Interface
	// VCenter is logged in to the vCenter whose pools the zones name.
	VCenter *vim25.Client
	// Guests boots what runs in the VMs.
	Guests sim.Guests
	// Clock times its retries. Without one they take real time.
	Clock *clock.Clock
	// OnError is told why a VirtualMachine is stuck, once for each
	// new reason. The operator keeps trying.
	OnError func(error)
	// Version is that of VM Operator's API, such as ServedVersion gives.
	Version string
}

// Operator runs the VirtualMachines of the namespaces that it is given.
type Operator struct {
	config Config
	queue  workqueue.TypedInterface[cache.ObjectName]
	// vms belongs to the worker until that has ended.
	vms map[cache.ObjectName]*vm
	// known holds the keys of vms, for Resync.
	known sync.Map

	lifetime context.Context
	stop     context.CancelFunc
	running  sync.WaitGroup
}

// Install creates what CAPV expects to find once in a Supervisor: the address of its API server, and
// VM Operator's rules for updates. The address makes CAPV reconcile every cluster, so do it before there are any.
func Install(ctx context.Context, client dynamic.Interface) error {
	if err := installPolicy(ctx, client); err != nil {
		return err
	}
	const kubeconfig = "apiVersion: v1\nkind: Config\nclusters:\n- name: \"\"\n  cluster: {server: \"https://192.0.2.254:6443\"}\n"
	return ensure(ctx, client.Resource(configMaps).Namespace(metav1.NamespacePublic), map[string]any{
		"apiVersion": "v1", "kind": "ConfigMap",
		"metadata": map[string]any{"name": "cluster-info"},
		"data":     map[string]any{"kubeconfig": kubeconfig},
	})
}

// ServedVersion returns v1alpha5 if the API server serves that version of VM Operator's API, and otherwise v1alpha2.
// The two agree on every field that an Operator reads or writes, but v1alpha2 has no groups.
func ServedVersion(ctx context.Context, client dynamic.Interface) (string, error) {
	_, err := client.Resource(classes).List(ctx, metav1.ListOptions{Limit: 1})
	if apierrors.IsNotFound(err) {
		return "v1alpha2", nil
	}
	return vmOperator.Version, err
}

// versioned returns a resource of VM Operator in the version that the operator uses.
func (o *Operator) versioned(resource schema.GroupVersionResource) dynamic.NamespaceableResourceInterface {
	return o.config.Kubernetes.Resource(resource.GroupResource().WithVersion(o.config.Version))
}

func ensure(ctx context.Context, resource dynamic.ResourceInterface, content map[string]any) error {
	object := &unstructured.Unstructured{Object: content}
	if _, err := resource.Create(ctx, object, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("create %s %s: %w", object.GetKind(), object.GetName(), err)
	}
	return nil
}

// Start returns an operator with no namespaces, which works until it is closed.
func Start(config Config) *Operator {
	o := &Operator{config: config, queue: workqueue.NewTyped[cache.ObjectName](), vms: map[cache.ObjectName]*vm{}}
	o.lifetime, o.stop = context.WithCancel(context.Background())
	o.running.Go(o.work)
	return o
}

// AddNamespace gives an existing namespace its VirtualMachineClass, and begins
// to run its VirtualMachines. Call it once for each namespace.
func (o *Operator) AddNamespace(ctx context.Context, namespace string) error {
	err := ensure(ctx, o.versioned(classes).Namespace(namespace), map[string]any{
		"apiVersion": vmOperator.Group + "/" + o.config.Version, "kind": "VirtualMachineClass",
		"metadata": map[string]any{"name": ClassName},
		"spec":     map[string]any{"hardware": map[string]any{"cpus": int64(2), "memory": "4Gi"}},
	})
	if err != nil {
		return err
	}
	resource := o.resource(namespace)
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return resource.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return resource.Watch(ctx, options)
		},
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.ToListWatcherWithWatchListSemantics(source, o.config.Kubernetes),
		ObjectType:    &unstructured.Unstructured{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    o.enqueue,
			UpdateFunc: func(_, object any) { o.enqueue(object) },
			DeleteFunc: o.enqueue,
		},
	})
	o.running.Go(func() { informer.RunWithContext(o.lifetime) })
	return nil
}

// Resync makes the operator compare its VirtualMachines with vCenter, as VM Operator does when it sees
// a VM change there. Call it when one may have. It does not wait.
func (o *Operator) Resync() {
	for name := range o.known.Range {
		o.queue.Add(name.(cache.ObjectName))
	}
}

func (o *Operator) resource(namespace string) dynamic.ResourceInterface {
	return o.versioned(virtualMachines).Namespace(namespace)
}

func (o *Operator) enqueue(object any) {
	if name, err := cache.DeletionHandlingObjectToName(object); err == nil {
		o.queue.Add(name)
	}
}

func (o *Operator) work() {
	reported, retries := map[cache.ObjectName]string{}, map[cache.ObjectName]func() bool{}
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](50*time.Millisecond, 2*time.Second)
	for {
		name, closed := o.queue.Get()
		if closed || o.lifetime.Err() != nil {
			return
		}
		hold := o.config.Clock.Hold()
		if cancel := retries[name]; cancel != nil {
			cancel()
			delete(retries, name)
		}
		if err := o.reconcile(o.lifetime, name); err == nil {
			backoff.Forget(name)
			delete(reported, name)
		} else {
			retries[name] = hold.AfterFunc(backoff.When(name), func() { o.queue.Add(name) })
			routine := apierrors.IsConflict(err) || errors.Is(err, errGroupIncomplete) || o.lifetime.Err() != nil
			if !routine && reported[name] != err.Error() {
				reported[name] = err.Error()
				o.config.OnError(fmt.Errorf("VirtualMachine %s: %w", name.Name, err))
			}
		}
		o.queue.Done(name)
		hold.Release()
	}
}

// Close stops the operator and takes its finalizer off the VirtualMachines that
// remain, so that their namespaces can be deleted. Their VMs stay in vCenter.
func (o *Operator) Close(ctx context.Context) error {
	o.stop()
	o.queue.ShutDown()
	o.running.Wait()
	var errs []error
	for name := range o.vms {
		errs = append(errs, o.release(ctx, name))
	}
	clear(o.vms)
	return errors.Join(errs...)
}
