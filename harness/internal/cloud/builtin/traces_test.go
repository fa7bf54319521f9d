package builtin

import (
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/result"
)

// The facts are those of runs on the pins.
func TestTracesExcuseOnlyWhatTheDefectsCause(t *testing.T) {
	const (
		condition = "VSphereCluster run-1 status.conditions = {FailureDomainsReady Paused Ready VCenterAvailable}"
		list      = "VSphereCluster run-1 status = {conditions deprecated failureDomains initialization vCenterVersion}"
		paused    = "VSphereCluster run-3 status.conditions.Paused = True"
		behind    = "Cluster run-3 status.failureDomains = {run-3-zone-1}"
		disowned  = "IBMPowerVSCluster seven status.vpcSubnet.seven-a.controllerCreated = unset"
		kept      = "IBMPowerVSCluster run-4 status.vpcSubnet = {run-4-vpcsubnet-0 run-4-vpcsubnet-1}"
		stuck     = "Machine status.conditions.InfrastructureReady = False"
		held      = "Cluster metadata.finalizers = {cluster.cluster.x-k8s.io}"
		silent    = "NutanixFailureDomain conditions = unset"
	)
	for _, c := range []struct {
		cause string
		facts []string
		want  string
	}{
		{"to no-zones", []string{condition}, "stale-failure-domains-condition"},
		{"to no-zones", []string{condition, list}, ""},
		{"to no-choice", []string{condition, list}, "selector-removal-keeps-domains"},
		{"to one-zone", []string{condition}, ""},
		{"paused to one-zone", []string{paused, behind}, "unpause-not-watched"},
		{"paused to one-zone", []string{behind}, ""},
		{"crash after CreateSubnet", []string{disowned, "IBMPowerVSCluster seven status.vpcSubnet.seven-a = {id}"}, "ownership-lost-in-crash"},
		{"crash after CreateSubnet", []string{disowned, "CloudSubnet count = 2"}, ""},
		{"to one-subnet", []string{kept, "CloudSubnet count = 2"}, "removed-subnet-kept"},
		{"to one-subnet", []string{kept, "CloudSubnet count = 3"}, ""},
		{"crash after PowerOnVM", []string{stuck}, "machine-stuck-after-crash"},
		{"crash after patch nutanixmachines spec.bootstrapRef,spec.providerID", []string{stuck, "CloudVM count = 0"}, "machine-stuck-after-crash"},
		{"crash after CreateCategory", []string{stuck}, ""},
		{"crash after CreateVM", []string{stuck, "CloudVM count = 2"}, ""},
		{"crash after delete secrets", []string{held}, "cluster-stuck-after-crash"},
		{"crash after delete configmaps", []string{held}, "cluster-stuck-after-crash"},
		{"crash after patch nutanixclusters/status status.conditions,status.v1beta2", []string{held}, "cluster-stuck-after-crash"},
		{"crash after DeleteVM", []string{held}, ""},
		{"crash after patch nutanixfailuredomains metadata.finalizers", []string{silent}, "finalizer-added-again"},
		{"crash after patch nutanixfailuredomains metadata.finalizers", []string{held}, ""},
	} {
		got, facts := "", []result.Fact{}
		for _, text := range c.facts {
			name, value, _ := strings.Cut(text, " = ")
			words := strings.Fields(name)
			facts = append(facts, result.Fact{Kind: words[0], Path: words[len(words)-1], Value: value})
		}
		for _, plugin := range Clouds {
			if defect := plugin.Model.Traced([]string{c.cause}, facts); defect != nil {
				got = defect.ID
			}
		}
		if got != c.want {
			t.Errorf("%s with %q: got %q, want %q", c.cause, c.facts, got, c.want)
		}
	}
}
