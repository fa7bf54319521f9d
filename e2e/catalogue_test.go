package e2e_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capi-sim/simctl/harness"
)

// The scenarios run together, as they do for users, and each then has a spec that reads its result.
var _ = Describe("the catalogue", Label("catalogue"), Ordered, ContinueOnFailure, Serial, func() {
	scenarios, err := harness.Load(harness.Selection{Suite: "all"})
	if err != nil {
		panic(err)
	}
	if !canSkipTime {
		// They would take over an hour.
		scenarios = slices.DeleteFunc(scenarios, func(s harness.Scenario) bool { return slices.Contains(s.Labels, "production-times") })
	}
	var report harness.Report
	var run outcome
	var artifacts string
	BeforeAll(func(ctx context.Context) {
		artifacts = GinkgoT().TempDir()
		args := []string{"run", "scenario", "--artifacts", artifacts}
		for _, s := range scenarios {
			if Label(append(s.Labels, "catalogue")...).MatchesLabelFilter(GinkgoLabelFilter()) {
				args = append(args, s.Name)
			}
		}
		run = simctl(ctx, args...)
		_, _ = fmt.Fprint(GinkgoWriter, run.Output)
		report = readReport(artifacts)
	})
	for _, s := range scenarios {
		It(s.Name, Label(s.Labels...), func() {
			statuses := map[string]string{}
			for _, ran := range report.Scenarios {
				statuses[ran.Name] = string(ran.Status)
				if ran.Name == s.Name && ran.Lacking() && (ran.Unsupported || strings.Contains(s.YAML(), "\nrequires:")) {
					Skip(ran.Lacks[0])
				}
			}
			want := "passed"
			if strings.Contains(s.YAML(), "knownBug:") {
				want = "known-bug"
			}
			Expect(statuses).To(HaveKeyWithValue(s.Name, want), "its failure is in the output of the first spec")
		})
	}
	It("exits 0", func() { run.exits(0) })
	// Idleness rests on this, and nothing else fails if the managers' logs are misread.
	It("follows each scenario's own reconciles", Label("pr"), func() {
		hadCluster, checked := regexp.MustCompile(`{"version":{"at":"[^"]+","key":{"kind":"Cluster"`), 0
		for _, s := range report.Scenarios {
			if s.Status == "passed" && hadCluster.MatchString(readRecord(artifacts, s.Name)) {
				checked++
				Expect(readRecord(artifacts, s.Name)).To(MatchRegexp(`"ended":"[^"]+","manager":"capi","object":{"kind":"Cluster","name":"[^"]+","namespace":"`+s.Namespace), s.Name)
			}
		}
		Expect(checked).NotTo(BeZero())
	})
	It("gives the same verdicts from its saved records", Label("pr"), func(ctx context.Context) { judgeAgain(ctx, artifacts, run.Code) })
})
