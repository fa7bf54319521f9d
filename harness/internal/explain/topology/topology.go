// Package topology makes a Cluster's infrastructure cluster from its ClusterClass,
// with Cluster API's own defaulting, validation and patch engine.
package topology

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/exp/topology/desiredstate"
	"sigs.k8s.io/cluster-api/exp/topology/scope"
	"sigs.k8s.io/cluster-api/webhooks"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/model"
)

// controlPlane stands in for the class's own. The engine needs one, and patches each template on its own,
// so the other templates need not be in the input.
var controlPlane = clusterv1.ClusterClassTemplateReference{APIVersion: "controlplane.invalid/v1", Kind: "EmptyTemplate", Name: "empty"}

// noServer answers the one question that the engine asks about a new cluster: which contract its control plane keeps.
type noServer struct{ client.Client }

func (noServer) Get(_ context.Context, _ client.ObjectKey, crd client.Object, _ ...client.GetOption) error {
	crd.SetLabels(map[string]string{clusterv1.GroupVersion.String(): "v1"})
	return nil
}

// Patch is a model.Patcher. It takes objects of v1beta1 and v1beta2.
func Patch(rawCluster, rawClass, rawTemplate history.Object) (spec history.Object, refusals []string, err error) {
	ctx := logr.NewContext(context.Background(), logr.Discard())
	template := &unstructured.Unstructured{}
	class, classErr := readClass(rawClass)
	cluster, clusterErr := readCluster(rawCluster, class)
	if err := errors.Join(classErr, clusterErr, convert(rawTemplate, &template.Object)); err != nil {
		return nil, nil, err
	}
	class.Spec.Infrastructure.TemplateRef = clusterv1.ClusterClassTemplateReference{APIVersion: template.GetAPIVersion(), Kind: template.GetKind(), Name: template.GetName()}

	// One unknown variable would keep the webhook from defaulting the others. Inline patches cannot see it anyway.
	discovers := slices.ContainsFunc(class.Spec.Patches, isExternal)
	class.Spec.Patches = slices.DeleteFunc(class.Spec.Patches, isExternal)
	cluster.Spec.Topology.Variables = slices.DeleteFunc(cluster.Spec.Topology.Variables, func(v clusterv1.ClusterVariable) bool {
		defined := slices.ContainsFunc(class.Spec.Variables, func(d clusterv1.ClusterClassVariable) bool { return d.Name == v.Name })
		if !defined && !discovers {
			refusals = append(refusals, fmt.Sprintf("the class defines no variable %q", v.Name))
		}
		return !defined
	})
	for _, refusal := range (&webhooks.Cluster{}).DefaultAndValidateVariables(ctx, cluster, nil, class) {
		if refusal.Field == "spec.topology.variables" { // Its value would be all the variables.
			refusals = append(refusals, refusal.Detail)
		} else {
			refusals = append(refusals, refusal.Error())
		}
	}
	slices.Sort(refusals)

	s := scope.New(cluster)
	s.Current.ControlPlane = &scope.ControlPlaneState{}
	s.Blueprint = &scope.ClusterBlueprint{
		Topology: cluster.Spec.Topology, ClusterClass: class, InfrastructureClusterTemplate: template,
		ControlPlane: &scope.ControlPlaneBlueprint{Template: &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": controlPlane.APIVersion, "kind": controlPlane.Kind, "spec": map[string]any{"template": map[string]any{"spec": map[string]any{}}},
		}}},
	}
	generator, err := desiredstate.NewGenerator(noServer{}, struct{ clustercache.ClusterCache }{}, nil, nil, nil)
	if err != nil {
		return nil, refusals, err
	}
	desired, err := generator.Generate(ctx, s)
	if err != nil {
		return nil, refusals, err
	}
	return history.Object(desired.InfrastructureCluster.Object).Map("spec"), refusals, nil
}

func isExternal(patch clusterv1.ClusterClassPatch) bool { return patch.External != nil }

// readClass keeps the variables and patches, which both versions write alike, and fills in status as the class's controller would.
func readClass(raw history.Object) (*clusterv1.ClusterClass, error) {
	class := &clusterv1.ClusterClass{ObjectMeta: metav1.ObjectMeta{Name: raw.Name(), Namespace: model.NamespaceOf(raw)}}
	class.Spec.ControlPlane.TemplateRef = controlPlane
	err := errors.Join(convert(raw.Field("spec", "variables"), &class.Spec.Variables), convert(raw.Field("spec", "patches"), &class.Spec.Patches))
	for _, v := range class.Spec.Variables {
		class.Status.Variables = append(class.Status.Variables, clusterv1.ClusterClassStatusVariable{
			Name:        v.Name,
			Definitions: []clusterv1.ClusterClassStatusVariableDefinition{{From: clusterv1.VariableDefinitionFromInline, Required: v.Required, Schema: v.Schema}},
		})
	}
	return class, err
}

// readCluster keeps what a patch of the infrastructure cluster can see.
func readCluster(raw history.Object, class *clusterv1.ClusterClass) (*clusterv1.Cluster, error) {
	cluster := &clusterv1.Cluster{}
	err := errors.Join(
		convert(raw.Field("metadata"), &cluster.ObjectMeta),
		convert(raw.Field("spec", "topology", "variables"), &cluster.Spec.Topology.Variables),
	)
	// A template may have a blank for the port, which no patch can see.
	network := raw.Map("spec", "clusterNetwork")
	err = errors.Join(err, convert(history.Object{"pods": network["pods"], "services": network["services"], "serviceDomain": network["serviceDomain"]}, &cluster.Spec.ClusterNetwork))
	cluster.Namespace = model.NamespaceOf(raw)
	cluster.Spec.Topology.ClassRef = clusterv1.ClusterClassRef{Name: class.Name, Namespace: class.Namespace}
	cluster.Spec.Topology.Version = cmp.Or(raw.Text("spec", "topology", "version"), "v0.0.0")
	// The webhook adds a missing v.
	if version := &cluster.Spec.Topology.Version; (*version)[0] >= '0' && (*version)[0] <= '9' {
		*version = "v" + *version
	}
	return cluster, err
}

func convert[T any](from any, to *T) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, to)
}
