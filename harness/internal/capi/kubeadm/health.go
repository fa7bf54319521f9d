package kubeadm

import "time"

// HealthCheckKind is the kind of what HealthCheck returns.
const HealthCheckKind = "MachineHealthCheck"

// HealthCheck returns a MachineHealthCheck for all of a cluster's Machines, named after the cluster.
func HealthCheck(cluster string, timeout time.Duration) map[string]any {
	var conditions []any
	for _, status := range []string{"Unknown", "False"} {
		conditions = append(conditions, object{"type": "Ready", "status": status, "timeoutSeconds": int64(timeout.Seconds())})
	}
	return object{
		"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": HealthCheckKind, "metadata": object{"name": cluster},
		"spec": object{
			"clusterName": cluster,
			"selector":    object{"matchLabels": object{"cluster.x-k8s.io/cluster-name": cluster}},
			"checks":      object{"unhealthyNodeConditions": conditions},
		},
	}
}
