package e2e_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("recipes", Label("recipes"), func() {
	DescribeTable("the action runs any command, and saves the cache only after one that filled it", func(ctx context.Context, command, outputs, summary string) {
		dir := GinkgoT().TempDir()
		script := exec.CommandContext(ctx, "../.github/actions/simctl/run.sh")
		script.Env = append(os.Environ(), "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"), "RUNNER_TEMP="+dir, "ARTIFACTS="+dir+"/artifacts",
			"GITHUB_OUTPUT="+dir+"/outputs", "GITHUB_STEP_SUMMARY="+dir+"/summary",
			"INPUT_COMMAND="+command, "INPUT_BASE=", "INPUT_PROVIDER=", "INPUT_LABEL_FILTER=", "INPUT_DOWNLOAD=false")
		output, _ := script.CombinedOutput()
		Expect(readFile(dir, "outputs")).To(Equal(outputs), "%s", output)
		Expect(readFile(dir, "summary")).To(ContainSubstring(summary))
	},
		Entry("run", "run zone-lifecycle", "exit-code=0\nbuilt=true\n", "## simctl PASS"),
		Entry("setup", "setup etcd", "exit-code=0\nbuilt=true\n", "etcd"),
		Entry("list", "list", "exit-code=0\n", "## simctl exited with 0"),
		Entry("bad input", "run no-such-scenario", "exit-code=2\n", "no-such-scenario"),
	)

	It("the action runs a repository's own gate against its base", func(ctx context.Context) {
		dir := filepath.Dir(writeFile(".simctl.yaml", "{apiVersion: simctl/v1, kind: Config, provider: capv}"))
		Expect(os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module "+capvModule), 0o600)).To(Succeed())
		path, _ := filepath.Abs("../.github/actions/simctl/run.sh")
		script := exec.CommandContext(ctx, path)
		script.Dir, script.Env = dir, append(os.Environ(), "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"), "RUNNER_TEMP="+dir, "ARTIFACTS="+dir+"/artifacts",
			"GITHUB_OUTPUT="+dir+"/outputs", "GITHUB_STEP_SUMMARY="+dir+"/summary",
			"INPUT_COMMAND=", "INPUT_BASE=no such $(ref)", "INPUT_PROVIDER=", "INPUT_LABEL_FILTER=", "INPUT_DOWNLOAD=false")
		Expect(script.Run()).NotTo(Succeed())
		Expect(readFile(dir, "summary")).To(SatisfyAll(ContainSubstring("using .simctl.yaml"), ContainSubstring("--base no such $(ref): it is no folder")))
	})

	It("runs exported components with no Go and an empty cache", func(ctx context.Context) {
		dir := GinkgoT().TempDir()
		bundle, cache := filepath.Join(dir, "simctl-components"), filepath.Join(dir, "cache")
		if strings.Contains(simctl(ctx, "setup", "etcd").exits(0), "(assets)") {
			Skip("supplied programs are not exported")
		}
		simctl(ctx, "setup", "--export", bundle, "etcd", "kube-apiserver", "kube-controller-manager", "capi", "capv").exits(0)
		Expect(simctl(ctx, "setup", "--export", bundle).exits(2)).To(ContainSubstring("exists"))
		Expect(filepath.Glob(filepath.Join(bundle, "licenses", "k8s.io", "kubernetes@*", "LICENSE"))).To(HaveLen(1))
		tool(ctx, dir, "cp", binary, "simctl")

		run := exec.CommandContext(ctx, filepath.Join(dir, "simctl"), "run", "zone-lifecycle")
		run.Env = []string{"SIMCTL_CACHE=" + cache}
		output, err := run.CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", output)
		Expect(filepath.Join(cache, "components")).NotTo(BeADirectory())
	})
})
