package e2e_test

import (
	"context"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
)

// Each of these steps is bad input, and the first line of its failure has this in it.
var slips = []struct{ name, step, cause string }{
	{"cel-field", `expect: {object: {kind: Cluster, name: web}, cel: "self.staus.phase == ''", knownBug: x}`, `no field staus; did you mean "status"`},
	{"cel-field-in-loop", `expect: {object: {kind: Cluster, name: web}, cel: "!self.status.conditions.exists(c, has(c.tpye))"}`, "status.conditions[].tpye"},
	{"cel-text", `expect: {object: {kind: Cluster, name: web}, cel: self.status.phase}`, "it gives string"},
	{"cel-types", `expect: {object: {kind: Cluster, name: web}, cel: self.status.phase > 1, holds: 1s}`, "does not fit the CEL expression"},
	{"cel-cost", `expect: {object: {kind: Zone, name: a}, cel: "lists.range(100000).all(a, lists.range(100000).all(b, a+b >= 0))", holds: 1s}`, "costs too much"},
	{"cel-never-true", `expect: {object: {kind: Cluster, name: web}, cel: "!self.status.conditions.exists(c, c.status == true)"}`, "(string, bool)"},
	{"where-unset", `expect: {object: {kind: Cluster, where: "!self.spec.paused"}, absent: true, holds: 1s}`, "where cannot be evaluated for Cluster web"},
	{"no-instead", "expect: {cluster: web, failureDomains: [], holds: 1s, knownBug: x}", `write instead: {failureDomains: ["a"]}`},
	{"true-instead", "expect: {cluster: web, failureDomains: [], holds: 1s, knownBug: x, instead: {object: {kind: Cluster, name: web}, cel: has(self.spec)}}", "true whatever the state"},
	{"unrelated-instead", "expect: {cluster: web, failureDomains: [], holds: 1s, knownBug: x, instead: {object: {kind: Secret, name: none}, absent: true}}", "was already true"},
	{"reference", `expect: {object: {kind: VSphereCluster, from: {object: {kind: Cluster, name: web}, path: spec.infraRef}}, cel: "true"}`, "spec.infraRef"},
	{"patch-field", "patch: {object: {kind: Cluster, name: web}, merge: {spec: {pasued: true}}}", `spec.pasued; did you mean "paused"`},
	{"patches-field", "addCluster: {name: db, patches: {VSphereCluster: {spec: {netowork: null}}}}", "spec.netowork"},
	{"manifest-field", "apply: {manifest: '{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, dtaa: {}}'}", `did you mean "data"`},
	{"variable", `expect: {object: {kind: Cluster, name: web}, cel: "self.metadata.namespace != '${NAMESPCE}'"}`, `did you mean "NAMESPACE"`},
	{"absent-name", "expect: {object: {kind: VSphereCluster, name: wbe}, absent: true}", `did you mean "web"`},
	{"absent-label", "expect: {object: {kind: VSphereCluster, labels: {cluster.x-k8s.io/cluster-name: wbe}}, absent: true}", `did you mean "web"`},
	{"zone-name", "addZones: {names: [north]}\n  - expect: {cluster: web, failureDomains: [a, nroth], within: 1s}", `did you mean "north"`},
	{"absent-namespace", "addCluster: {name: db, namespace: team}\n  - expect: {object: {kind: VSphereCluster, name: db, namespace: taem}, absent: true}", `did you mean "team"`},
	{"rejected-not-found", "patch: {object: {kind: ConfigMap, name: invalid}, merge: {data: {a: b}}, rejected: invalid}", "there is no such object"},
	{"delete-nothing", "delete: {object: {kind: VSphereCluster, name: wbe}}", `did you mean "web"`},
	{"bad-label", "patch: {object: {kind: Zone, name: a}, merge: {metadata: {labels: {tier: gold plus}}}}", "a valid label must be"},
	{"other-refusal", "apply: {manifest: '{apiVersion: v1, kind: ConfigMap, metadata: {name: C}}', rejected: nope}", "the refusal should contain"},
	{"patch-nothing", "patch: {object: {kind: Secret, labels: {a: b}}, merge: {}}", "there is no such object"},
}

