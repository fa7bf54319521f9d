package workload

import (
	"context"
	"maps"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	inmemory "sigs.k8s.io/cluster-api/test/infrastructure/inmemory/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// observable holds the kinds that guests and Cluster API create.
var observable = map[string]schema.GroupVersion{
	"Node": corev1.SchemeGroupVersion, "Pod": corev1.SchemeGroupVersion, "Namespace": corev1.SchemeGroupVersion,
	"ConfigMap": corev1.SchemeGroupVersion, "Secret": corev1.SchemeGroupVersion,
	"Service": corev1.SchemeGroupVersion, "ServiceAccount": corev1.SchemeGroupVersion,
	"DaemonSet": appsv1.SchemeGroupVersion, "Deployment": appsv1.SchemeGroupVersion,
	"Role": rbacv1.SchemeGroupVersion, "RoleBinding": rbacv1.SchemeGroupVersion,
	"ClusterRole": rbacv1.SchemeGroupVersion, "ClusterRoleBinding": rbacv1.SchemeGroupVersion,
}

// Kinds returns the kinds that Observe knows, sorted.
func Kinds() []string { return slices.Sorted(maps.Keys(observable)) }

// Write is a version of an object in the cluster at an endpoint. Nobody may modify the object.
type Write struct {
	Endpoint Endpoint
	Object   client.Object
	Deleted  bool
}

// Observe tells a function of each object of a kind in every cluster, and then of each write to one
// before that is answered. The function must be quick, and must not call the Simulator.
func (s *Simulator) Observe(kind string, observer func(Write)) {
	f := &s.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	for key, object := range f.objects {
		if key.kind == kind {
			observer(Write{Endpoint: key.endpoint, Object: object})
		}
	}
	f.observers[kind] = append(f.observers[kind], observer)
}

// feed keeps the latest version of each object, so that an observer can begin with no gap.
type feed struct {
	mu        sync.Mutex
	objects   map[feedKey]client.Object
	observers map[string][]func(Write)
}

type feedKey struct {
	endpoint Endpoint
	kind     string
	name     client.ObjectKey
}

// follow adds a new cluster's store to the feed.
func (f *feed) follow(ctx context.Context, endpoint Endpoint, store inmemory.Manager) error {
	for kind, version := range observable {
		informer, err := store.GetCache().GetInformerForKind(ctx, version.WithKind(kind))
		if err == nil {
			err = informer.AddEventHandler(&feeder{f, endpoint, kind})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// feeder takes the store's events for one kind.
type feeder struct {
	*feed
	endpoint Endpoint
	kind     string
}

func (f *feeder) OnCreate(_ string, object client.Object)    { f.note(object, false) }
func (f *feeder) OnUpdate(_ string, _, object client.Object) { f.note(object, false) }
func (f *feeder) OnDelete(_ string, object client.Object)    { f.note(object, true) }
func (f *feeder) OnGeneric(string, client.Object)            {}

func (f *feeder) note(object client.Object, deleted bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	key := feedKey{f.endpoint, f.kind, client.ObjectKeyFromObject(object)}
	// The store reports a deletion when it is asked for, and may write to the object after that.
	write := Write{Endpoint: f.endpoint, Object: object.DeepCopyObject().(client.Object), Deleted: deleted || object.GetDeletionTimestamp() != nil}
	if old := f.objects[key]; old == nil && write.Deleted || old != nil && !write.Deleted && old.GetResourceVersion() == object.GetResourceVersion() {
		return
	}
	if f.objects[key] = write.Object; write.Deleted {
		delete(f.objects, key)
	}
	for _, observer := range f.observers[f.kind] {
		observer(write)
	}
}
