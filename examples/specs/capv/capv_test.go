// Package capv_test runs Cluster API's specs on both modes of CAPV: its pin, or the checkout that $CAPV names.
package capv_test

import (
	"os"
	"testing"

	_ "github.com/onsi/ginkgo/v2" // Without it, the ginkgo command ignores its flags.
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/test/e2e"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-sim/simctl/specs"
)

func TestSpecs(t *testing.T) {
	suite := specs.NewSuite(t, specs.Options{Providers: map[string]string{"capv": os.Getenv("CAPV")}, Artifacts: os.Getenv("ARTIFACTS")})
	add(suite.Provider("govmomi.yaml"), map[string]any{"spec.template.spec.numCPUs": int64(4)})
	add(suite.Provider("supervisor.yaml"), map[string]any{"spec.template.spec.powerOffMode": "hard"})
	suite.Run()
}

func add(p specs.Provider, machineChange map[string]any) {
	specs.Add(p, "QuickStart", e2e.QuickStartSpec, e2e.QuickStartSpecInput{})
	specs.Add(p, "MachineDeploymentScale", e2e.MachineDeploymentScaleSpec, e2e.MachineDeploymentScaleSpecInput{})
	specs.Add(p, "ClusterDeletion", e2e.ClusterDeletionSpec, e2e.ClusterDeletionSpecInput{ClusterDeletionPhases: specs.DeletionPhases("VSphereCluster")})
	specs.Add(p, "MachineDeploymentRemediation", e2e.MachineDeploymentRemediationSpec, e2e.MachineDeploymentRemediationSpecInput{})
	specs.Add(p, "KCPAndMachineDeploymentRollout", e2e.KCPAndMachineDeploymentRolloutSpec, e2e.KCPAndMachineDeploymentRolloutSpecInput{})
	specs.Add(p, "ClusterUpgradeConformance", e2e.ClusterUpgradeConformanceSpec, e2e.ClusterUpgradeConformanceSpecInput{Flavor: new("topology"), SkipConformanceTests: true})
	specs.Add(p, "Scale", e2e.ScaleSpec, e2e.ScaleSpecInput{
		Flavor: new("topology"), ClusterCount: new(int64(3)), WorkerPerMachineDeploymentCount: new(int64(1)), DeployClusterInSeparateNamespaces: new(true),
	})
	for _, flavor := range []string{"topology", "cross-namespace"} {
		specs.Add(p, "ClusterClassRollout "+flavor, e2e.ClusterClassRolloutSpec, e2e.ClusterClassRolloutSpecInput{Flavor: flavor, FilterMetadataBeforeValidation: withoutHost})
	}
	// This one must begin with the class beside its cluster, and moves it to another namespace halfway.
	specs.Add(p, "ClusterClassChanges", e2e.ClusterClassChangesSpec, e2e.ClusterClassChangesSpecInput{
		Flavor: "topology", ModifyControlPlaneFields: map[string]any{"spec.kubeadmConfigSpec.verbosity": int64(4)},
		ModifyMachineDeploymentBootstrapConfigTemplateFields:       map[string]any{"spec.template.spec.verbosity": int64(4)},
		ModifyMachineDeploymentInfrastructureMachineTemplateFields: machineChange,
	})
}

// withoutHost leaves out the label in which CAPV records a Machine's ESXi host.
func withoutHost(object client.Object) clusterv1.ObjectMeta {
	labels := object.GetLabels()
	delete(labels, "node.cluster.x-k8s.io/esxi-host")
	return clusterv1.ObjectMeta{Labels: labels, Annotations: object.GetAnnotations()}
}
