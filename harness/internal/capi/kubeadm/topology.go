package kubeadm

import (
	"maps"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// Topology returns the spec.topology of a cluster that has a class. classNamespace may be empty.
func Topology(m Machines, className, classNamespace string, values scenario.Object) scenario.Object {
	class := object{"name": className}
	if classNamespace != "" {
		class["namespace"] = classNamespace
	}
	topology := object{"classRef": class, "version": Version, "controlPlane": object{"replicas": int64(m.Replicas)}}

	var settings, pools []any
	for _, name := range slices.Sorted(maps.Keys(values)) {
		settings = append(settings, object{"name": name, "value": values[name]})
	}
	if settings != nil {
		topology["variables"] = settings
	}
	for _, pool := range m.Workers {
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
