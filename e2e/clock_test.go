package e2e_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capi-sim/simctl/harness"
)

const canSkipTime = runtime.GOOS == "linux" && runtime.GOARCH == "amd64"

// slowWork is Go that calls a host with no proxy, computes for two real seconds, and panics if the clock moves further meanwhile.
const slowWork = `package PACKAGE

import (
	"net"
	"syscall"
	"time"
	"unsafe"
)

func slowWork() {
	_, _ = net.Dial("tcp", "direct.invalid:443")
	real := func() time.Duration {
		var now syscall.Timespec
		_, _, _ = syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, 1, uintptr(unsafe.Pointer(&now)), 0)
		return time.Duration(now.Nano())
	}
	from, began := real(), time.Now()
	for real() < from+2*time.Second {
	}
	// A step that was under way may still land.
	if time.Since(began)-(real()-from) > 500*time.Millisecond {
		panic("time was skipped past work")
	}
}
`

var _ = Describe("the clock", Label("clock"), func() {
	BeforeEach(func() {
		if !canSkipTime {
			Skip("this platform has only the real clock")
		}
	})
	hold := func(length string) string {
		return "  - expect: {cluster: web, failureDomains: [a], holds: " + length + "}\n"
	}
	run := func(ctx context.Context, steps string, args ...string) (string, harness.Report) {
		GinkgoHelper()
		artifacts := GinkgoT().TempDir()
		file := writeFile("timed.yaml", supervisorScenario("timed")+steps)
		return simctl(ctx, append([]string{"run", file, "--artifacts", artifacts}, args...)...).exits(0), readReport(artifacts)
	}

	It("skips idle time by default, and reports both times", func(ctx context.Context) {
		output, report := run(ctx, oneZone+hold("2m"))
		Expect(output).To(SatisfyAll(ContainSubstring("clock: simulated"), MatchRegexp(`timed  \(\S+; 2m\S+ simulated\)`)))
		s := report.Scenarios[0]
		Expect(s.SimulatedSeconds).To(SatisfyAll(BeNumerically(">", 120), BeNumerically(">", s.DurationSeconds)))
	})

	It("is real if that is asked for", func(ctx context.Context) {
		output, report := run(ctx, oneZone+hold("1s"), "--clock", "real")
		Expect(output).To(ContainSubstring("clock: real, since it was asked for"))
		Expect(report.Scenarios[0]).To(SatisfyAll(HaveField("SimulatedSeconds", BeZero()), HaveField("Rerun", ContainSubstring("--clock real"))))
	})

	It("turns real when the API server calls somebody's own webhook, and waits for its slow answer", func(ctx context.Context) {
		webhook := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var review struct{ Request struct{ UID string } }
			_ = json.NewDecoder(r.Body).Decode(&review)
			time.Sleep(time.Second)
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprintf(w, `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": {"uid": %q, "allowed": true}}`, review.Request.UID)
		}))
		DeferCleanup(webhook.Close)
		authority := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: webhook.Certificate().Raw}))
		output, report := run(ctx, fmt.Sprintf(`  - apply:
      manifest: |
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingWebhookConfiguration
        metadata: {name: slow}
        webhooks:
          - name: slow.simctl.invalid
            clientConfig: {url: %q, caBundle: %s}
            rules: [{operations: [UPDATE], apiGroups: [vmware.infrastructure.cluster.x-k8s.io], apiVersions: ["*"], resources: [vsphereclusters/status]}]
            admissionReviewVersions: [v1]
            sideEffects: None
`, webhook.URL, authority)+oneZone)
		Expect(output).To(ContainSubstring("clock: real, since the environment calls port"))
		Expect(report.Scenarios[0].Clock).To(BeEquivalentTo("real"))
	})

	It("skips for the Go API, until the caller takes a client of its own", func(ctx context.Context) {
		e, err := harness.Start(ctx, harness.EnvironmentOptions{Provider: "capv-supervisor", FeatureGates: map[string]bool{"NamespaceScopedZones": true}})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(e.Stop)
		Expect(e.Do(ctx, oneZone+hold("1m"))).Error().NotTo(HaveOccurred())
		e.Config()
		report, err := e.Finish(ctx)
		Expect(err).NotTo(HaveOccurred())
		s := report.Scenarios[0]
		Expect(s.SimulatedSeconds).To(BeNumerically(">", s.DurationSeconds))
		Expect(s.ClockReason).To(ContainSubstring("clients of its own"))
	})
})
