package e2e_test

import (
	"context"
	"encoding/json"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capi-sim/simctl/harness"
)

var _ = Describe("explore", Label("explore"), func() {
	DescribeTable("finds nothing new in a pinned provider, so the contract matches it", func(ctx context.Context, provider string) {
		artifacts := GinkgoT().TempDir()
		output := simctl(ctx, "explore", "--env", provider, "--seed", "1", "--runs", "9", "--artifacts", artifacts).exits(0)
		var found harness.Exploration
		Expect(json.Unmarshal([]byte(readFile(artifacts, "explore.json")), &found)).To(Succeed())
		Expect(found.Sequences).To(Equal(9), output)
		Expect(found.Passed).To(BeNumerically(">", 0), output)
		if len(found.Known) > 0 {
			simctl(ctx, "lint", filepath.Join(artifacts, "known")).exits(0)
		}
	},
		Entry(nil, Label("periodic"), "capv-supervisor"),
		Entry(nil, "capv-govmomi"),
		Entry(nil, Label("periodic"), "capx"),
	)

	It("has a contract expectation that fails a provider which misses a change", func(ctx context.Context) {
		file := writeFile("blind.yaml", supervisorScenario("blind")+`  - addCluster: {name: web}
  - expect: {contract: {}, within: 60s, holds: 2s}
  - fault: {api: {manager: capv, kind: Zone, dropEvents: true}}
  - addZones: {names: [a]}
  - expect: {contract: {}, within: 3s}
`)
		Expect(simctl(ctx, "run", file).exits(1)).To(And(
			ContainSubstring("domains-converge: it records [], but [a] is expected"),
			ContainSubstring("a should be listed"),
			Not(ContainSubstring("known defect")),
		))
	})
})
