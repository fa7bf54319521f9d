// Package consumer_test uses the Go API as a provider's own repository would. The
// e2e suite copies it into a module of its own.
package consumer_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/vim25/soap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/capi-sim/simctl/harness"
)

func TestSpecs(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "consumer")
}

var _ = Describe("scenarios", Ordered, func() {
	scenarios, err := harness.Load(harness.Selection{Scenarios: []string{"zone-lifecycle"}})
	if err != nil {
		panic(err)
	}
	var runner *harness.Runner
	BeforeAll(func() {
		runner, err = harness.NewRunner(harness.Options{Output: GinkgoWriter})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(runner.Close)
	})
	for _, s := range scenarios {
		It(s.Name, Label(s.Labels...), func(ctx context.Context) { Expect(runner.Run(ctx, s)).To(Succeed()) })
	}
})

func TestEnvironment(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	artifacts := t.TempDir()
	env, err := harness.Start(ctx, harness.EnvironmentOptions{Provider: "capv-govmomi", Artifacts: artifacts})
	g.Expect(err).NotTo(HaveOccurred())
	defer env.Stop()

	_, err = env.Do(ctx, `[addZones: {names: [a, b]}, addCluster: {name: web, selector: {}}]`)
	g.Expect(err).NotTo(HaveOccurred())
	_, err = env.ExpectFailureDomains(ctx, "web", time.Minute, "a", "b")
	g.Expect(err).NotTo(HaveOccurred())

	// The contract is about the zones and clusters of every call so far.
	_, err = env.Do(ctx, `[addZones: {names: [d]}, expect: {contract: {}, within: 1m}, deleteZones: {names: [d]}]`)
	g.Expect(err).NotTo(HaveOccurred())
	_, err = env.Do(ctx, `[expect: {contract: {}, within: 1m}]`)
	g.Expect(err).NotTo(HaveOccurred())

	settings := env.Settings()
	address, err := soap.ParseURL(strings.Replace(settings["GOVC_USERNAME"], "@", "%40", 1) + ":" + settings["GOVC_PASSWORD"] + "@" + settings["GOVC_URL"])
	g.Expect(err).NotTo(HaveOccurred())
	vcenter, err := govmomi.NewClient(ctx, address, true)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(find.NewFinder(vcenter.Client).ClusterComputeResourceList(ctx, "/*/host/b-cluster")).To(HaveLen(1))

	zones := schema.GroupVersionResource{Group: "infrastructure.cluster.x-k8s.io", Version: "v1beta2", Resource: "vspheredeploymentzones"}
	g.Expect(dynamic.NewForConfigOrDie(env.Config()).Resource(zones).Delete(ctx, "b", metav1.DeleteOptions{})).To(Succeed())
	_, err = env.ExpectFailureDomains(ctx, "web", 30*time.Second, "a")
	g.Expect(err).NotTo(HaveOccurred())

	// Steps get the verdicts of a file.
	_, err = env.Do(ctx, `[fault: {vcenter: {fail: CloneVM_Task}}]`)
	g.Expect(err).To(MatchError(ContainSubstring("never took effect")))
	g.Expect(harness.ExitCode(err)).To(Equal(2))
	_, err = env.Do(ctx, `[clearFaults: {}, expect: {cluster: web, failureDomains: [a], always: true}, addZones: {names: [e]}]`)
	g.Expect(err).To(MatchError(ContainSubstring("at every moment")))

	_, err = env.ExpectFailureDomains(ctx, "web", time.Second, "a", "c")
	g.Expect(err).To(MatchError(ContainSubstring("missing: c")))
	g.Expect(harness.ExitCode(err)).To(Equal(1))

	report, err := env.Finish(ctx)
	g.Expect(err).To(MatchError(ContainSubstring("never took effect")))
	g.Expect(report.Scenarios[0].Rules).To(HaveEach(HaveField("Status", BeEquivalentTo("passed"))))
	g.Expect(filepath.Join(artifacts, "junit.xml")).To(BeARegularFile())
}
