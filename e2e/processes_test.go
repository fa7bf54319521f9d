package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
)

// sandbox is a TMPDIR of one spec's own. Every child of a simctl that uses it has it in its command line.
type sandbox string

func newSandbox() sandbox {
	GinkgoHelper()
	// Ginkgo's own folders are too long for a socket's path on macOS.
	dir, err := os.MkdirTemp("/tmp", "e2e-")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(os.RemoveAll, dir)
	return sandbox(dir)
}

func (s sandbox) env() []string { return []string{"TMPDIR=" + string(s)} }

// processes returns the command line of each process that uses the sandbox, by process id.
func (s sandbox) processes(ctx context.Context) map[int]string {
	GinkgoHelper()
	found := map[int]string{}
	for line := range strings.Lines(tool(ctx, "", "ps", "-A", "-ww", "-o", "pid=", "-o", "command=")) {
		pid, commandLine, _ := strings.Cut(strings.TrimSpace(line), " ")
		if number, err := strconv.Atoi(pid); err == nil && strings.Contains(commandLine, string(s)+"/") {
			found[number] = commandLine
		}
	}
	return found
}

// kill kills the process of the sandbox that runs a program.
func (s sandbox) kill(ctx context.Context, program string) {
	GinkgoHelper()
	s.signal(ctx, program, syscall.SIGKILL)
}

func (s sandbox) signal(ctx context.Context, program string, signal syscall.Signal) {
	GinkgoHelper()
	Expect(syscall.Kill(s.pid(ctx, program), signal)).To(Succeed())
}

func (s sandbox) pid(ctx context.Context, program string) int {
	GinkgoHelper()
	for pid, commandLine := range s.processes(ctx) {
		if strings.Contains(commandLine, "/"+program+" --") {
			return pid
		}
	}
	Fail("no process runs " + program)
	return 0
}

func (s sandbox) expectEmpty(ctx context.Context) {
	GinkgoHelper()
	Expect(s.processes(ctx)).To(BeEmpty())
	Expect(os.ReadDir(string(s))).To(BeEmpty())
}

// startHolding starts a scenario that would hold for an hour, and returns once all its processes run.
func (s sandbox) startHolding(ctx context.Context, args ...string) *command {
	GinkgoHelper()
	file := writeFile("hold.yaml", supervisorScenario("hold")+oneZone+"  - expect: {cluster: web, failureDomains: [a], holds: 1h}\n")
	c := start(ctx, s.env(), append([]string{"run", file}, args...)...)
	Eventually(c).Should(gbytes.Say("is ready"))
	for _, program := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "capi", "capv"} {
		Eventually(s.processes).WithContext(ctx).Should(ContainElement(ContainSubstring("/" + program + " --")))
	}
	// Other users have no way to etcd: it listens only on sockets in a private folder.
	Expect(s.processes(ctx)[s.pid(ctx, "etcd")]).NotTo(ContainSubstring("http"))
	sockets, _ := filepath.Glob(string(s) + "/*/*/etcd-*:0")
	Expect(sockets).To(HaveLen(2))
	folder, err := os.Stat(filepath.Dir(sockets[0]))
	Expect(err).NotTo(HaveOccurred())
	Expect(folder.Mode().Perm()).To(BeEquivalentTo(0o700))
	return c
}

