package e2e_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"flag"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var records = flag.String("records", "", "save the record of each broken standing rule in this folder")

const supervisorReconciler = "controllers/vmware/vspherecluster_reconciler.go"

// subtleFaults each show only in a cluster or a zone of some name, so that one build serves for all.
var subtleFaults = []struct{ file, old, replacement string }{
	{supervisorReconciler, "clusterCtx.VSphereCluster.Status.FailureDomains = failureDomains", `
	switch c, before := clusterCtx.VSphereCluster, len(clusterCtx.VSphereCluster.Status.FailureDomains); {
	case c.Name == "flapping" && before > 0 && before != len(failureDomains):
		failureDomains = nil
	case c.Name == "haunted" && before == 0:
		failureDomains = append(failureDomains, clusterv1.FailureDomain{Name: "ghost"})
	case c.Name == "demoted" && before == 0:
		failureDomains[0].ControlPlane = nil
	case c.Name == "chatty":
		c.Annotations = map[string]string{"version": c.ResourceVersion}
	case c.Name == "nosy":
		ctrl.LoggerFrom(ctx).Error(r.Client.Delete(ctx, &topologyv1.AvailabilityZone{ObjectMeta: metav1.ObjectMeta{Name: "none"}}), "on purpose")
	}
	clusterCtx.VSphereCluster.Status.FailureDomains = failureDomains`},
	{supervisorReconciler, "return ctrl.Result{}, r.reconcileNormal(ctx, clusterContext)", `if req.Name == "polled" {
		return ctrl.Result{RequeueAfter: 3e9}, r.reconcileNormal(ctx, clusterContext)
	}
	return ctrl.Result{}, r.reconcileNormal(ctx, clusterContext)`},
	{supervisorReconciler, "ZoneToVSphereClusters(ctx context.Context, o client.Object) []reconcile.Request {", `ZoneToVSphereClusters(ctx context.Context, o client.Object) []reconcile.Request {
	if o.GetName() == "unheard" {
		return nil
	}`},
	{supervisorReconciler, "controllerutil.RemoveFinalizer(clusterCtx.VSphereCluster, vmwarev1.ClusterFinalizer)", `if clusterCtx.VSphereCluster.Name != "immortal" {
		controllerutil.RemoveFinalizer(clusterCtx.VSphereCluster, vmwarev1.ClusterFinalizer)
	}`},
	{"pkg/services/vimmachine.go", "vm.Spec.Datastore = vsphereFailureDomain.Spec.Topology.Datastore", ""},
}

// breakEveryRule runs scenarios whose every step passes on a checkout with subtleFaults, and which each break one standing rule.
func breakEveryRule(ctx context.Context, checkout string) {
	named := func(cluster, more string) string {
		return supervisorScenario(cluster) + strings.ReplaceAll(oneZone+more, "web", cluster)
	}
	const unheard = "  - addZones: {names: [unheard]}\n"
	cases := []struct{ rule, text string }{
		{"domains-stay", named("flapping", "  - addZones: {names: [b]}\n  - expect: {cluster: web, failureDomains: [a, b]}\n")},
		{"domains-eligible", named("haunted", "")},
		{"control-plane-flag", named("demoted", "")},
		{"zones-watched", named("polled", unheard+"  - expect: {cluster: web, failureDomains: [a, unheard]}\n"+
			"  - deleteZones: {names: [unheard]}\n  - expect: {cluster: web, failureDomains: [a]}\n")},
		// A refusal counts against every scenario of an environment, so this one has another.
		{"rbac-suffices", strings.Replace(named("nosy", ""), "true}", "true, MultiNetworks: true}", 1)},
		{"claims-last", named("hasty", "  - addCluster: {name: db}\n  - expect: {object: {kind: Cluster, name: db}, cel: '!has(self.status) || !has(self.status.failureDomains)'}\n")},
		{"status-settles", named("deaf", unheard)},
		{"writes-stop", named("chatty", "")},
		// Neither the label nor the restart bears on the deletion.
		{"deletions-finish", named("immortal", "  - addZones: {names: [b], labels: {app.kubernetes.io/managed-by: flux}}\n  - restartManager: {name: capi}\n")},
		{"", named("waived", unheard) + "waive: {status-settles: It is deaf on purpose.}\n"},
		{"vms-placed", `apiVersion: simctl/v1
kind: Scenario
name: misplaced
provider: capv-govmomi
steps:
  - addZones: {names: [misplaced]}
  - addCluster: {name: web, selector: {}, controlPlane: {replicas: 1}}
  - expect: {cluster: web, machines: {zones: {misplaced: 1}}, within: 5m}
`},
	}
	var texts []string
	for _, c := range cases {
		texts = append(texts, c.text)
	}
	file, artifacts := writeFile("rules.yaml", strings.Join(texts, "---\n")), GinkgoT().TempDir()
	output := simctl(ctx, "run", file, "--provider", "capv="+checkout, "--artifacts", artifacts).exits(1)
	judgeAgain(ctx, artifacts, 1)
	for i, s := range readReport(artifacts).Scenarios {
		if *records != "" {
			var record bytes.Buffer
			packer := gzip.NewWriter(&record)
			Expect(strings.NewReplacer(file, "rules.yaml", checkout, ".").WriteString(packer, readRecord(artifacts, s.Name))).Error().NotTo(HaveOccurred())
			Expect(packer.Close()).To(Succeed())
			Expect(os.WriteFile(filepath.Join(*records, cmp.Or(cases[i].rule, "waived")+".jsonl.gz"), record.Bytes(), 0o600)).To(Succeed())
		}
		if cases[i].rule == "" {
			Expect(s.Failure).To(BeNil(), output)
			Expect(s.Warnings).To(ContainElement(ContainSubstring("It is deaf on purpose.")))
			continue
		}
		Expect(s.Failure).To(HaveField("Message", MatchRegexp(`^rule %s is broken by .*\n[\d.]+s into the scenario`, cases[i].rule)), "%s\n%s", s.Name, output)
	}
}
