package e2e_test

import (
	"context"
	"path/filepath"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("IBM Cloud and Nutanix", Label("clouds"), func() {
	It("catches the CIDR clash of CAPIBM v0.9.0, and shows it", Label("periodic"), func(ctx context.Context) {
		needsIBM()
		artifacts := GinkgoT().TempDir()
		output := simctl(ctx, "run", "scenario", "ibm-subnets-round-robin", "--provider", "capibm=v0.9.0", "--artifacts", artifacts).exits(1)

		// That release gives the second and third subnets the whole prefix of the first zone.
		const clash = "CIDR 10.251.0.0/18 overlaps 10.251.0.0/18 of subnet seven-b in eu-es-1"
		Expect(output).To(MatchRegexp(`CreateSubnet seven-c +refused +` + regexp.QuoteMeta(clash)))
		Expect(readFile(artifacts, "junit.xml")).To(ContainSubstring(clash))
		Expect(readReport(artifacts).Components).To(ContainElement(And(HaveField("Name", "capibm"), HaveField("Version", "v0.9.0"))))
	})

	It("reports a route that the simulator lacks", func(ctx context.Context) {
		needsIBM()
		file := writeFile("unmodelled.yaml", `apiVersion: simctl/v1
kind: Scenario
name: unmodelled
provider: capibm
steps:
  - addCluster: {name: web, patches: {IBMPowerVSCluster: {spec: {vpcSecurityGroups: [{name: extra}]}}}}
  - expect:
      object: {kind: IBMPowerVSCluster, name: web}
      cel: self.status.conditions.exists(c, c.type == 'VPCSecurityGroupReady' && c.status == 'False')
      within: 2m
`)
		Expect(simctl(ctx, "run", file).exits(0)).To(ContainSubstring("the simulator has no route GET eu-es.iaas.cloud.ibm.com/v1/security_groups"))
	})

	It("builds and starts nothing for them in a vSphere-only run", func(ctx context.Context) {
		theirs := regexp.MustCompile(`capibm|capx|ibmcloud|nutanix`)
		cache, artifacts := GinkgoT().TempDir(), GinkgoT().TempDir()
		linkAllBut(theirs, filepath.Join(cacheDir(), "components"), filepath.Join(cache, "components"))
		file := writeFile("vsphere.yaml", supervisorScenario("only-vsphere")+oneZone)
		output := start(ctx, []string{"SIMCTL_CACHE=" + cache}, "run", file, "--artifacts", artifacts).wait().exits(0)

		Expect(output).NotTo(MatchRegexp(theirs.String()))
		Expect(filepath.Glob(filepath.Join(cache, "*", "*"))).To(HaveEach(Not(MatchRegexp(theirs.String()))))
		Expect(filepath.Glob(filepath.Join(artifacts, "*", "*.log"))).To(HaveEach(Not(MatchRegexp(theirs.String()))))
		Expect(readReport(artifacts).Components).To(HaveEach(HaveField("Name", Not(MatchRegexp(theirs.String())))))
	})
})
