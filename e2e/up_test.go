package e2e_test

import (
	"context"
	"encoding/json"
	"os/exec"
	"regexp"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"
)

// printed returns what a pattern's group matches in some output.
func printed(output, pattern string) string {
	GinkgoHelper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(output)
	Expect(match).NotTo(BeNil(), output)
	return match[1]
}

func clientOf(kubeconfig string) dynamic.Interface {
	GinkgoHelper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	Expect(err).NotTo(HaveOccurred())
	return dynamic.NewForConfigOrDie(config)
}

var _ = Describe("an environment that stays up", Label("up"), func() {
	var box sandbox
	var passing string
	in := func(ctx context.Context, args ...string) outcome { return start(ctx, box.env(), args...).wait() }
	up := []string{"up", "--env", "capv-supervisor", "--feature-gates", "NamespaceScopedZones=true"}
	BeforeEach(func() {
		box, passing = newSandbox(), writeFile("one.yaml", supervisorScenario("one")+oneZone)
		DeferCleanup(func(ctx context.Context) {
			in(ctx, "down").exits(0)
			box.expectEmpty(ctx)
		})
	})

	It("is reused with no start-up", func(ctx context.Context) {
		Expect(in(ctx, "run", "--reuse", passing).exits(3)).To(ContainSubstring("no environment is up"))
		Expect(in(ctx, up...).exits(0)).To(SatisfyAll(ContainSubstring("export KUBECONFIG="), ContainSubstring("export GOVC_URL=")))
		before := box.processes(ctx)
		in(ctx, "run", "--reuse", passing).exits(0)
		in(ctx, "run", "--reuse", "no-such-scenario").exits(2)
		Expect(box.processes(ctx)).To(Equal(before))
	})

	It("is cleared up after it and its watchdog were killed", func(ctx context.Context) {
		in(ctx, up...).exits(0)
		for pid, commandLine := range box.processes(ctx) {
			if regexp.MustCompile("^/bin/sh").MatchString(commandLine) {
				Expect(syscall.Kill(pid, syscall.SIGKILL)).To(Succeed())
			}
		}
		var state struct{ PID int }
		Expect(json.Unmarshal([]byte(readFile(cacheDir(), "up", "state.json")), &state)).To(Succeed())
		Expect(syscall.Kill(state.PID, syscall.SIGKILL)).To(Succeed())
		Expect(box.processes(ctx)).NotTo(BeEmpty())
	})

	It("is left by --keep only after a failure", func(ctx context.Context) {
		in(ctx, "run", "--keep", passing).exits(0)
		box.expectEmpty(ctx)

		failing := writeFile("wrong.yaml", supervisorScenario("wrong")+oneZone+"  - expect: {cluster: web, failureDomains: [b], within: 1s}\n")
		output := in(ctx, "run", "--keep", failing).exits(1)
		clusters := clientOf(printed(output, `KUBECONFIG='(.*)'`)).Resource(schema.GroupVersionResource{Group: "cluster.x-k8s.io", Version: "v1beta2", Resource: "clusters"})
		_, err := clusters.Namespace(printed(output, `# namespace: (.*)`)).Get(ctx, "web", metav1.GetOptions{})
		Expect(err).NotTo(HaveOccurred())
	})

	It("can leave a manager for the user to start", func(ctx context.Context) {
		output := in(ctx, append(up, "--external", "capv")...).exits(0)
		Expect(in(ctx, "run", "--reuse", passing).exits(3)).To(ContainSubstring("left for you to start"))

		manager := exec.CommandContext(ctx, "/bin/sh", "-c", "exec "+printed(output, `#   (env -i .*)`))
		Expect(manager.Start()).To(Succeed())
		defer func() {
			_ = manager.Process.Kill()
			_ = manager.Wait()
		}()
		Eventually(func() string { return in(ctx, "run", "--reuse", passing).Output }).Should(ContainSubstring("1 passed"))

		By("stopping it, as a debugger does, for longer than a bound")
		// The hold gives the spec time to stop it.
		held := start(ctx, box.env(), "run", "--reuse", "--verbose", writeFile("held.yaml", supervisorScenario("held")+oneZone+`  - expect: {cluster: web, failureDomains: [a], holds: 3s}
  - addZones: {names: [b]}
  - expect: {cluster: web, failureDomains: [a, b], within: 3s}
`))
		Eventually(held).Should(gbytes.Say("4/6"))
		Expect(manager.Process.Signal(syscall.SIGSTOP)).To(Succeed())
		Consistently(held, "12s").ShouldNot(gbytes.Say("FAIL|ERROR|PASS"))
		Expect(manager.Process.Signal(syscall.SIGCONT)).To(Succeed())
		held.wait().exits(0)
	})
})
