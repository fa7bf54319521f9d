package e2e_test

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var selfRounds = flag.Int("self-rounds", 1, "how many times to compare each provider's checkout with itself")

// commit makes a checkout a repository of one commit, with no config, until the end of the spec.
func commit(ctx context.Context, checkout string) {
	GinkgoHelper()
	DeferCleanup(os.RemoveAll, filepath.Join(checkout, ".git"))
	DeferCleanup(os.RemoveAll, filepath.Join(checkout, ".simctl.yaml"))
	tool(ctx, checkout, "sh", "-ec", "git init -q; git add -A; git -c user.name=t -c user.email=t@example.invalid -c commit.gpgSign=false -c gc.auto=0 commit -qm base")
}

const clusterReconciler = "controllers/vspherecluster_reconciler.go"

func acceptAChange(ctx context.Context, checkout string) {
	const scenario, sameServer = "capv-deleting-zone-offered", "if zone.Spec.Server != clusterCtx.VSphereCluster.Spec.Server"
	head := fmt.Sprintf("apiVersion: simctl/v1\nkind: Config\nprovider: capv\ncheckout: %q\n", checkout)
	file := filepath.Join(checkout, clusterReconciler)
	unchanged := readFile(file)
	editFile(file, sameServer, sameServer+" || !zone.DeletionTimestamp.IsZero()")
	output := simctl(ctx, "run", scenario, "--config", writeFile("bare.yaml", head)).exits(1)
	Expect(simctl(ctx, "show", printed(output, `FAIL  \S+  (\S+)`)).exits(0)).To(ContainSubstring("name: " + scenario))

	lines := regexp.MustCompile(`(?m)^    `).ReplaceAllString(printed(output, `(?ms)^(    accept:.*?SAY WHY\n)`), "")
	config, artifacts := writeFile("accepting.yaml", head+lines), GinkgoT().TempDir()
	Expect(simctl(ctx, "run", scenario, "--config", config, "--artifacts", artifacts).exits(0)).To(ContainSubstring("1 accepted"))
	Expect(simctl(ctx, "report", "judge", artifacts).exits(0)).To(ContainSubstring("SAY WHY"))

	Expect(os.WriteFile(file, []byte(unchanged), fs.FileMode(0o600))).To(Succeed())
	Expect(simctl(ctx, "run", scenario, "--config", config).exits(2)).To(ContainSubstring("accepting.yaml:6: this item of accept is no longer needed"))
}

func compareAChange(ctx context.Context, checkout string) {
	commit(ctx, checkout)
	editFile(filepath.Join(checkout, clusterReconciler), "infrav1.VSphereClusterVCenterAvailableReason,", `"Reachable",`)
	editFile(filepath.Join(checkout, "pkg/services/vimmachine.go"), "if vm.Labels == nil {\n", "vm.SetAnnotations(map[string]string{\"team\": \"a\"})\nif vm.Labels == nil {\n")
	editFile(filepath.Join(checkout, "pkg/services/govmomi/vcenter/clone.go"), "DeviceChange:      deviceSpecs,", `DeviceChange: deviceSpecs, Annotation: "managed",`)
	editFile(filepath.Join(checkout, "main.go"), "func main() {", "func neverCalled() { println() }\n\nfunc main() {")
	const head = "apiVersion: simctl/v1\nkind: Scenario\nprovider: capv-govmomi\n"
	scenarios := writeFile("two.yaml", head+`name: bare
steps:
  - addZones: {names: [bare]}
  - addCluster: {name: web, selector: {}}
  - expect: {cluster: web, failureDomains: [bare], within: 60s}
---
`+head+`name: with-vm
steps:
  - addZones: {names: [a]}
  - addCluster: {name: web, selector: {}, controlPlane: {replicas: 1}}
  - expect: {cluster: web, machines: {zones: {a: 1}}, within: 5m}
`)
	before, artifacts := fingerprint(checkout), GinkgoT().TempDir()
	for _, cached := range []int{0, 2} {
		output := simctl(ctx, "run", scenarios, "--provider", "capv="+checkout, "--base", "HEAD", "--artifacts", artifacts).exits(0)
		Expect(output).To(SatisfyAll(
			MatchRegexp(`VSphereCluster web +status.conditions.VCenterAvailable.reason +Available +Reachable +bare, with-vm\n`),
			MatchRegexp(`VSphereVM web-\* in a +metadata.annotations.team +- +a +with-vm\n`),
			MatchRegexp(`CloudVM web-\* in a +settings.annotation +\S+ +managed +with-vm\n`),
			MatchRegexp(`no scenario ran\n.*\n +main.go:\d+(-\d+)? +neverCalled\n`),
			MatchRegexp(`vimmachine.go:\d+ +\S+ +with-vm\n`),
		))
		Expect(readReport(artifacts).Base.Cached).To(Equal(cached))
	}
	Expect(fingerprint(checkout)).To(Equal(before))
}

var _ = DescribeTable("a checkout against itself has no change in behaviour", Label("itself", "periodic"), Serial,
	func(ctx context.Context, name, module, version string) {
		if name == "capibm" {
			needsIBM()
		}
		checkout, artifacts := checkOutPin(ctx, name, module, version), GinkgoT().TempDir()
		for round := range *selfRounds {
			// A base that has changed is run again, so each round has two new runs.
			Expect(os.WriteFile(filepath.Join(checkout, "round"), fmt.Append(nil, artifacts, round), 0o600)).To(Succeed())
			output := simctl(ctx, "run", "suite", "pr", "--label-filter", name, "--provider", name+"="+checkout, "--base", checkout, "--artifacts", artifacts).exits(0)
			Expect(readReport(artifacts).Base).To(SatisfyAll(
				HaveField("Behaviour", BeEmpty()), HaveField("NotCompared", BeEmpty()), HaveField("Compared", Not(BeZero())), HaveField("Cached", BeZero()),
			), output)
		}
	},
	Entry(nil, "capv", capvModule, "v1.16.1"),
	Entry(nil, "capibm", "sigs.k8s.io/cluster-api-provider-ibmcloud", "v0.14.0"),
	Entry(nil, "capx", "github.com/nutanix-cloud-native/cluster-api-provider-nutanix", "v1.10.3"),
	Entry(nil, "capo", "sigs.k8s.io/cluster-api-provider-openstack", "v0.14.7"),
)
