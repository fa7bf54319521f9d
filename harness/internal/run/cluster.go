package run

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/capi/kubeadm"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

const clusterAPIVersion = "cluster.x-k8s.io/v1beta2"

func (x *execution) addCluster(ctx context.Context, step *scenario.AddCluster) error {
	namespace, err := x.namespace(ctx, step.Namespace)
	if err != nil {
		return err
	}
	variables, err := x.clusterVariables(ctx, namespace, step)
	if err != nil {
		return err
	}
	if step.Class != nil {
		return x.addTopology(ctx, namespace, step, variables)
	}
	objects := render(x.definition.Cluster, variables)
	infrastructure := unstructured.Unstructured{Object: objects[len(objects)-1]}
	cluster := scenario.Object{
		"apiVersion": clusterAPIVersion, "kind": capi.ClusterKind, "metadata": scenario.Object{"name": step.Name},
		"spec": scenario.Object{"infrastructureRef": scenario.Object{
			"apiGroup": infrastructure.GroupVersionKind().Group, "kind": infrastructure.GetKind(), "name": step.Name,
		}},
	}
	addLabels(cluster, step.Labels)
	objects = append(objects, cluster)
	if step.ControlPlane != nil {
		if !step.ControlPlane.GenerateSecrets {
			if err := x.supplySecrets(ctx, namespace, step.Name, variables); err != nil {
				return err
			}
		}
		history.Object(cluster).Map("spec")["controlPlaneRef"] = kubeadm.ControlPlaneRef(step.Name)
		objects = append(objects, kubeadm.Objects(step, x.definition.MachineTemplate, variables)...)
	}
	_, err = x.createAll(ctx, namespace, objects, step.Patches)
	return rejected(step.Rejected, err)
}

// clusterVariables returns the variables of a cluster's templates.
func (x *execution) clusterVariables(ctx context.Context, namespace string, step *scenario.AddCluster) (cloud.Variables, error) {
	// Nothing connects to the endpoint of a cluster without Machines.
	variables := cloud.Variables{"NAME": step.Name, "NAMESPACE": namespace, "ENDPOINT_HOST": "endpoint.invalid", "ENDPOINT_PORT": int64(6443)}
	var zones []string
	var err error
	if step.Zones != nil {
		zones = *step.Zones
	} else if x.definition.Describe(nil).ZoneList {
		if zones, err = x.liveZones(ctx, namespace); err != nil {
			return nil, err
		}
	}
	var names, references []any
	for _, zone := range zones {
		names, references = append(names, zone), append(references, scenario.Object{"name": zone})
	}
	variables["SELECTOR"], variables["ZONES"], variables["ZONE_REFS"] = nil, nil, nil
	if len(names) > 0 {
		variables["ZONES"], variables["ZONE_REFS"] = names, references
	}
	if step.Selector != nil {
		data, err := json.Marshal(step.Selector)
		if err != nil {
			return nil, err
		}
		var selector scenario.Object
		if err := json.Unmarshal(data, &selector); err != nil {
			return nil, err
		}
		variables["SELECTOR"] = selector
	}
	ofCloud, err := x.cloud.AddCluster(ctx, namespace, step)
	return x.variables().With(variables, ofCloud), err
}
