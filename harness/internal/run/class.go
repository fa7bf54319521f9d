package run

import (
	"context"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/capi/kubeadm"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// addTopology is addCluster with a class. It creates only the Cluster, from which Cluster API makes the rest.
func (x *execution) addTopology(ctx context.Context, namespace string, step *scenario.AddCluster, variables cloud.Variables) error {
	var classNamespace string
	if step.Class.Namespace != "" {
		classNamespace = x.namespaceOf(step.Class.Namespace)
	}
	if !step.ControlPlane.GenerateSecrets {
		if err := x.supplySecrets(ctx, namespace, step.Name, variables); err != nil {
			return err
		}
	}
	cluster := scenario.Object{
		"apiVersion": clusterAPIVersion, "kind": capi.ClusterKind, "metadata": scenario.Object{"name": step.Name},
		// As in a manifest, NAMESPACE is the scenario's own.
		"spec": scenario.Object{"topology": kubeadm.Topology(step, classNamespace, variables.With(x.variables()))},
	}
	addLabels(cluster, step.Labels)
	_, err := x.createAll(ctx, namespace, []scenario.Object{cluster}, step.Patches)
	return rejected(step.Rejected, err)
}