var _ = Describe("blame", Label("verdicts"), func() {
	It("falls on the input for a slip or an empty claim, with the cause in the first line", func(ctx context.Context) {
		scenarios := []string{`apiVersion: simctl/v1
kind: Scenario
name: idle-fault
provider: capv-govmomi
steps:
  - fault: {vcenter: {fail: POST cis/tagging/tag-asociation list-attached-tags}}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [], within: 60s}
`, `apiVersion: simctl/v1
kind: Scenario
name: selector-value
provider: capv-govmomi
steps:
  - addZones: {names: [labelled], labels: {site: east}}
  - addCluster: {name: web, selector: {matchLabels: {site: esat}}}
  - expect: {cluster: web, failureDomains: [labelled], within: 1s}
`}
		causes := []string{"never took effect", `did you mean "east"`}
		for _, slip := range slips {
			scenarios, causes = append(scenarios, supervisorScenario(slip.name)+oneZone+"  - "+slip.step+"\n"), append(causes, slip.cause)
		}
		artifacts := GinkgoT().TempDir()
		output := simctl(ctx, "run", writeFile("slips.yaml", strings.Join(scenarios, "---\n")), "--artifacts", artifacts).exits(2)
		for i, s := range readReport(artifacts).Scenarios {
			Expect(s.Failure).To(HaveField("Blame", BeEquivalentTo("input")), "%s\n%s", s.Name, output)
			Expect(strings.Split(s.Failure.Message, "\n")[0]).To(ContainSubstring(causes[i]), s.Name)
			Expect(s.Failure.Line).NotTo(BeZero(), s.Name)
		}
	})

	It("warns of an object that never existed, and holds a fixed bug to its fix", func(ctx context.Context) {
		file := writeFile("weak.yaml", supervisorScenario("weak")+oneZone+`  - expect: {object: {kind: Secret, name: none}, absent: true}
  - expect: {cluster: web, failureDomains: [], holds: 1s, knownBug: always, instead: {failureDomains: [a]}}
`)
		artifacts := GinkgoT().TempDir()
		Expect(simctl(ctx, "run", file).exits(0)).To(ContainSubstring("Secret none never existed"))
		Expect(simctl(ctx, "run", file, "--fixed", "weak", "--artifacts", artifacts).exits(1)).To(ContainSubstring("and it is back"))
	})

	It("falls on the environment when a manager is frozen during a hold", func(ctx context.Context) {
		s := newSandbox()
		run := start(ctx, s.env(), "run", "--verbose", writeFile("frozen.yaml", supervisorScenario("frozen")+oneZone+"  - expect: {cluster: web, failureDomains: [a], holds: 5s}\n"))
		Eventually(run).Should(gbytes.Say(`frozen +4/`))
		s.signal(ctx, "capv", syscall.SIGSTOP)
		Expect(run.wait().exits(3)).To(ContainSubstring("capv does not answer"))
	})

	It("falls on the environment when a stall makes an expectation late", func(ctx context.Context) {
		s := newSandbox()
		// The fault keeps CAPV from reacting before the API server is stopped.
		run := start(ctx, s.env(), "run", "--verbose", writeFile("late.yaml", supervisorScenario("late")+oneZone+`  - fault: {api: {manager: capv, kind: Zone, delayEvents: 3s}}
  - addZones: {names: [b]}
  - expect: {cluster: web, failureDomains: [a, b], within: 6s}
`))
		Eventually(run).Should(gbytes.Say(`late +6/`))
		s.signal(ctx, "kube-apiserver", syscall.SIGSTOP)
		time.Sleep(8 * time.Second)
		s.signal(ctx, "kube-apiserver", syscall.SIGCONT)
		Expect(run.wait().exits(3)).To(ContainSubstring("kube-apiserver did not answer"))
	})
})
