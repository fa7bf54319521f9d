package e2e_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capi-sim/simctl/harness"
)

var _ = Describe("Cluster API's own specs", Label("specs"), func() {
	It("run from a module that requires only simctl", func(ctx context.Context) {
		root, err := filepath.Abs("..")
		Expect(err).NotTo(HaveOccurred())
		dir := GinkgoT().TempDir()
		Expect(os.CopyFS(dir, os.DirFS("../examples/specs/capx"))).To(Succeed())
		Expect(os.WriteFile(filepath.Join(dir, "go.sum"), []byte(readFile(root, "go.sum")), 0o600)).To(Succeed())
		const module = "github.com/capi-sim/simctl"
		tool(ctx, dir, "go", "mod", "init", "example.test/specs")
		tool(ctx, dir, "go", "mod", "edit", "-require="+module+"@v0.0.0", "-replace="+module+"="+root)

		// clusterctl would prefer this to the simulator's address.
		ran, report := quickStart(ctx, dir, "NUTANIX_ENDPOINT=prism.invalid", "GOFLAGS=-mod=mod "+os.Getenv("GOFLAGS"))
		Expect(ran.exits(0)).To(ContainSubstring("1 Passed"))
		Expect(report.Scenarios).To(ConsistOf(SatisfyAll(HaveField("Name", "capx QuickStart"), HaveField("Rules", ContainElements(
			passedRule("vms-placed"), passedRule("domains-stay"), passedRule("deletions-finish"),
		)))))
	})

	It("are no part of the program", func(ctx context.Context) {
		Expect(tool(ctx, "..", "go", "list", "-deps", "./cmd/simctl")).NotTo(ContainSubstring("sigs.k8s.io/cluster-api/test/framework"))
	})
})

func passedRule(name string) OmegaMatcher {
	return SatisfyAll(HaveField("Name", name), HaveField("Status", BeEquivalentTo("passed")))
}

// quickStart runs that spec of the suite in a folder, with more environment variables.
func quickStart(ctx context.Context, dir string, env ...string) (outcome, harness.Report) {
	GinkgoHelper()
	artifacts := GinkgoT().TempDir()
	cmd := exec.CommandContext(ctx, "go", "test", "-v", "-count=1", "-vet=off", "-timeout=0", "-ldflags=-s -w", ".", "-ginkgo.focus=QuickStart", "-ginkgo.no-color")
	cmd.Dir, cmd.Env = dir, append(append(os.Environ(), "CAPV=", "CAPX=", "ARTIFACTS="+artifacts), env...)
	output, _ := cmd.CombinedOutput()
	Expect(filepath.Join(artifacts, "report.json")).To(BeAnExistingFile(), "%s", output)
	return outcome{Code: cmd.ProcessState.ExitCode(), Output: string(output)}, readReport(artifacts)
}
