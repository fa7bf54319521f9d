package steps

import (
	"cmp"
	"context"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/capi/kubeadm"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Class makes addCluster create only a Cluster, whose topology follows a ClusterClass.
type Class struct {
	Name      string          `json:"name"`
	Namespace string          `json:"namespace,omitempty" doc:"Left out, the reference has none, which means the Cluster's. ${NAMESPACE} is the scenario's own."`
	Generate  bool            `json:"generate,omitempty" doc:"Makes the class too, for this one cluster, from the definition's cluster and machineTemplate."`
	Variables scenario.Object `json:"variables,omitempty" doc:"The topology's variables by name. They may use ${NAME}, ${ENDPOINT_HOST} and ${ENDPOINT_PORT}."`

	At yamlfile.Position `json:"-"`
}

// ofClassKind is the kind under which the validator notes the clusters that have a class.
const ofClassKind = "Cluster of a class"

func (a *AddCluster) validateClass(v *scenario.Validator) {
	for _, pool := range a.Workers {
		if a.Class == nil && pool.Class != "" {
			v.Addf(pool.At.Field("class"), "a pool has a class only if its cluster has; remove it, or give the step a class")
		} else if a.Class != nil && !a.Class.Generate && pool.Class == "" {
			v.Addf(pool.At, "pool %q needs class: one of the ClusterClass's machineDeployments", pool.Name)
		}
	}
	if a.Class == nil {
		return
	}
	v.Create(a.At, ofClassKind, a.Namespace, a.Name)
	v.Name(a.Class.At.Field("name"), "class", a.Class.Name)
	v.Namespace(a.Class.At, a.Class.Namespace)
	needsGate(v, a.At.Field("class"), "ClusterTopology")
	if a.ControlPlane == nil && len(a.Workers) == 0 {
		v.Addf(a.At.Field("class"), "every class has a control plane; add controlPlane: {replicas: 1}")
	}
	if a.Class.Generate {
		v.Supports(a.Class.At.Field("generate"), v.Provider.Machines, "Machines (it has no machineTemplate)")
		if a.Class.Variables != nil {
			v.Addf(a.Class.At.Field("variables"), "a generated class has no variables; remove them")
		}
		return
	}
	keys := []string{"selector", "zones"}
	for _, field := range a.Cloud {
		keys = append(keys, field.Key)
	}
	for _, key := range keys {
		if a.At.Has(key) {
			v.Addf(a.At.Field(key), "the class makes the infrastructure cluster, so %s would do nothing; use the class's variables, or edit its template", key)
		}
	}
}

// needsGate reports a feature gate that is off by default, and that the scenario does not mention.
func needsGate(v *scenario.Validator, at yamlfile.Position, name string) {
	if _, set := v.Scenario.FeatureGates[name]; !set && !v.Unsure {
		v.Addf(at, "this needs a feature gate; add featureGates: {%s: true} to the scenario", name)
	}
}

// addTopology is addCluster with a class. It creates only the Cluster, from which Cluster API makes the rest.
func (c *Context) addTopology(ctx context.Context, namespace string, step *AddCluster, variables cloud.Variables) error {
	var classNamespace string
	if step.Class.Namespace != "" {
		classNamespace = c.Objects.NamespaceOf(step.Class.Namespace)
	}
	if step.Class.Generate {
		if err := c.generateClass(ctx, namespace, step, variables); err != nil {
			return err
		}
	}
	if !step.ControlPlane.GenerateSecrets {
		if err := c.supplySecrets(ctx, namespace, step.Name, variables); err != nil {
			return err
		}
	}
	cluster := scenario.Object{
		"apiVersion": clusterAPIVersion, "kind": capi.ClusterKind, "metadata": scenario.Object{"name": step.Name},
		// As in a manifest, NAMESPACE is the scenario's own.
		"spec": scenario.Object{"topology": kubeadm.Topology(step.machines(), step.Class.Name, classNamespace, variables.With(c.Objects.Variables()).Object(step.Class.Variables))},
	}
	c.completeCluster(cluster, step, variables)
	_, err := c.Objects.CreateAll(ctx, namespace, []scenario.Object{cluster}, step.Patches, step.Rejected == "")
	return rejected(step.Rejected, err)
}

// generateClass creates a step's class and, beside the cluster, what the definition puts before an infrastructure cluster.
func (c *Context) generateClass(ctx context.Context, namespace string, step *AddCluster, variables cloud.Variables) error {
	classNamespace, err := c.Objects.Namespace(ctx, cmp.Or(step.Class.Namespace, step.Namespace))
	if err != nil {
		return err
	}
	objects := render(c.Objects.Definition.Cluster, variables)
	last := len(objects) - 1
	if _, err := c.Objects.CreateAll(ctx, namespace, objects[:last], nil, true); err != nil {
		return err
	}
	_, err = c.Objects.CreateAll(ctx, classNamespace, kubeadm.Class(step.Class.Name, step.machines(), objects[last], c.Objects.Definition.MachineTemplate, variables), nil, true)
	return err
}
