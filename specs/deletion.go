package specs

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/test/e2e"
)

// DeletionPhases returns the order in which a cluster goes, for e2e.ClusterDeletionSpec, which without one checks none:
// its workers, then its control plane, and then its infrastructure cluster, which is of the kind given.
func DeletionPhases(infrastructureKind string) []e2e.ClusterDeletionPhase {
	// A phase has the objects of some kinds, and the Machines that those own. The spec holds back the objects of one kind.
	phase := func(held string, kinds ...string) e2e.ClusterDeletionPhase {
		ofPhase := func(owner metav1.OwnerReference) bool { return slices.Contains(kinds, owner.Kind) }
		return e2e.ClusterDeletionPhase{
			ObjectFilter: func(object corev1.ObjectReference, owners []metav1.OwnerReference) bool {
				return slices.Contains(kinds, object.Kind) || object.Kind == "Machine" && slices.ContainsFunc(owners, ofPhase)
			},
			BlockingObjectFilter: func(object corev1.ObjectReference, _ []metav1.OwnerReference) bool { return object.Kind == held },
		}
	}
	return []e2e.ClusterDeletionPhase{
		phase("Machine", "MachineDeployment", "MachineSet"), phase("Machine", "KubeadmControlPlane"), phase(infrastructureKind, infrastructureKind),
	}
}
