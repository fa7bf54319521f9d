// Package e2e_test drives the built simctl, and its public Go API, against the real managers.
package e2e_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/capi-sim/simctl/harness"
)

// patience bounds the waits of the tests themselves. It is no speed target.
const patience = 3 * time.Minute

// binary is the simctl under test.
var binary string

func TestE2E(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(patience)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	RunSpecs(t, "simctl")
}

// Ginkgo's summary gives no reasons, and the end of a log may be all that is shown of it.
var _ = ReportAfterSuite("the reasons of the failures", func(report Report) {
	for _, spec := range report.SpecReports {
		if spec.Failed() {
			reason := strings.Join(strings.Fields(spec.FailureMessage()), " ")
			// Gomega names what is missing or extra last.
			if len(reason) > 900 {
				reason = reason[:300] + " ... " + reason[len(reason)-600:]
			}
			GinkgoWriter.Printf("%s: %s\n", spec.FailureLocation(), reason)
		}
	}
})

var _ = SynchronizedBeforeSuite(func(ctx context.Context) []byte {
	binary, _ = filepath.Abs("../bin/simctl")
	tool(ctx, "..", "go", "build", "-ldflags=-s -w", "-o", binary, "./cmd/simctl")
	Expect(harness.Setup(ctx, harness.Selection{}, nil, GinkgoWriter)).To(Succeed())
	return []byte(binary)
}, func(path []byte) {
	binary = string(path)
	// With a cache that lacks "up", no spec can end an environment that the developer, or another of Ginkgo's processes, has up.
	cache := GinkgoT().TempDir()
	linkAllBut(regexp.MustCompile(`^up$`), cacheDir(), cache)
	GinkgoT().Setenv("SIMCTL_CACHE", cache)
})

// linkAllBut fills a folder with links to the entries of another whose names do not match.
func linkAllBut(names *regexp.Regexp, from, to string) {
	GinkgoHelper()
	entries, err := os.ReadDir(from)
	Expect(err).NotTo(HaveOccurred())
	Expect(os.MkdirAll(to, 0o700)).To(Succeed())
	for _, entry := range entries {
		if !names.MatchString(entry.Name()) {
			Expect(os.Symlink(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()))).To(Succeed())
		}
	}
}

// tool runs a program other than simctl, which must succeed.
func tool(ctx context.Context, dir, name string, args ...string) string {
	GinkgoHelper()
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	return string(output)
}

// outcome is how a command ended.
type outcome struct {
	Code   int
	Output string
}

// command is a running simctl.
type command struct {
	*exec.Cmd
	output *gbytes.Buffer
}

// start starts simctl with more environment variables. It is killed if it outlasts the spec.
func start(ctx context.Context, env []string, args ...string) *command {
	GinkgoHelper()
	c := &command{Cmd: exec.CommandContext(ctx, binary, args...), output: gbytes.NewBuffer()}
	c.Env, c.Stdout, c.Stderr = append(append(os.Environ(), "ARTIFACTS="), env...), c.output, c.output
	Expect(c.Start()).To(Succeed())
	return c
}

// Buffer lets gbytes.Say follow the output.
func (c *command) Buffer() *gbytes.Buffer { return c.output }

func (c *command) wait() outcome {
	_ = c.Wait()
	return outcome{Code: c.ProcessState.ExitCode(), Output: string(c.output.Contents())}
}

// simctl runs simctl to its end.
func simctl(ctx context.Context, args ...string) outcome {
	GinkgoHelper()
	return start(ctx, nil, args...).wait()
}

// exits asserts the exit code, and returns the output.
func (o outcome) exits(code int) string {
	GinkgoHelper()
	Expect(o.Code).To(Equal(code), o.Output)
	return o.Output
}

// writeFile writes a file in a folder that goes with the spec, and returns its path.
func writeFile(name, text string) string {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), name)
	Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return path
}

func readFile(path ...string) string {
	GinkgoHelper()
	data, err := os.ReadFile(filepath.Join(path...))
	Expect(err).NotTo(HaveOccurred())
	return string(data)
}

func readReport(artifacts string) harness.Report {
	GinkgoHelper()
	var report harness.Report
	Expect(json.Unmarshal([]byte(readFile(artifacts, "report.json")), &report)).To(Succeed())
	return report
}

func cacheDir() string {
	GinkgoHelper()
	dir, err := harness.CacheDir()
	Expect(err).NotTo(HaveOccurred())
	return dir
}

// needsIBM skips a spec where CAPIBM cannot run.
func needsIBM() {
	if runtime.GOOS == "darwin" {
		Skip("CAPIBM needs Linux")
	}
}

// supervisorScenario is the head of a scenario file, to be followed by steps.
func supervisorScenario(name string) string {
	return "apiVersion: simctl/v1\nkind: Scenario\nname: " + name + "\nprovider: capv-supervisor\nfeatureGates: {NamespaceScopedZones: true}\nsteps:\n"
}

// oneZone is steps that leave the cluster web with the failure domain a.
const oneZone = `  - addZones: {names: [a]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [a], within: 60s}
`
