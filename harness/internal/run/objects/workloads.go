package objects

import (
	"context"
	"path"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/sim/workload"
)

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

// EndpointOf returns the endpoint that the variables of a cluster name.
func EndpointOf(variables cloud.Variables) workload.Endpoint {
	host, _ := variables["ENDPOINT_HOST"].(string)
	port, _ := variables["ENDPOINT_PORT"].(int64)
	return workload.Endpoint{Host: host, Port: int(port)}
}

// workloadScope starts recording a kind inside a workload cluster, which need not exist yet. The
// objects are recorded in the Cluster's namespace, under a kind such as "web's Node".
func (s *Store) workloadScope(ref *scenario.ObjectRef) history.Scope {
	scope := history.Scope{Kind: ref.Cluster + "'s " + ref.Kind, Namespace: s.NamespaceOf(ref.Namespace)}
	if slices.Contains(s.workloads.recorded, scope) {
		return scope
	}
	s.workloads.recorded = append(s.workloads.recorded, scope)
	s.Cloud.Guests.Observe(ref.Kind, func(w workload.Write) {
		if w.Endpoint != s.workloads.endpoint(clusterKey(scope.Namespace, ref.Cluster)) {
			return
		}
		var object history.Object
		if !w.Deleted {
			object, _ = runtime.DefaultUnstructuredConverter.ToUnstructured(w.Object) // It is of a built-in type.
		}
		s.History.Put(history.Key{Kind: scope.Kind, Namespace: scope.Namespace, Name: path.Join(w.Object.GetNamespace(), w.Object.GetName())}, object)
	})
	return scope
}

// SetEndpoint notes where a cluster's API server will be.
func (s *Store) SetEndpoint(namespace, cluster string, endpoint workload.Endpoint) {
	s.workloads.endpoints.Store(clusterKey(namespace, cluster), endpoint)
}

// WorkloadClient returns a client of the workload cluster that a reference names, which must be closed.
func (s *Store) WorkloadClient(ctx context.Context, ref *scenario.ObjectRef) (*kube.Client, error) {
	config, err := s.Cloud.Guests.RESTConfig(ctx, s.workloads.endpoint(clusterKey(s.NamespaceOf(ref.Namespace), ref.Cluster)))
	if err != nil {
		return nil, err
	}
	return kube.NewClient(config)
}
