package e2e_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("a definition with another manager", Label("managers"), func() {
	It("runs a runtime extension beside the provider, and can stop it", func(ctx context.Context) {
		source, _ := filepath.Abs("testdata/extension")
		definition := strings.Replace(readFile("../fixtures/providers/capx.yaml"), "\nname: capx\n", "\nname: extended\nfamily: capx\n", 1) +
			"managers: [{name: gate, source: {checkout: '" + source + "'}, flags: [--hold=held], extension: true}]\n"
		artifacts := GinkgoT().TempDir()
		simctl(ctx, "run", "--artifacts", artifacts, writeFile("extended.yaml", definition+`---
apiVersion: simctl/v1
kind: Scenario
name: extended
provider: extended
featureGates: {ClusterTopology: true, RuntimeSDK: true}
steps:
  - addZones: {names: [a]}
  - addCluster: {name: held, class: {name: held, generate: true}, controlPlane: {replicas: 1}}
  - expect:
      object: {kind: Cluster, name: held}
      cel: self.status.conditions.exists(c, c.type == 'TopologyReconciled' && c.message.contains('held by the extension'))
      within: 2m
  - stopManager: {name: gate}
  - expect:
      object: {kind: Cluster, name: held}
      cel: self.status.conditions.exists(c, c.type == 'TopologyReconciled' && c.reason == 'ReconcileFailed')
      within: 2m
  - startManager: {name: gate}
  - delete: {object: {kind: Cluster, name: held}}
  - expect: {object: {kind: Cluster, name: held}, absent: true, within: 2m}
`)).exits(0)
		Expect(readReport(artifacts).Components).To(ContainElement(HaveField("Name", "gate")))
		Expect(filepath.Join(artifacts, "extended", "gate.log")).To(BeAnExistingFile())
	})
})

// The example's own test runs the whole suite on CAPG as it is.
var _ = Describe("a simctl with a cloud of its own", Label("gcp", "periodic"), Ordered, ContinueOnFailure, Serial, func() {
	const example = "../examples/gcp"
	var checkout string
	BeforeAll(func(ctx context.Context) {
		DeferCleanup(func(own string) { binary = own }, binary)
		binary = filepath.Join(GinkgoT().TempDir(), "simctl")
		tool(ctx, example, "go", "build", "-ldflags=-s -w", "-o", binary, "./cmd/simctl")

		const module = "sigs.k8s.io/cluster-api-provider-gcp"
		checkout = checkOut(ctx, module, "v1.13.1")
		for _, suffix := range []string{".mod", ".sum"} {
			Expect(os.WriteFile(filepath.Join(checkout, "go"+suffix), []byte(readFile(example, "capg"+suffix)), 0o600)).To(Succeed())
		}
		tool(ctx, checkout, "go", "mod", "edit", "-module="+module, "-droprequire="+module)
	})
	run := func(ctx context.Context, args ...string) outcome {
		return simctl(ctx, append(args, "--provider-file", example+"/capg.yaml")...)
	}

	DescribeTable("fails a CAPG that",
		func(ctx context.Context, file, old, replacement, scenario, says string) {
			editFile(filepath.Join(checkout, file), old, replacement)
			Expect(run(ctx, "run", scenario, "--provider", "capg="+checkout).exits(1)).To(MatchRegexp(says))
		},
		Entry("keeps a removed zone", "controllers/gcpcluster_controller.go", "clusterScope.SetFailureDomains(failureDomains)",
			"for name, old := range clusterScope.GCPCluster.Status.FailureDomains {\nfailureDomains[name] = old\n}\nclusterScope.SetFailureDomains(failureDomains)",
			"conformance-zones", `Drops it once the cluster is updated +FAIL`),
		Entry("puts every VM in one zone", "cloud/scope/machine.go", `if m.Machine.Spec.FailureDomain == "" {`, "if true {",
			"conformance-class", `the VM is not in right`),
		Entry("leaks a VM", "cloud/services/compute/instances/reconcile.go", "return gcperrors.IgnoreNotFound(s.instances.Delete(ctx, instanceKey))", "return nil",
			"conformance-restart", `rule deletions-finish is broken by CloudVM web-`),
		Entry("leaks a firewall", "cloud/services/compute/firewalls/reconcile.go", "s.firewalls.Delete(ctx, firewallKey)", "func(any) error { return nil }(firewallKey)",
			"conformance-deletion", `rule deletions-finish is broken by CloudFirewall`),
	)

	It("explores CAPG with no more than its Eligible function", func(ctx context.Context) {
		// The fourth sequence can meet the defect of CAPG that docs/adding-a-cloud.md describes.
		run(ctx, "explore", "--env", "capg", "--seed", "1", "--runs", "3").exits(0)
	})
})
