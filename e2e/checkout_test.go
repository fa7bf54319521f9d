package e2e_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// These break a scratch copy of CAPV in ways that a fake client cannot see. They take turns at it for long, so they start first.
var _ = Describe("a checkout", Label("checkout"), Ordered, ContinueOnFailure, SpecPriority(1), func() {
	var checkout string
	BeforeAll(func(ctx context.Context) {
		checkout = checkOutPin(ctx, "capv", capvModule, "v1.16.1")
	})

	edit := func(name, old, replacement string) {
		GinkgoHelper()
		editFile(filepath.Join(checkout, name), old, replacement)
	}
	run := func(ctx context.Context, args ...string) outcome {
		return simctl(ctx, append([]string{"run", "--provider", "capv=" + checkout}, args...)...)
	}
	const controller = "controllers/vspherecluster_controller.go"
	zoneSuite := []string{"suite", "pr", "--label-filter", "zones"}

	It("passes as it is, and is not written to", func(ctx context.Context) {
		before := fingerprint(checkout)
		run(ctx, "zone-lifecycle").exits(0)
		Expect(fingerprint(checkout)).To(Equal(before))
	})

	It("gives a profile that go tool cover reads there", func(ctx context.Context) {
		dir := GinkgoT().TempDir()
		run(ctx, "zone-lifecycle", "--coverage", dir).exits(0)
		Expect(tool(ctx, checkout, "go", "tool", "cover", "-func", filepath.Join(dir, "capv.out"))).To(SatisfyAll(
			MatchRegexp(`\sZoneToVSphereClusters\s+[1-9]`), MatchRegexp(`\sreconcileDeploymentZones\s+0\.0%`),
		))
	})

	It("fails the suite without RBAC for Zones", Label("periodic"), func(ctx context.Context) {
		edit("config/rbac/role.yaml", "  - zones\n", "")
		Expect(run(ctx, zoneSuite...).exits(1)).To(MatchRegexp(`RBAC forbids its ServiceAccount \S+ to (list|watch) zones.topology.tanzu.vmware.com`))
	})

	It("fails the suite with its Zone watch disabled", func(ctx context.Context) {
		edit(controller, "if feature.Gates.Enabled(feature.NamespaceScopedZones) {", "if false && feature.Gates.Enabled(feature.NamespaceScopedZones) {")
		Expect(run(ctx, zoneSuite...).exits(1)).To(SatisfyAll(
			ContainSubstring("FAIL  zone-lifecycle"),
			ContainSubstring("nothing wrote to VSphereCluster web after the change"),
			ContainSubstring("capv has started no watch on Zone"),
		))
	})

	// Its edit is the one above, so Go has compiled it already.
	It("goes as the tutorial says", Label("tutorial"), func(ctx context.Context) {
		before := readFile(checkout, controller)
		DeferCleanup(os.WriteFile, filepath.Join(checkout, controller), []byte(before), fs.FileMode(0o600))
		followTutorial(ctx, checkout)
		Expect(readFile(checkout, controller)).To(Equal(before))
	})

	It("passes a change that it accepts, and only while it has that", Label("gate"), func(ctx context.Context) {
		acceptAChange(ctx, checkout)
	})

	It("is told what a change does though no expectation looks at it, and which lines never ran", Label("gate", "periodic"), func(ctx context.Context) {
		compareAChange(ctx, checkout)
	})

	const zoneHandler = "handler.EnqueueRequestsFromMapFunc(reconciler.deploymentZoneToCluster)"
	DescribeTable("fails when its watch of deployment zones",
		func(ctx context.Context, handler, scenario string) {
			edit(controller, zoneHandler, handler)
			Expect(run(ctx, scenario).exits(1)).To(ContainSubstring("nothing wrote to VSphereCluster web after the change"))
		},
		Entry("does nothing", "handler.Funcs{}", "selector-relabel"),
		Entry("ignores deletions", "handler.Funcs{CreateFunc: "+zoneHandler+".Create, UpdateFunc: "+zoneHandler+".Update}", "selector-last-removed"),
	)

	It("has no time skipped while a reconcile or a webhook computes, and cannot get past the proxy", Label("clock"), func(ctx context.Context) {
		if !canSkipTime {
			Skip("this platform has only the real clock")
		}
		for _, place := range []struct{ file, function string }{
			{"controllers/vspheredeploymentzone_controller.go", "reconcileNormal"}, {"internal/webhooks/vspheredeploymentzone.go", "Default"},
		} {
			dir := filepath.Dir(place.file)
			added := filepath.Join(checkout, dir, "slow.go")
			Expect(os.WriteFile(added, []byte(strings.Replace(slowWork, "PACKAGE", filepath.Base(dir), 1)), 0o600)).To(Succeed())
			DeferCleanup(os.Remove, added)
			signature := regexp.MustCompile(`(?m)^func .*\) ` + place.function + `\(.*\{$`).FindString(readFile(checkout, place.file))
			edit(place.file, signature, signature+"\n\tslowWork()")
		}
		Expect(run(ctx, writeFile("slow.yaml", `apiVersion: simctl/v1
kind: Scenario
name: slow
provider: capv-govmomi
steps:
  - addZones: {names: [a]}
  - addCluster: {name: web, selector: {}}
  - expect: {cluster: web, failureDomains: [a], within: 2m, holds: 1m}
`)).exits(0)).To(SatisfyAll(ContainSubstring("clock: simulated"), ContainSubstring("refused a call to direct.invalid")))
	})

	It("breaks each standing rule with a fault that no expectation sees", Label("rules"), func(ctx context.Context) {
		for _, fault := range subtleFaults {
			edit(fault.file, fault.old, fault.replacement)
		}
		breakEveryRule(ctx, checkout)
	})

	It("fails a spec of Cluster API's with faults that the spec's own checks pass", Label("specs", "periodic"), func(ctx context.Context) {
		edit("pkg/services/vimmachine.go", "vm.Spec.Datastore = vsphereFailureDomain.Spec.Topology.Datastore", "")
		edit(supervisorReconciler, "Status.FailureDomains = failureDomains", "Status.FailureDomains = failureDomains[:0]")
		ran, report := quickStart(ctx, "../examples/specs/capv", "CAPV="+checkout)
		Expect(strings.Count(ran.exits(1), "STEP: PASSED!")).To(BeNumerically(">=", 2), ran.Output)
		Expect(report.Scenarios).To(ConsistOf(
			HaveField("Failure.Message", ContainSubstring("rule vms-placed is broken")),
			HaveField("Failure.Message", ContainSubstring("has no spec.failureDomain, though its cluster has zones")),
		), ran.Output)
	})

	It("is the provider's fault when it does not compile", func(ctx context.Context) {
		edit(controller, "package controllers", "package controllers\n\nimport \"no such\"")
		Expect(run(ctx, "zone-lifecycle").exits(1)).To(ContainSubstring("vspherecluster_controller.go"))
	})

	It("fails at once when a reconciler panics, though the manager recovers", func(ctx context.Context) {
		edit("controllers/vmware/vspherecluster_reconciler.go", "vsphereCluster := &vmwarev1.VSphereCluster{}\n\tif err", "if req.Name != \"\" {\n\t\tpanic(\"on purpose\")\n\t}\n\tvsphereCluster := &vmwarev1.VSphereCluster{}\n\tif err")
		Expect(run(ctx, "zone-lifecycle").exits(1)).To(SatisfyAll(ContainSubstring("the capv manager panicked"), ContainSubstring("on purpose")))
	})

	It("gives fixed for a known bug that it does not have, and restarts only the changed manager under --reuse", func(ctx context.Context) {
		DeferCleanup(func(ctx context.Context) { simctl(ctx, "down").exits(0) })
		simctl(ctx, "up", "--env", "capv-supervisor", "--feature-gates", "NamespaceScopedZones=true", "--provider", "capv="+checkout).exits(0)
		marked := writeFile("marked.yaml", supervisorScenario("marked")+oneZone+"  - expect: {cluster: web, failureDomains: [a], knownBug: long gone}\n")
		artifacts := GinkgoT().TempDir()
		Expect(simctl(ctx, "run", "--reuse", marked, "--artifacts", artifacts).exits(0)).NotTo(ContainSubstring("starting"))
		Expect(readReport(artifacts).Scenarios[0].Status).To(BeEquivalentTo("fixed"))

		edit("main.go", "func main() {", "func main() {\n\tprintln(\"edited\")")
		Expect(simctl(ctx, "run", "--reuse", marked).exits(0)).To(SatisfyAll(
			ContainSubstring("starting capv anew"), Not(ContainSubstring("starting capi")), Not(ContainSubstring("is ready")),
		))
	})
})

// fingerprint changes if any file of a folder is added, removed or written.
func fingerprint(dir string) string {
	GinkgoHelper()
	hash := sha256.New()
	Expect(filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			_, err = fmt.Fprintln(hash, path, info.Size(), info.ModTime())
		}
		return err
	})).To(Succeed())
	return fmt.Sprintf("%x", hash.Sum(nil))
}
