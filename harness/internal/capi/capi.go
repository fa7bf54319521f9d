// Package capi answers questions about Cluster API's objects, in every version that is served.
package capi

import (
	"maps"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/history"
)

// ClusterKind is the kind of Cluster API's Clusters.
const ClusterKind = "Cluster"

// DomainNames returns the failure domains in a status: a list in v1beta2, and a map before.
func DomainNames(object history.Object) []string {
	names := slices.Sorted(maps.Keys(object.Map("status", "failureDomains")))
	for _, domain := range object.Items("status", "failureDomains") {
		names = append(names, domain.Text("name"))
	}
	return names
}

// Provisioned reports whether a Cluster or an infrastructure cluster, of either contract, says that its infrastructure is.
func Provisioned(object history.Object) bool {
	return object.Bool("status", "initialization", "provisioned") || object.Bool("status", "ready") ||
		object.Bool("status", "initialization", "infrastructureProvisioned") || object.Bool("status", "infrastructureReady")
}

// MachineKind is the kind of Cluster API's Machines.
const MachineKind = "Machine"

// PoolName returns the pool that a Machine or MachineDeployment of a cluster
// belongs to: its name in the topology, or else that of the MachineDeployment
// without the cluster's name in front.
func PoolName(object history.Object) string {
	if name, ok := object.Label("topology.cluster.x-k8s.io/deployment-name"); ok {
		return name
	}
	name := object.Name()
	if object.Text("kind") == MachineKind {
		name, _ = object.Label("cluster.x-k8s.io/deployment-name")
	}
	return strings.TrimPrefix(name, object.Text("spec", "clusterName")+"-")
}

// AsV1Beta2 returns a v1beta1 object with its status laid out as Cluster API's v1beta2 contract has it.
// Values only move: one that the release does not write stays missing.
func AsV1Beta2(object history.Object) history.Object {
	old := object.Map("status")
	if old == nil {
		return object
	}
	status := maps.Clone(old)
	delete(status, "conditions")
	delete(status, "v1beta2")
	maps.Copy(status, old.Map("v1beta2"))
	if conditions, ok := old["conditions"]; ok {
		status["deprecated"] = map[string]any{"v1beta1": map[string]any{"conditions": conditions}}
	}
	if old.Bool("ready") {
		status["initialization"] = map[string]any{"provisioned": true}
	}
	if byName := old.Map("failureDomains"); byName != nil {
		domains := []any{}
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			domain := map[string]any{"name": name, "controlPlane": false}
			maps.Copy(domain, byName.Map(name))
			domains = append(domains, domain)
		}
		status["failureDomains"] = domains
	}
	view := maps.Clone(object)
	view["status"] = map[string]any(status)
	return view
}
