package scenario

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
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
	Class         string `json:"class,omitempty" doc:"In a cluster with a class: one of its machineDeployments."`

	At yamlfile.Position `json:"-"`
}

// machinesKind is the kind under which the validator notes which Machines
// addCluster asked for. The names are those of the pools, or "" for the control plane.
func machinesKind(cluster string) string { return "Machines of " + cluster }

// machineKinds lists the kinds that the step creates for its Machines.
func (a *AddCluster) machineKinds(v *validator) []string {
	var kinds []string
	if a.ControlPlane != nil {
		kinds = append(kinds, "KubeadmControlPlane", v.provider.MachineTemplateKind)
	}
	if len(a.Workers) > 0 {
		kinds = append(kinds, "MachineDeployment", "KubeadmConfigTemplate")
	}
	return kinds
}

func (a *AddCluster) validateMachines(v *validator) {
	kind := machinesKind(a.Name)
	v.created[v.placeOf(kind, a.Namespace)] = map[string]*createdObject{}
	if a.ControlPlane == nil && len(a.Workers) == 0 {
		return
	}
	v.supports(a.At, v.provider.Machines || a.Class != nil, "Machines")
	v.needs.Kubeadm = true
	if a.ControlPlane == nil {
		v.addf(a.At.Field("workers"), "workers need a control plane to join; add controlPlane: {replicas: 1}")
	} else {
		v.replicas(a.ControlPlane.At, a.ControlPlane.Replicas, true)
	}
	v.create(a.At, kind, a.Namespace, "")
	for _, pool := range a.Workers {
		v.replicas(pool.At, pool.Replicas, false)
		if validation.IsDNS1123Label(pool.Name) != nil || len(a.Name)+len(pool.Name) >= validation.DNS1123LabelMaxLength {
			v.addf(pool.At.Field("name"), "%q is not a valid pool name; use lower-case letters, digits and dashes, up to 62 with the cluster's name", pool.Name)
		} else if v.create(pool.At, kind, a.Namespace, pool.Name) != nil {
			v.addf(pool.At.Field("name"), "cluster %q has two pools named %q; rename one", a.Name, pool.Name)
		}
	}
}

func (v *validator) replicas(at yamlfile.Position, replicas int, controlPlane bool) {
	switch {
	case !at.Has("replicas"):
	case controlPlane && (replicas < 1 || replicas%2 == 0):
		v.addf(at.Field("replicas"), "a control plane cannot have %d replicas, because etcd needs an odd number; use 1, 3 or 5", replicas)
	case replicas < 0:
		v.addf(at.Field("replicas"), "replicas is negative; use 0 or more")
	}
}

// pool reports a worker pool, or with no name a control plane, that addCluster
// did not give a cluster. Of a cluster made in another way it knows nothing.
func (v *validator) pool(at yamlfile.Position, namespace, cluster, name string) {
	pools, known := v.created[v.placeOf(machinesKind(cluster), namespace)]
	switch {
	case !known || v.unsure || pools[name] != nil || v.created[v.placeOf("MachineDeployment", namespace)] != nil:
	case len(pools) == 0:
		v.addf(at.Field("cluster"), "cluster %q has no Machines; give its addCluster step a controlPlane", cluster)
	case len(pools) == 1:
		v.addf(at.Field("pool"), "cluster %q has no pool %q; give its addCluster step workers", cluster, name)
	default:
		v.addf(at.Field("pool"), "cluster %q has no pool %q; %s", cluster, name, yamlfile.Suggest(name, slices.Sorted(maps.Keys(pools))[1:]))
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

// Summary implements Action.
func (s *Scale) Summary() string {
	return fmt.Sprintf("scale %s to %d", poolOf(s.Cluster, s.Namespace, s.Pool), s.Replicas)
}

func (s *Scale) validate(v *validator) {
	v.machineStep(s.At, s.Namespace, s.Cluster, s.Pool)
	v.replicas(s.At, s.Replicas, s.Pool == "")
}

// Rollout replaces the Machines of a worker pool, or of the control plane.
type Rollout struct {
	Cluster   string `json:"cluster"`
	Namespace string `json:"namespace,omitempty"`
	Pool      string `json:"pool,omitempty" doc:"A worker pool. Without it, the control plane."`

	At yamlfile.Position `json:"-"`
}

// Summary implements Action.
func (r *Rollout) Summary() string { return "rollout " + poolOf(r.Cluster, r.Namespace, r.Pool) }

func (r *Rollout) validate(v *validator) { v.machineStep(r.At, r.Namespace, r.Cluster, r.Pool) }

func (v *validator) machineStep(at yamlfile.Position, namespace, cluster, pool string) {
	v.namespace(at, namespace)
	v.cluster(at.Field("cluster"), namespace, cluster)
	v.pool(at, namespace, cluster, pool)
	v.needs.Kubeadm = true
}

func poolOf(cluster, namespace, pool string) string {
	if pool == "" {
		return "the control plane of " + cluster + in(namespace)
	}
	return "pool " + pool + " of " + cluster + in(namespace)
}
