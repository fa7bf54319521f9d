// Package capx_test runs Cluster API's specs on CAPX: its pin, or the checkout that $CAPX names.
package capx_test

import (
	"os"
	"testing"

	_ "github.com/onsi/ginkgo/v2" // Without it, the ginkgo command ignores its flags.
	"sigs.k8s.io/cluster-api/test/e2e"

	"github.com/capi-sim/simctl/specs"
)

func TestSpecs(t *testing.T) {
	suite := specs.NewSuite(t, specs.Options{Providers: map[string]string{"capx": os.Getenv("CAPX")}, Artifacts: os.Getenv("ARTIFACTS")})
	p := suite.Provider("capx.yaml")

	specs.Add(p, "QuickStart", e2e.QuickStartSpec, e2e.QuickStartSpecInput{})
	specs.Add(p, "MachineDeploymentScale", e2e.MachineDeploymentScaleSpec, e2e.MachineDeploymentScaleSpecInput{})
	specs.Add(p, "ClusterDeletion", e2e.ClusterDeletionSpec, e2e.ClusterDeletionSpecInput{ClusterDeletionPhases: specs.DeletionPhases("NutanixCluster")})
	specs.Add(p, "MachineDeploymentRemediation", e2e.MachineDeploymentRemediationSpec, e2e.MachineDeploymentRemediationSpecInput{})
	specs.Add(p, "KCPAndMachineDeploymentRollout", e2e.KCPAndMachineDeploymentRolloutSpec, e2e.KCPAndMachineDeploymentRolloutSpecInput{})
	specs.Add(p, "ClusterUpgradeConformance", e2e.ClusterUpgradeConformanceSpec, e2e.ClusterUpgradeConformanceSpecInput{Flavor: new("topology"), SkipConformanceTests: true})
	specs.Add(p, "Scale", e2e.ScaleSpec, e2e.ScaleSpecInput{
		Flavor: new("topology"), ClusterCount: new(int64(3)), WorkerPerMachineDeploymentCount: new(int64(1)), DeployClusterInSeparateNamespaces: new(true),
	})
	for _, flavor := range []string{"topology", "cross-namespace"} {
		specs.Add(p, "ClusterClassRollout "+flavor, e2e.ClusterClassRolloutSpec, e2e.ClusterClassRolloutSpecInput{Flavor: flavor})
	}
	// This one must begin with the class beside its cluster, and moves it to another namespace halfway.
	specs.Add(p, "ClusterClassChanges", e2e.ClusterClassChangesSpec, e2e.ClusterClassChangesSpecInput{
		Flavor: "topology", ModifyControlPlaneFields: map[string]any{"spec.kubeadmConfigSpec.verbosity": int64(4)},
		ModifyMachineDeploymentBootstrapConfigTemplateFields:       map[string]any{"spec.template.spec.verbosity": int64(4)},
		ModifyMachineDeploymentInfrastructureMachineTemplateFields: map[string]any{"spec.template.spec.vcpuSockets": int64(1)},
	})
	suite.Run()
}
