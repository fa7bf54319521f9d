package e2e_test

import (
	"compress/gzip"
	"context"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capi-sim/simctl/harness"
)

// Each of these steps must fail its scenario, with this message.
var wrongSteps = []struct{ name, step, message string }{
	{"missing-zone", "expect: {cluster: web, failureDomains: [a, zone-9], holds: 1s}", "missing: zone-9"},
	{"false-cel", `expect: {object: {kind: Cluster, name: web}, cel: 'self.metadata.name == "db"', holds: 1s}`, "the expression is not true"},
	{"missing-field", "expect: {object: {kind: Cluster, name: web}, cel: '!self.spec.paused', within: 1s}", "no such key"},
	{"missing-object", `expect: {object: {kind: ConfigMap, name: none}, cel: "true", within: 1s}`, "does not exist"},
	{"empty-selection", `expect: {object: {kind: Cluster, labels: {a: b}}, cel: "true", within: 1s}`, "does not exist"},
	{"present", "expect: {object: {kind: Zone, name: a}, absent: true, within: 1s}", "not marked for deletion"},
	{"written-to", "addCluster: {name: db}\n  - expect: {object: {kind: VSphereCluster, name: db}, quiet: true, holds: 60s}", "a write broke the hold"},
	{"broken-hold", "addCluster: {name: db}\n  - expect: {object: {kind: Cluster, name: db}, cel: '!has(self.status.failureDomains)', within: 10s, holds: 60s}", "Cluster db"},
	{"no-call", "expect: {calls: [{method: PowerOnVM_Task}], within: 1s}", "no such call"},
	{"broken-always", "expect: {object: {kind: Zone, pick: newest}, cel: self.metadata.name == 'a', always: true}\n  - addZones: {names: [b]}", "at every moment since line"},
	{"accepted", "apply: {manifest: '{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}', rejected: nope}", "accepted it"},
}

var _ = Describe("verdicts", Label("verdicts"), func() {
	It("fail every kind of expectation that is wrong, and keep Secret data out of the artifacts", func(ctx context.Context) {
		const secret = "hunter2-hunter2"
		const credentials = secret + "|aHVudGVyMi1odW50ZXIy|vcsim-Passw0rd|PRIVATE KEY"
		scenarios := []string{supervisorScenario("secret") + `  - apply: {manifest: '{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {k: ` + secret + `}}'}
  - expect: {object: {kind: Secret, name: s}, absent: true, within: 1s}
`}
		for _, wrong := range wrongSteps {
			scenarios = append(scenarios, supervisorScenario(wrong.name)+oneZone+"  - "+wrong.step+"\n")
		}
		artifacts := GinkgoT().TempDir()
		output := simctl(ctx, "run", writeFile("wrong.yaml", strings.Join(scenarios, "---\n")), "--artifacts", artifacts).exits(1)

		for i, s := range readReport(artifacts).Scenarios[1:] {
			last := s.Steps[len(s.Steps)-1]
			Expect(last.Status).To(BeEquivalentTo("failed"), "%s\n%s", s.Name, output)
			Expect(output).To(MatchRegexp(`FAIL  %s  \S+:%d .*\n((  .*)?\n)*?.*%s`, s.Name, last.Line, regexp.QuoteMeta(wrongSteps[i].message)))
		}
		judgeAgain(ctx, artifacts, 1)
		Expect(readRecord(artifacts, "secret")).To(SatisfyAll(ContainSubstring(`"kind":"Secret"`), Not(MatchRegexp(credentials))))
		Expect(readFile(artifacts, "secret", "objects.yaml")).To(ContainSubstring("kind: Secret"))
		Expect(filepath.WalkDir(artifacts, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				Expect(readFile(path)).NotTo(MatchRegexp(credentials), path)
			}
			return err
		})).To(Succeed())
	})

	It("keep the names of zones that look like other types", func(ctx context.Context) {
		simctl(ctx, "run", writeFile("names.yaml", supervisorScenario("names")+`  - addZones: {names: [no, 01, 1e3]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: ["no", "01", "1e3"], within: 60s}
`)).exits(0)
	})

	It("point to the watch when Zone events are dropped", func(ctx context.Context) {
		scenarios, err := harness.Load(harness.Selection{Scenarios: []string{"zone-lifecycle"}})
		Expect(err).NotTo(HaveOccurred())
		const change = "  - addZones: {names: [zone-1]}\n"
		Expect(scenarios[0].YAML()).To(ContainSubstring(change))
		text := strings.Replace(scenarios[0].YAML(), change, "  - fault: {api: {manager: capv, kind: Zone, dropEvents: true}}\n"+change, 1)
		Expect(simctl(ctx, "run", writeFile("dropped.yaml", text)).exits(1)).To(SatisfyAll(
			ContainSubstring("dropped the watch event ADDED zone-1"), ContainSubstring("look at its watch on Zone"),
		))
	})

	It("wait for a fault that is to go on for a time", func(ctx context.Context) {
		artifacts := GinkgoT().TempDir()
		simctl(ctx, "run", "--artifacts", artifacts, writeFile("kept.yaml", supervisorScenario("kept")+oneZone+`  - fault: {api: {manager: capv, kind: Zone, dropEvents: true}}
  - addZones: {names: [b]}
  - {clearFaults: {after: 5s}, immediately: true}
  - expect: {cluster: web, failureDomains: [a, b], within: 30s}
`)).exits(0)
		Expect(readReport(artifacts).Scenarios[0].Steps[5].DurationSeconds).To(BeNumerically(">=", 5))
	})

	It("report a manager's call to an outside host, which is refused", func(ctx context.Context) {
		file := writeFile("outside.yaml", `apiVersion: simctl/v1
kind: Scenario
name: outside
provider: capv-govmomi
steps:
  - addCluster: {name: web, patches: {VSphereCluster: {spec: {server: vcenter.invalid}}}}
  - expect:
      object: {kind: VSphereCluster, name: web}
      cel: self.status.conditions.exists(c, c.type == "VCenterAvailable" && c.status == "False")
      within: 60s
`)
		Expect(simctl(ctx, "run", file).exits(0)).To(ContainSubstring("refused a call to vcenter.invalid"))
	})
})

func readRecord(artifacts, scenario string) string {
	GinkgoHelper()
	record, err := gzip.NewReader(strings.NewReader(readFile(artifacts, scenario, "record.jsonl.gz")))
	Expect(err).NotTo(HaveOccurred())
	text, err := io.ReadAll(record)
	Expect(err).NotTo(HaveOccurred())
	return string(text)
}

// judgeAgain requires the saved records of a run to give its exit code, and each scenario's status, rules and failure.
func judgeAgain(ctx context.Context, artifacts string, code int) {
	GinkgoHelper()
	again := GinkgoT().TempDir()
	simctl(ctx, "report", "judge", artifacts, "--artifacts", again).exits(code)
	judged := readReport(again).Scenarios
	for i, ran := range readReport(artifacts).Scenarios {
		Expect(judged[i]).To(SatisfyAll(HaveField("Status", ran.Status), HaveField("Rules", ran.Rules), HaveField("Failure", Equal(ran.Failure))), ran.Name)
	}
}
