package harness_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness"
)

// BenchmarkLint checks one file of many scenarios. Its ns/scenario should not grow with their number.
func BenchmarkLint(b *testing.B) {
	const scenario = `---
apiVersion: simctl/v1
kind: Scenario
name: lint-%d
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-1, zone-2]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2]}
  - deleteZones: {names: [zone-2], hold: true}
  - expect: {object: {kind: Zone, name: zone-2}, cel: "self.metadata.name != 'lint-%[1]d'"}
`
	for _, n := range []int{100, 1000} {
		b.Run(fmt.Sprintf("scenarios=%d", n), func(b *testing.B) {
			var content strings.Builder
			for i := range n {
				fmt.Fprintf(&content, scenario, i)
			}
			file := filepath.Join(b.TempDir(), "many.yaml")
			if err := os.WriteFile(file, []byte(content.String()), 0o600); err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				if checked, _, err := harness.Lint(harness.Selection{Scenarios: []string{file}}); err != nil || checked != n {
					b.Fatalf("checked %d: %v", checked, err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/scenario")
		})
	}
}
