package e2e_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("a provider's own repository", Label("adoption"), func() {
	It("runs a provider from its definition alone", func(ctx context.Context) {
		Expect(simctl(ctx, "run", "../examples/provider").exits(0)).To(SatisfyAll(ContainSubstring("PASS  example-zones"), ContainSubstring("not judged: ")))
	})

	It("takes JSON logs, leaks no password and keeps the files that its artifacts land beside", func(ctx context.Context) {
		dir := GinkgoT().TempDir()
		mine := map[string]string{"junit.xml": "mine", "example-zones/objects.yaml": "mine", "zones.yaml": readFile("../examples/provider/zones.yaml"),
			"provider.yaml": strings.Replace(readFile("../examples/provider/provider.yaml"), "flags: [",
				`flags: ["--logging-format=json", "--leader-election-id=https://admin:CANARY@vc.invalid", `, 1)}
		Expect(os.Mkdir(filepath.Join(dir, "example-zones"), 0o700)).To(Succeed())
		for name, text := range mine {
			Expect(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)).To(Succeed())
		}
		output := simctl(ctx, "run", filepath.Join(dir, "zones.yaml"), "--provider-file", filepath.Join(dir, "provider.yaml"), "--artifacts", dir).exits(0)
		log := readFile(dir, "example-zones", "example.log")
		Expect(log).To(ContainSubstring(`"msg":"Reconciling"`))
		Expect(output + log + readFile(dir, "report.json") + readFile(dir, "report.html") + readFile(dir, "junit.simctl.xml")).NotTo(ContainSubstring("CANARY"))
		for name, text := range mine {
			Expect(readFile(dir, name)).To(Equal(text))
		}
	})

	It("uses the Go API from a module of its own", func(ctx context.Context) {
		root, err := filepath.Abs("..")
		Expect(err).NotTo(HaveOccurred())
		dir := GinkgoT().TempDir()
		Expect(os.CopyFS(dir, os.DirFS("testdata/consumer"))).To(Succeed())
		const module = "github.com/capi-sim/simctl"
		mod := strings.Replace(readFile(root, "go.mod"), "module "+module, "module example.test/consumer", 1)
		Expect(os.WriteFile(filepath.Join(dir, "go.mod"), []byte(mod), 0o600)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(dir, "go.sum"), []byte(readFile(root, "go.sum")), 0o600)).To(Succeed())
		tool(ctx, dir, "go", "mod", "edit", "-require="+module+"@v0.0.0", "-replace="+module+"="+root)
		Expect(tool(ctx, dir, "go", "test", "-v", "-count=1", "-ldflags=-s -w", ".")).To(SatisfyAll(
			ContainSubstring("--- PASS: TestSpecs"), ContainSubstring("1 Passed"), ContainSubstring("--- PASS: TestEnvironment"),
		))
	})
})
