package kubeadm

import (
	"maps"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// Topology returns the spec.topology of a step that has a class. classNamespace may be empty.
func Topology(step *scenario.AddCluster, classNamespace string, variables cloud.Variables) scenario.Object {
	class := object{"name": step.Class.Name}
	if classNamespace != "" {
		class["namespace"] = classNamespace
	}
	topology := object{"classRef": class, "version": Version, "controlPlane": object{"replicas": int64(step.ControlPlane.Replicas)}}

	var settings, pools []any
	values := variables.Object(step.Class.Variables)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		settings = append(settings, object{"name": name, "value": values[name]})
	}
	if settings != nil {
		topology["variables"] = settings
	}
	for _, pool := range step.Workers {
		deployment := object{"name": pool.Name, "class": pool.Class, "replicas": int64(pool.Replicas)}
		if pool.FailureDomain != "" {
			deployment["failureDomain"] = pool.FailureDomain
		}
		pools = append(pools, deployment)
	}
	if pools != nil {
		topology["workers"] = object{"machineDeployments": pools}
	}
	return topology
}
