package steps

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/capi/kubeadm"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/objects"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim/workload"
)

// ControlPlane asks for a KubeadmControlPlane.
type ControlPlane struct {
	Replicas        int  `json:"replicas"`
	GenerateSecrets bool `json:"generateSecrets,omitempty" doc:"Leaves the CA and kubeconfig Secrets to KubeadmControlPlane, which takes about 30s longer."`

	At yamlfile.Position `json:"-"`
}

// WorkerPool asks for a MachineDeployment.
type WorkerPool struct {
	Name          string `json:"name"`
	Replicas      int    `json:"replicas"`
	FailureDomain string `json:"failureDomain,omitempty"`
	Class         string `json:"class,omitempty" doc:"In a cluster with a class: one of its machineDeployments. A generated class has one for each pool."`

	At yamlfile.Position `json:"-"`
}

func (a *AddCluster) machines() kubeadm.Machines {
	m := kubeadm.Machines{Cluster: a.Name, Replicas: a.ControlPlane.Replicas}
	for _, pool := range a.Workers {
		m.Workers = append(m.Workers, kubeadm.Pool{Name: pool.Name, Replicas: pool.Replicas, FailureDomain: pool.FailureDomain, Class: cmp.Or(pool.Class, pool.Name)})
	}
	return m
}

// machinesKind is the kind under which the validator notes which Machines
// addCluster asked for. The names are those of the pools, or "" for the control plane.
func machinesKind(cluster string) string { return "Machines of " + cluster }

// machineKinds lists the kinds that the step creates for its Machines.
func (a *AddCluster) machineKinds(v *scenario.Validator) []string {
	var kinds []string
	if a.ControlPlane != nil {
		kinds = append(kinds, "KubeadmControlPlane", v.Provider.MachineTemplateKind)
	}
	if len(a.Workers) > 0 {
		kinds = append(kinds, "MachineDeployment", "KubeadmConfigTemplate")
	}
	return kinds
}

func (a *AddCluster) validateMachines(v *scenario.Validator) {
	kind := machinesKind(a.Name)
	v.Created[v.PlaceOf(kind, a.Namespace)] = map[string]*scenario.Created{}
	if a.ControlPlane == nil && len(a.Workers) == 0 {
		return
	}
	v.Supports(a.At, v.Provider.Machines || a.Class != nil, "Machines (it has no machineTemplate)")
	v.Needs.Kubeadm = true
	if a.ControlPlane == nil {
		v.Addf(a.At.Field("workers"), "workers need a control plane to join; add controlPlane: {replicas: 1}")
	} else {
		checkReplicas(v, a.ControlPlane.At, a.ControlPlane.Replicas, true)
	}
	v.Create(a.At, kind, a.Namespace, "")
	for _, pool := range a.Workers {
		checkReplicas(v, pool.At, pool.Replicas, false)
		if validation.IsDNS1123Label(pool.Name) != nil || len(a.Name)+len(pool.Name) >= validation.DNS1123LabelMaxLength {
			v.Addf(pool.At.Field("name"), "%q is not a valid pool name; use lower-case letters, digits and dashes, up to 62 with the cluster's name", pool.Name)
		} else if v.Create(pool.At, kind, a.Namespace, pool.Name) != nil {
			v.Addf(pool.At.Field("name"), "cluster %q has two pools named %q; rename one", a.Name, pool.Name)
		}
	}
}

func checkReplicas(v *scenario.Validator, at yamlfile.Position, replicas int, controlPlane bool) {
	switch {
	case !at.Has("replicas"):
	case controlPlane && (replicas < 1 || replicas%2 == 0):
		v.Addf(at.Field("replicas"), "a control plane cannot have %d replicas, because etcd needs an odd number; use 1, 3 or 5", replicas)
	case replicas < 0:
		v.Addf(at.Field("replicas"), "replicas is negative; use 0 or more")
	}
}

// checkPool reports a worker pool, or with no name a control plane, that addCluster
// did not give a cluster. Of a cluster made in another way it knows nothing.
func checkPool(v *scenario.Validator, at yamlfile.Position, namespace, cluster, name string) {
	pools, known := v.Created[v.PlaceOf(machinesKind(cluster), namespace)]
	switch {
	case !known || v.Unsure || pools[name] != nil || v.Created[v.PlaceOf("MachineDeployment", namespace)] != nil:
	case len(pools) == 0:
		v.Addf(at.Field("cluster"), "cluster %q has no Machines; give its addCluster step a controlPlane", cluster)
	case len(pools) == 1:
		v.Addf(at.Field("pool"), "cluster %q has no pool %q; give its addCluster step workers", cluster, name)
	default:
		v.Addf(at.Field("pool"), "cluster %q has no pool %q; %s", cluster, name, yamlfile.Suggest(name, slices.Sorted(maps.Keys(pools))[1:]))
	}
}