var _ = Describe("a run's processes", Label("processes"), func() {
	var box sandbox
	BeforeEach(func() { box = newSandbox() })

	DescribeTable("end with it, and its reports are written",
		func(ctx context.Context, signal syscall.Signal) {
			artifacts := GinkgoT().TempDir()
			c := box.startHolding(ctx, "--artifacts", artifacts, "--repeat", "100000000", "--parallel", "1")
			Expect(c.Process.Signal(signal)).To(Succeed())
			c.wait().exits(3)
			box.expectEmpty(ctx)
			Expect(readReport(artifacts)).To(SatisfyAll(HaveField("Interrupted", true), HaveField("Scenarios", HaveLen(1))))
		},
		Entry("after Ctrl-C", syscall.SIGINT),
		Entry("after SIGTERM", syscall.SIGTERM),
	)

	It("end with its reports when Ctrl-C has ended the reader of its output too", func(ctx context.Context) {
		artifacts := GinkgoT().TempDir()
		cmd := exec.CommandContext(ctx, binary, "run", "zone-lifecycle", "--verbose", "--artifacts", artifacts)
		pipe, err := cmd.StdoutPipe()
		Expect(errors.Join(err, cmd.Start())).To(Succeed())
		// The next write is seconds after the first expectation begins.
		Eventually(gbytes.BufferReader(pipe)).Should(gbytes.Say("should have failure domains"))
		Expect(errors.Join(pipe.Close(), cmd.Process.Signal(syscall.SIGINT))).To(Succeed())
		Expect(cmd.Wait()).To(MatchError("exit status 3"))
		Expect(readReport(artifacts).Interrupted).To(BeTrue())
	})

	It("do not survive SIGKILL, and nor does an earlier run's report", func(ctx context.Context) {
		artifacts := GinkgoT().TempDir()
		simctl(ctx, "report", "merge", "../compat/testdata/report.json", "--artifacts", artifacts).exits(1)
		c := box.startHolding(ctx, "--artifacts", artifacts)
		Expect(c.Process.Kill()).To(Succeed())
		c.wait()
		Expect(os.ReadDir(artifacts)).To(BeEmpty())
		Eventually(box.processes).WithContext(ctx).Should(BeEmpty())
		box.expectEmpty(ctx)
	})

	DescribeTable("do not survive a signal during start-up",
		func(ctx context.Context, signal syscall.Signal) {
			c := start(ctx, box.env(), "run", "zone-lifecycle")
			Eventually(box.processes).WithContext(ctx).Should(ContainElement(ContainSubstring("/kube-apiserver --")))
			Expect(c.Process.Signal(signal)).To(Succeed())
			Expect(c.wait().Code).NotTo(BeZero())
			Eventually(box.processes).WithContext(ctx).Should(BeEmpty())
			box.expectEmpty(ctx)
		},
		Entry("Ctrl-C", syscall.SIGINT),
		Entry("SIGKILL", syscall.SIGKILL),
	)

	DescribeTable("are blamed when one is killed, with whole reports",
		func(ctx context.Context, program string, code int, status, message string) {
			artifacts := GinkgoT().TempDir()
			c := box.startHolding(ctx, "--artifacts", artifacts)
			box.kill(ctx, program)
			Expect(c.wait().exits(code)).To(ContainSubstring(message))
			box.expectEmpty(ctx)
			Expect(readReport(artifacts).Scenarios[0].Status).To(BeEquivalentTo(status))
			Expect(readFile(artifacts, "junit.xml")).To(ContainSubstring("</testsuites>"))
			Expect(readFile(artifacts, "report.html")).To(ContainSubstring(message))
		},
		Entry("etcd", "etcd", 3, "error", "etcd ended unexpectedly"),
		Entry("the API server", "kube-apiserver", 3, "error", "kube-apiserver ended unexpectedly"),
		Entry("the provider", "capv", 3, "error", "the capv manager exited"),
	)

	It("are blamed even if the news of the end trails the errors that it causes", func(ctx context.Context) {
		if runtime.GOOS != "linux" {
			Skip("it needs /proc")
		}
		c := box.startHolding(ctx)
		// simctl learns of the end when the API server's output is closed, so a second writer delays that.
		output, err := os.OpenFile(fmt.Sprintf("/proc/%d/fd/1", box.pid(ctx, "kube-apiserver")), os.O_WRONLY, 0)
		Expect(err).NotTo(HaveOccurred())
		box.kill(ctx, "kube-apiserver")
		time.AfterFunc(2*time.Second, func() { _ = output.Close() })
		Expect(c.wait().exits(3)).To(ContainSubstring("kube-apiserver ended unexpectedly"))
	})

	It("do not collide with another run's, even while both fill the cache", func(ctx context.Context) {
		// The binaries are shared with the suite's cache; the saved state is made afresh.
		cache := GinkgoT().TempDir()
		for _, part := range []string{"components", "modules"} {
			Expect(os.Symlink(filepath.Join(cacheDir(), part), filepath.Join(cache, part))).To(Succeed())
		}
		// With no proxy to fetch from, this also shows that later runs need no network.
		env := append(box.env(), "SIMCTL_CACHE="+cache, "GOPROXY=off")
		first, second := start(ctx, env, "run", "zone-lifecycle"), start(ctx, env, "run", "zone-lifecycle")
		output := first.wait().exits(0) + second.wait().exits(0)
		Expect(strings.Count(output, "installing CRDs")).To(Equal(1), output)
		box.expectEmpty(ctx)
	})

	It("never use the caller's kubeconfig or proxy", func(ctx context.Context) {
		var requests atomic.Int64
		trap := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
		defer trap.Close()
		text := "{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: '" + trap.URL + "'}}]}"
		kubeconfig := writeFile("kubeconfig", text)
		env := []string{"KUBECONFIG=" + kubeconfig, "USE_EXISTING_CLUSTER=true", "HTTPS_PROXY=" + trap.URL, "HTTP_PROXY=" + trap.URL}
		start(ctx, env, "run", writeFile("one.yaml", supervisorScenario("one")+oneZone)).wait().exits(0)
		Expect(requests.Load()).To(BeZero())
		Expect(readFile(kubeconfig)).To(Equal(text))
	})
})
