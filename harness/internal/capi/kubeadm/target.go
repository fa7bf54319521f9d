package kubeadm

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Target is where a user sets the replicas and the rollout of a control plane or a worker pool.
type Target struct {
	Kind, Name string

	// object is the target as it was read, if it is the Cluster.
	object history.Object
	// pool is the index of the topology's MachineDeployment, or -1 for its control plane.
	pool int
}

// Find returns the target for one of a cluster's pools, or with no pool for its
// control plane. In a cluster with a topology that is the Cluster itself, since
// Cluster API would undo a change to what it generates. deployments are the
// MachineDeployments of the cluster's namespace.
func Find(cluster history.Object, deployments []history.Object, pool string) (Target, error) {
	topology := cluster.Map("spec", "topology")
	var names []string
	switch {
	case topology != nil:
		for _, deployment := range topology.Items("workers", "machineDeployments") {
			names = append(names, deployment.Text("name"))
		}
		if i := slices.Index(names, pool); i >= 0 || pool == "" {
			return Target{Kind: "Cluster", Name: cluster.Name(), object: cluster, pool: i}, nil
		}
	case pool == "":
		ref := cluster.Map("spec", "controlPlaneRef")
		if ref == nil {
			return Target{}, fmt.Errorf("cluster %q has no control plane", cluster.Name())
		}
		return Target{Kind: ref.Text("kind"), Name: ref.Text("name")}, nil
	default:
		for _, deployment := range deployments {
			if deployment.Text("spec", "clusterName") != cluster.Name() {
				continue
			}
			if capi.PoolName(deployment) == pool {
				return Target{Kind: "MachineDeployment", Name: deployment.Name()}, nil
			}
			names = append(names, capi.PoolName(deployment))
		}
	}
	if len(names) == 0 {
		return Target{}, fmt.Errorf("cluster %q has no worker pools", cluster.Name())
	}
	return Target{}, fmt.Errorf("cluster %q has no pool %q; %s", cluster.Name(), pool, yamlfile.Suggest(pool, names))
}

// Scale returns the JSON merge patch that sets the target's replicas.
func (t Target) Scale(replicas int) scenario.Object { return t.patch(object{"replicas": replicas}) }

// Rollout returns the JSON merge patch that replaces the Machines made before a
// whole second. That must have passed: Cluster API sets no timer for it.
func (t Target) Rollout(before time.Time) scenario.Object {
	return t.patch(object{"rollout": object{"after": before.UTC().Format(time.RFC3339)}})
}

func (t Target) patch(fields object) object {
	switch {
	case t.object == nil:
		return object{"spec": fields}
	case t.pool < 0:
		return object{"spec": object{"topology": object{"controlPlane": fields}}}
	}
	// A merge patch replaces a list whole.
	pools := t.object.Items("spec", "topology", "workers", "machineDeployments")
	pools[t.pool] = merged(pools[t.pool], fields)
	return object{"spec": object{"topology": object{"workers": object{"machineDeployments": pools}}}}
}

func merged(base history.Object, fields object) object {
	out := object{}
	maps.Copy(out, base)
	for key, value := range fields {
		if nested, ok := value.(object); ok {
			value = merged(base.Map(key), nested)
		}
		out[key] = value
	}
	return out
}