// Scale sets the replicas of a worker pool, or of the control plane.
type Scale struct {
	Cluster   string `json:"cluster"`
	Namespace string `json:"namespace,omitempty"`
	Pool      string `json:"pool,omitempty" doc:"A worker pool. Without it, the control plane."`
	Replicas  int    `json:"replicas"`

	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (s *Scale) Summary() string {
	return fmt.Sprintf("scale %s to %d", poolOf(s.Cluster, s.Namespace, s.Pool), s.Replicas)
}

// Validate implements scenario.Action.
func (s *Scale) Validate(v *scenario.Validator) {
	checkMachineStep(v, s.At, s.Namespace, s.Cluster, s.Pool)
	checkReplicas(v, s.At, s.Replicas, s.Pool == "")
}

// Rollout replaces the Machines of a worker pool, or of the control plane.
type Rollout struct {
	Cluster   string `json:"cluster"`
	Namespace string `json:"namespace,omitempty"`
	Pool      string `json:"pool,omitempty" doc:"A worker pool. Without it, the control plane."`

	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (r *Rollout) Summary() string { return "rollout " + poolOf(r.Cluster, r.Namespace, r.Pool) }

// Validate implements scenario.Action.
func (r *Rollout) Validate(v *scenario.Validator) {
	checkMachineStep(v, r.At, r.Namespace, r.Cluster, r.Pool)
}

func checkMachineStep(v *scenario.Validator, at yamlfile.Position, namespace, cluster, pool string) {
	v.Namespace(at, namespace)
	v.Cluster(at.Field("cluster"), namespace, cluster)
	checkPool(v, at, namespace, cluster, pool)
	v.Needs.Kubeadm = true
}

func poolOf(cluster, namespace, pool string) string {
	if pool == "" {
		return "the control plane of " + cluster + scenario.In(namespace)
	}
	return "pool " + pool + " of " + cluster + scenario.In(namespace)
}

// supplySecrets creates a cluster's CA and kubeconfig Secrets and opens the
// endpoint that its variables name. Called before the Cluster exists, it makes
// Cluster API's first connection succeed, which saves a wait of 30 seconds.
func (c *Context) supplySecrets(ctx context.Context, namespace, cluster string, variables cloud.Variables) error {
	guests := c.Cloud.Guests
	if guests == nil {
		return nil
	}
	endpoint := objects.EndpointOf(variables)
	ca, err := workload.NewAuthority()
	if err != nil {
		return err
	}
	if err := guests.Open(ctx, endpoint, ca); err != nil {
		return err
	}
	secrets, err := kubeadm.Secrets(cluster, endpoint, ca)
	if err != nil {
		return err
	}
	for _, secret := range secrets {
		// Those of an earlier cluster of this name may still be there.
		if err := c.apply(ctx, namespace, secret); err != nil {
			return err
		}
	}
	return nil
}

// Traits implements Verb.
func (*Scale) Traits() Traits { return Traits{} }

// Run implements Verb.
func (s *Scale) Run(ctx context.Context, c *Context) error {
	where, t, err := c.machineSource(ctx, s.Namespace, s.Cluster, s.Pool)
	if err == nil {
		err = c.Objects.Patch(ctx, t, where.Scale(s.Replicas))
	}
	if err == nil {
		c.History.Changef("%s patched to %s", t, s.Summary())
	}
	return err
}

// Traits implements Verb.
func (*Rollout) Traits() Traits { return Traits{} }

// Run implements Verb.
func (r *Rollout) Run(ctx context.Context, c *Context) error {
	// Timestamps have whole seconds, and only Machines from before this one are replaced.
	second := c.Clock.Now().Truncate(time.Second).Add(time.Second)
	if !c.Clock.Wait(ctx, second, nil) {
		return context.Cause(ctx)
	}
	where, t, err := c.machineSource(ctx, r.Namespace, r.Cluster, r.Pool)
	if err == nil {
		err = c.Objects.Patch(ctx, t, where.Rollout(second))
	}
	if err == nil {
		c.History.Changef("%s patched to roll out", t)
	}
	return err
}

// machineSource finds the object that says what Machines a pool, or the control plane, should have.
func (c *Context) machineSource(ctx context.Context, namespaceField, name, pool string) (kubeadm.Target, objects.Target, error) {
	namespace := c.Objects.NamespaceOf(namespaceField)
	key := history.Key{Kind: capi.ClusterKind, Namespace: namespace, Name: name}
	scopes := []history.Scope{history.Scope(key), {Kind: "MachineDeployment", Namespace: namespace}}
	if err := c.Objects.CatchUp(ctx, scopes); err != nil {
		return kubeadm.Target{}, objects.Target{}, err
	}
	record := c.History.Record()
	cluster := record.Latest().Get(key)
	if cluster == nil {
		return kubeadm.Target{}, objects.Target{}, result.Blamed(result.BlameInput, fmt.Errorf("there is no cluster %q", name))
	}
	where, err := kubeadm.Find(cluster, record.Latest().List(scopes[1]), pool)
	if err != nil {
		return where, objects.Target{}, result.Blamed(result.BlameInput, err)
	}
	resource, err := c.Objects.Resolve(ctx, "", where.Kind)
	return where, objects.Target{Resource: resource, Namespace: namespace, Name: where.Name}, err
}
