package scenario

import (
	"fmt"

	"github.com/capi-sim/simctl/harness/internal/document"
)

// ControlPlane asks for a KubeadmControlPlane.
type ControlPlane struct {
	Replicas int `json:"replicas"`

	At document.Position `json:"-"`
}

// WorkerPool asks for a MachineDeployment.
type WorkerPool struct {
	Name          string `json:"name"`
	Replicas      int    `json:"replicas"`
	FailureDomain string `json:"failureDomain,omitempty"`

	At document.Position `json:"-"`
}

func (a *AddCluster) validateMachines(v *validator) {
	if a.ControlPlane == nil && len(a.Workers) == 0 {
		return
	}
	v.supports(a.At, v.provider.Machines, "Machines")
	v.needs.Kubeadm = true
}

// Scale sets the replicas of a worker pool, or of the control plane.
type Scale struct {
	Cluster   string `json:"cluster"`
	Namespace string `json:"namespace,omitempty"`
	Pool      string `json:"pool,omitempty" doc:"A worker pool. Without it, the control plane."`
	Replicas  int    `json:"replicas"`

	At document.Position `json:"-"`
}

// Summary implements Action.
func (s *Scale) Summary() string { return fmt.Sprintf("scale %s to %d", s.Cluster, s.Replicas) }

func (s *Scale) validate(v *validator) { v.cluster(s.At.Field("cluster"), s.Namespace, s.Cluster) }

// Rollout replaces the Machines of a worker pool, or of the control plane.
type Rollout struct {
	Cluster   string `json:"cluster"`
	Namespace string `json:"namespace,omitempty"`
	Pool      string `json:"pool,omitempty" doc:"A worker pool. Without it, the control plane."`

	At document.Position `json:"-"`
}

// Summary implements Action.
func (r *Rollout) Summary() string { return "rollout " + r.Cluster }

func (r *Rollout) validate(v *validator) { v.cluster(r.At.Field("cluster"), r.Namespace, r.Cluster) }
