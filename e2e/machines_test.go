package e2e_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("Machines", func() {
	It("fails placement when zones name no resource pool, though every Machine claims the right domain", func(ctx context.Context) {
		artifacts := GinkgoT().TempDir()
		output := simctl(ctx, "run", "--artifacts", artifacts, writeFile("poolless.yaml", `apiVersion: simctl/v1
kind: Scenario
name: poolless
provider: capv-govmomi
steps:
  - addZones:
      names: [a]
      patches: {VSphereDeploymentZone: {spec: {placementConstraint: {resourcePool: null}}}}
  - addCluster: {name: web, selector: {}, controlPlane: {replicas: 1}}
  - expect:
      object: {kind: Machine, labels: {}}
      cel: self.status.phase == "Running" && self.spec.failureDomain == "a"
      within: 5m
  - expect: {cluster: web, machines: {count: 1}, holds: 1s}
`)).exits(1)
		Expect(output).To(ContainSubstring("poolless.yaml:14"))
		Expect(output).To(MatchRegexp(`claims a, VM in no zone .* the VM is not in a`))
		Expect(readReport(artifacts).Scenarios[0].Placement).To(ConsistOf(And(HaveField("FailureDomain", "a"), HaveField("CloudZone", ""))))
	})

	It("has no simulator and no program listen on anything but loopback", func(ctx context.Context) {
		if runtime.GOOS != "linux" {
			Skip("reads /proc")
		}
		var scenarios []string
		for provider, cluster := range map[string]string{
			"capv-supervisor": "{name: web, controlPlane: {replicas: 1}}",
			"capx":            "{name: web}",
			"capibm":          "{name: web}",
		} {
			scenarios = append(scenarios, fmt.Sprintf(`apiVersion: simctl/v1
kind: Scenario
name: %s
provider: %[1]s
waive: {deletions-finish: On the real clock it would take CAPIBM minutes.}
steps:
  - addCluster: %s
  - expect: {object: {kind: Cluster, name: web}, cel: "true", holds: 3s}
`, provider, cluster))
		}
		artifacts := GinkgoT().TempDir()
		run := start(ctx, nil, "run", "--clock=real", "--artifacts", artifacts, writeFile("listeners.yaml", strings.Join(scenarios, "---\n")))
		ended := make(chan outcome, 1)
		go func() { ended <- run.wait() }()
		// Every simulator runs inside simctl's own process, and every program is its child.
		seen := map[string]string{}
		for len(ended) == 0 {
			addListeners(seen, run.Process.Pid)
			children, _ := exec.Command("pgrep", "-P", strconv.Itoa(run.Process.Pid)).Output()
			for child := range strings.FieldsSeq(string(children)) {
				pid, _ := strconv.Atoi(child)
				addListeners(seen, pid)
			}
			time.Sleep(100 * time.Millisecond)
		}
		(<-ended).exits(0)
		Expect(seen).To(HaveEach("0100007F"), "each port should be bound to 127.0.0.1")

		By("having seen the managers' webhooks")
		webhooks := regexp.MustCompile(`--webhook-port=(\d+)`).FindAllStringSubmatch(readFile(artifacts, "report.json"), -1)
		Expect(webhooks).NotTo(BeEmpty())
		for _, port := range webhooks {
			Expect(seen).To(HaveKey(port[1]))
		}

		By("having seen the ports that the clusters were given")
		for _, provider := range []string{"capv-supervisor", "capx"} {
			ports := regexp.MustCompile(`\bport: (\d+)`).FindAllStringSubmatch(readFile(artifacts, provider, "objects.yaml"), -1)
			Expect(ports).NotTo(BeEmpty())
			for _, port := range ports {
				Expect(seen).To(HaveKey(port[1]))
			}
		}
	})
})

// addListeners notes the address, as /proc shows it, of each TCP port on which a process listens.
// A process that has just ended has none.
func addListeners(seen map[string]string, pid int) {
	proc, sockets := filepath.Join("/proc", strconv.Itoa(pid)), map[string]bool{}
	files, _ := filepath.Glob(filepath.Join(proc, "fd", "*"))
	for _, file := range files {
		target, _ := os.Readlink(file)
		sockets[target] = true
	}
	for _, table := range []string{"tcp", "tcp6"} {
		data, _ := os.ReadFile(filepath.Join(proc, "net", table))
		for line := range strings.Lines(string(data)) {
			const local, state, inode, listening = 1, 3, 9, "0A"
			if f := strings.Fields(line); len(f) > inode && f[state] == listening && sockets["socket:["+f[inode]+"]"] {
				address, hex, _ := strings.Cut(f[local], ":")
				port, _ := strconv.ParseUint(hex, 16, 16)
				seen[strconv.FormatUint(port, 10)] = address
			}
		}
	}
}
