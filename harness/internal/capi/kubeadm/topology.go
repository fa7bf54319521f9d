package kubeadm

import (
	"maps"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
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

// Class returns a ClusterClass after its templates, all of one name and without a namespace. Its clusters get an infrastructure
// cluster like the one given, and it has the classes of some pools.
func Class(name string, m Machines, infrastructure history.Object, machineTemplate scenario.Object, variables cloud.Variables) []scenario.Object {
	template := func(apiVersion, kind string, spec object) object {
		return object{"apiVersion": apiVersion, "kind": kind, "metadata": object{"name": name}, "spec": object{"template": object{"spec": spec}}}
	}
	refTo := func(t object) object {
		return object{"templateRef": object{"apiVersion": t["apiVersion"], "kind": t["kind"], "name": name}}
	}
	cluster := template(infrastructure.Text("apiVersion"), infrastructure.Text("kind")+"Template", infrastructure.Map("spec"))
	machine := variables.With(cloud.Variables{"NAME": name}).Object(machineTemplate)
	controlPlane := template(controlPlaneGroup+"/v1beta2", controlPlaneKind+"Template", object{"kubeadmConfigSpec": configSpec()})
	bootstrap := template(bootstrapGroup+"/v1beta2", bootstrapKind, object{"format": "cloud-config"})

	spec := object{"infrastructure": refTo(cluster), "controlPlane": refTo(controlPlane)}
	spec["controlPlane"].(object)["machineInfrastructure"] = refTo(machine)
	var pools []any
	for i, pool := range m.Workers {
		if !slices.ContainsFunc(m.Workers[:i], func(earlier Pool) bool { return earlier.Class == pool.Class }) {
			pools = append(pools, object{"class": pool.Class, "bootstrap": refTo(bootstrap), "infrastructure": refTo(machine)})
		}
	}
	if pools != nil {
		spec["workers"] = object{"machineDeployments": pools}
	}
	class := object{"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "ClusterClass", "metadata": object{"name": name}, "spec": spec}
	return []object{cluster, machine, controlPlane, bootstrap, class}
}
