package e2e_test

import (
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const capvModule = "sigs.k8s.io/cluster-api-provider-vsphere"

var _ = Describe("another release", Label("releases"), func() {
	It("skips what it lacks, and says why before anything is compiled", func(ctx context.Context) {
		old := []string{"run", "supervisor-auto-placement", "--provider", "capv=" + checkOut(ctx, capvModule, "v1.11.3")}
		Expect(simctl(ctx, old...).exits(2)).To(SatisfyAll(
			ContainSubstring("the checkout of capv has no kind VirtualMachineGroup"), ContainSubstring("can run no scenario of capv-supervisor"), Not(ContainSubstring("building")),
		))
		Expect(simctl(ctx, append(old, "--no-skip")...).exits(2)).To(MatchRegexp(`vm-operator.yaml:\d+.*with --no-skip`))
	})

	It("fails the scenarios of a field that its line has, and it has lost", func(ctx context.Context) {
		checkout := checkOut(ctx, capvModule, "v1.16.1")
		crd := filepath.Join(checkout, "config/default/crd/bases/infrastructure.cluster.x-k8s.io_vsphereclusters.yaml")
		Expect(os.WriteFile(crd, []byte(strings.ReplaceAll(readFile(crd), "failureDomainSelector:", "zoneSelector:")), 0o600)).To(Succeed())
		Expect(simctl(ctx, "run", "suite", "pr", "--label-filter", "selectors", "--provider", "capv="+checkout).exits(1)).To(
			ContainSubstring("has lost the field spec.failureDomainSelector of VSphereCluster"))
	})

	DescribeTable("passes as a checkout, and fails without its Zone watch", Label("periodic"), func(ctx context.Context, version string) {
		checkout := checkOut(ctx, capvModule, version)
		suite := []string{"run", "suite", "pr", "--provider", "capv=" + checkout, "--label-filter"}
		simctl(ctx, append(suite, "capv")...).exits(0)
		const watch = "if feature.Gates.Enabled(feature.NamespaceScopedZones)"
		editFile(filepath.Join(checkout, "controllers/vspherecluster_controller.go"), watch, watch+" && false")
		Expect(simctl(ctx, append(suite, "capv && zones")...).exits(1)).To(ContainSubstring("capv has started no watch on Zone"))
	}, Entry(nil, "v1.11.3"), Entry(nil, "v1.14.0"))

	It("of CAPO fails when it offers a zone that is unavailable, or asks Nova for none", Label("periodic"), func(ctx context.Context) {
		checkout := checkOutPin(ctx, "capo", "sigs.k8s.io/cluster-api-provider-openstack", "v0.14.7")
		editFile(filepath.Join(checkout, "pkg/cloud/services/compute/availabilityzone.go"), "if az.ZoneState.Available {", "if true {")
		editFile(filepath.Join(checkout, "controllers/openstackmachine_controller.go"), "failureDomain = machine.Spec.FailureDomain", `failureDomain = ""`)
		Expect(simctl(ctx, "run", "suite", "pr", "--label-filter", "capo", "--provider", "capo="+checkout).exits(1)).To(SatisfyAll(
			ContainSubstring("FAIL  capo-availability-zones"), ContainSubstring("FAIL  capo-placement"),
		))
	})
})

// checkOut returns a scratch copy of a release.
func checkOut(ctx context.Context, module, version string) string {
	GinkgoHelper()
	var source struct{ Dir string }
	dir := filepath.Join(GinkgoT().TempDir(), "checkout")
	Expect(json.Unmarshal([]byte(tool(ctx, os.TempDir(), "go", "mod", "download", "-json", module+"@"+version)), &source)).To(Succeed())
	Expect(os.CopyFS(dir, os.DirFS(source.Dir))).To(Succeed())
	return dir
}

// checkOutPin gives the copy its pin's dependencies, which are compiled already.
func checkOutPin(ctx context.Context, pin, module, version string) string {
	GinkgoHelper()
	dir := checkOut(ctx, module, version)
	for _, extension := range []string{".mod", ".sum"} {
		Expect(os.WriteFile(filepath.Join(dir, "go"+extension), []byte(readFile("../fixtures/pins", pin+extension)), 0o600)).To(Succeed())
	}
	tool(ctx, dir, "go", "mod", "edit", "-module="+module, "-droprequire="+module)
	return dir
}

// editFile changes a file until the end of the spec.
func editFile(path, old, replacement string) {
	GinkgoHelper()
	text := readFile(path)
	Expect(strings.Count(text, old)).To(Equal(1))
	Expect(os.WriteFile(path, []byte(strings.Replace(text, old, replacement, 1)), 0o600)).To(Succeed())
	DeferCleanup(os.WriteFile, path, []byte(text), fs.FileMode(0o600))
}
