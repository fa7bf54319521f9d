package steps

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/capi/kubeadm"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/run/objects"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// AddCluster creates a Cluster and its infrastructure cluster, both of one name.
type AddCluster struct {
	Name      string            `json:"name"`
	Namespace string            `json:"namespace,omitempty"`
	Labels    map[string]string `json:"labels,omitempty" doc:"Go on the Cluster."`
	Selector  *Selector         `json:"selector,omitempty" doc:"The failureDomainSelector. Leaving it out and {} differ. In a scenario for any provider the default is {}."`
	Zones     *[]string         `json:"zones,omitempty" doc:"For a provider whose clusters name their zones. The default is every zone of the namespace so far."`
	Patches   Patches           `json:"patches,omitempty" doc:"A JSON merge patch for each kind, applied before the object is created."`
	Rejected  string            `json:"rejected,omitempty" doc:"The API server must refuse the cluster with a message that contains this."`

	Class        *Class            `json:"class,omitempty" doc:"Creates only a Cluster, with a topology of this ClusterClass."`
	ControlPlane *ControlPlane     `json:"controlPlane,omitempty" doc:"Asks for control-plane Machines."`
	Workers      []WorkerPool      `json:"workers,omitempty"`
	HealthCheck  scenario.Duration `json:"healthCheck,omitzero" doc:"Adds a MachineHealthCheck, which replaces any Machine whose Node has not been Ready for this long."`

	Cloud yamlfile.Added `json:"+addCluster,omitzero"`

	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (a *AddCluster) Summary() string { return "addCluster " + a.Name + scenario.In(a.Namespace) }

// Validate implements scenario.Action.
func (a *AddCluster) Validate(v *scenario.Validator) {
	v.Name(a.At.Field("name"), "cluster", a.Name)
	v.Namespace(a.At, a.Namespace)
	v.Labels(a.At.Field("labels"), a.Labels)
	checkRejected(v, a.At, a.Rejected)
	kinds := []string{capi.ClusterKind}
	if a.Class == nil {
		kinds = slices.Concat(kinds, v.Provider.ClusterKinds, a.machineKinds(v))
	}
	if a.HealthCheck > 0 {
		if kinds = append(kinds, kubeadm.HealthCheckKind); a.ControlPlane == nil || time.Duration(a.HealthCheck)%time.Second != 0 {
			v.Addf(a.At.Field("healthCheck"), "healthCheck goes with controlPlane, and is in whole seconds, such as 5s")
		}
	}
	a.Patches.validate(v, a.At, kinds)
	a.validateClass(v)
	if v.Scenario.Generic && v.Provider.Selector && a.Selector == nil && (a.Class == nil || a.Class.Generate) {
		a.Selector = &Selector{}
	} else if a.Selector != nil {
		v.Supports(a.At.Field("selector"), v.Provider.Selector, "selector (its cluster has no ${SELECTOR})")
		a.Selector.validate(v)
	}
	if a.Zones != nil {
		v.Supports(a.At.Field("zones"), v.Provider.ZoneList, "zones (its cluster has neither ${ZONES} nor ${ZONE_REFS})")
	}
	a.validateMachines(v)
	if v.Added(a.At, scenario.ClusterFields, a.Cloud) && v.Cloud.ClaimCluster != nil {
		v.Cloud.ClaimCluster(v, a.At, a.Name, a.Cloud)
	}
	for kind := range a.Patches {
		writesFreely(v, kind)
	}
	if a.Rejected == "" {
		v.CreateOnce(a.At.Field("name"), capi.ClusterKind, a.Namespace, a.Name)
	} else {
		v.Refuse(capi.ClusterKind, a.Namespace, a.Name)
	}
}

const clusterAPIVersion = "cluster.x-k8s.io/v1beta2"

// Traits implements Verb.
func (a *AddCluster) Traits() Traits {
	if a.Class != nil && !a.Class.Generate {
		return Traits{Patches: a.Patches, Variables: clusterVariableNames, NoIdleWait: true}
	}
	return Traits{Patches: a.Patches, NoIdleWait: true, ClusterTemplate: a.Class != nil, Templates: func(d *cloud.Definition) []scenario.Object {
		if a.ControlPlane == nil {
			return d.Cluster
		}
		return append(slices.Clip(d.Cluster), d.MachineTemplate)
	}}
}

// Run implements Verb.
func (a *AddCluster) Run(ctx context.Context, c *Context) error {
	namespace, err := c.Objects.Namespace(ctx, a.Namespace)
	if err != nil {
		return err
	}
	variables, err := c.clusterVariables(ctx, namespace, a)
	if err != nil {
		return err
	}
	c.History.Add(history.Event{Type: history.Mentioned, Mention: a.mention(c, namespace)})
	if a.HealthCheck > 0 {
		if _, err := c.Objects.CreateAll(ctx, namespace, []scenario.Object{kubeadm.HealthCheck(a.Name, time.Duration(a.HealthCheck))}, a.Patches, a.Rejected == ""); err != nil {
			return rejected(a.Rejected, err)
		}
	}
	if a.Class != nil {
		return c.addTopology(ctx, namespace, a, variables)
	}
	objects := render(c.Objects.Definition.Cluster, variables)
	infrastructure := unstructured.Unstructured{Object: objects[len(objects)-1]}
	cluster := scenario.Object{
		"apiVersion": clusterAPIVersion, "kind": capi.ClusterKind, "metadata": scenario.Object{"name": a.Name},
		"spec": scenario.Object{"infrastructureRef": scenario.Object{
			"apiGroup": infrastructure.GroupVersionKind().Group, "kind": infrastructure.GetKind(), "name": a.Name,
		}},
	}
	c.completeCluster(cluster, a, variables)
	objects = append(objects, cluster)
	if a.ControlPlane != nil {
		if !a.ControlPlane.GenerateSecrets {
			if err := c.supplySecrets(ctx, namespace, a.Name, variables); err != nil {
				return err
			}
		}
		history.Object(cluster).Map("spec")["controlPlaneRef"] = kubeadm.ControlPlaneRef(a.Name)
		objects = append(objects, kubeadm.Objects(a.machines(), c.Objects.Definition.MachineTemplate, variables)...)
	}
	_, err = c.Objects.CreateAll(ctx, namespace, objects, a.Patches, a.Rejected == "")
	return rejected(a.Rejected, err)
}

// completeCluster adds what the definition and the step ask of a Cluster.
func (c *Context) completeCluster(cluster history.Object, step *AddCluster, variables cloud.Variables) {
	maps.Copy(cluster.Map("spec"), variables.Object(c.Objects.Definition.ClusterSpec))
	addLabels(cluster, step.Labels)
}

// mention returns the names that the step uses, so that a failure can be traced to a misspelt one.
func (a *AddCluster) mention(c *Context, namespace string) *history.Mention {
	m := &history.Mention{Cluster: history.Key{Kind: capi.ClusterKind, Namespace: namespace, Name: a.Name}, Line: a.At.Line, Zones: slices.Clone(*cmp.Or(a.Zones, new([]string)))}
	for _, pool := range a.Workers {
		m.Zones = append(m.Zones, strings.Fields(pool.FailureDomain)...)
	}
	if a.Class != nil && !a.Class.Generate {
		m.Class = a.Class.Name
	}
	if kind := c.Objects.Definition.ZoneKind(); a.Selector != nil && kind != "" {
		m.Labels, m.Scope = a.Selector.MatchLabels, history.Scope{Kind: kind, Namespace: c.Objects.ZoneKey(a.Namespace, "").Namespace}
	}
	return m
}

// clusterVariables returns the variables of a cluster's templates.
func (c *Context) clusterVariables(ctx context.Context, namespace string, step *AddCluster) (cloud.Variables, error) {
	// Nothing connects to the endpoint of a cluster without Machines.
	variables := cloud.Variables{"NAME": step.Name, "NAMESPACE": namespace, "ENDPOINT_HOST": "endpoint.invalid", "ENDPOINT_PORT": int64(6443)}
	zones, err := c.zoneVariables(ctx, namespace, step.Zones)
	if err != nil {
		return nil, err
	}
	variables["SELECTOR"] = nil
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
	ofCloud, err := c.Cloud.AddCluster(step.Name, step.Cloud)
	c.Objects.SetEndpoint(namespace, step.Name, objects.EndpointOf(ofCloud))
	d, all := c.Objects.Definition, c.Objects.Variables().With(variables, zones, ofCloud)
	return all, cmp.Or(err, c.checkTemplates(all, slices.Concat(d.Namespace, d.Cluster, []scenario.Object{d.ClusterSpec, d.MachineTemplate})...))
}
