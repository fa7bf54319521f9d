package scenario

import (
	"slices"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// validateCloudStep validates a scenario whose last step is on line 8.
func validateCloudStep(t *testing.T, provider, step string) (Needs, yamlfile.Problems) {
	t.Helper()
	providers := map[string]Provider{
		"ibm":   {Name: "ibm", Cloud: ibmCloud, ClusterKinds: []string{"IBMPowerVSCluster"}},
		"prism": {Name: "prism", Cloud: prismCloud, ZoneKinds: []string{"NutanixFailureDomain"}},
	}
	first := map[string]string{"ibm": "addCluster: {name: web}", "prism": "addZones: {names: [pe-1], namespace: b}"}[provider]
	text := "apiVersion: simctl/v1\nkind: Scenario\nname: test\nprovider: " + provider + "\nsteps:\n  - " + first +
		"\n  - expect: {calls: [{method: Any}]}\n  - " + step
	documents, problems := yamlfile.Parse("s.yaml", []byte(text), yamlfile.Authored)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	var s Scenario
	problems = append(yamlfile.Decode(documents[0], &s), Validate(&s, providers)...)
	return s.Needs, problems
}

func TestValidateCloudSteps(t *testing.T) {
	for _, test := range []struct{ provider, step, problem string }{
		{"ibm", "addVPC: {name: net, subnets: [{name: a, zone: eu-es-2, cidr: 10.244.64.0/24}, {name: b, zone: eu-es-2}]}", ""},
		{"ibm", "addVPC: {name: Net}", "not a valid VPC name"},
		{"ibm", "addVPC: {name: net, subnets: [{name: a, zone: eu-es-4}]}", "not a zone of eu-es"},
		{"ibm", "addVPC: {name: net, subnets: [{name: a, zone: eu-es-1, cidr: 10.244.64.0/24}]}", "use a part of 10.244.0.0/18"},
		{"ibm", "addVPC: {name: net, subnets: [{name: a, zone: eu-es-1}, {name: a, zone: eu-es-2}]}", "clashes"},
		{"ibm", "addVPC: {name: net, subnets: [{name: a, zone: eu-es-1, cidr: 10.244.0.0/20}, {name: b, zone: eu-es-1, cidr: 10.244.1.0/24}]}", "clashes"},
		{"ibm", "addCluster: {name: db, subnets: [{cidr: 10.244.0.1/24}]}", "not an IPv4 network"},
		{"ibm", "expect: {vpc: web-vpc, subnets: []}", ""},
		{"ibm", "expect: {vpc: wbe-vpc, subnets: []}", `"web-vpc"`},
		{"ibm", "expect: {subnets: []}", "one of cluster and vpc"},
		{"ibm", "expect: {cluster: web, vpc: web-vpc, failureDomains: []}", "vpc goes with subnets"},
		{"ibm", "expect: {cluster: web, subnets: [{name: a, zone: x}, {name: a, zone: x}]}", "twice"},
		{"ibm", "fault: {ibmcloud: {route: CreateSubnets, status: 500}}", `"CreateSubnet"`},
		{"ibm", "fault: {ibmcloud: {route: GetVPC, pending: 1s}}", "starts nothing"},
		{"ibm", "fault: {ibmcloud: {route: GetVPC, status: 200}}", "not an error"},
		{"ibm", "fault: {ibmcloud: {route: GetVPC, status: 500, times: 0}}", "at least 1"},
		{"ibm", "fault: {ibmcloud: {route: GetVPC}}", "does nothing"},
		{"ibm", "fault: {prism: {route: GetVM, status: 500}}", "does not support"},
		{"prism", "addCluster: {name: web, subnets: []}", "does not support"},
		{"prism", "prism: {removeElement: pe-1}", ""},
		{"prism", "prism: {removeElement: pe-2}", `"pe-1"`},
		{"prism", "prism: {}", "exactly one"},
		{"prism", "fault: {prism: {route: CreateVM, status: 500, pending: 1s}}", "remove status or pending"},
	} {
		_, problems := validateCloudStep(t, test.provider, test.step)
		if test.problem == "" && len(problems) == 0 {
			continue
		}
		if test.problem == "" || len(problems) != 1 || problems[0].At.Line != 8 || !strings.Contains(problems[0].Message, test.problem) {
			t.Errorf("%s: got %v, want %q", test.step, problems, test.problem)
		}
	}
}

func TestIBMScenariosAreKeptApart(t *testing.T) {
	needs, _ := validateCloudStep(t, "ibm", "addCluster: {name: db, vpc: net, subnets: [{name: a}, {}]}")
	for _, claim := range []string{"IBM cluster db", "IBM VPC net", "IBM VPC web-vpc", "IBM subnet a", "IBM subnet db-vpcsubnet-1", "IBM subnet web-vpcsubnet-eu-es-3"} {
		if needs.Exclusive || !slices.Contains(needs.Claims, claim) {
			t.Errorf("%+v should share its environment, and claim %s", needs, claim)
		}
	}
	for _, step := range []string{
		"fault: {ibmcloud: {route: GetVPC, status: 500}}",
		"patch: {object: {kind: IBMPowerVSCluster, name: web}, merge: {}}",
		"addCluster: {name: db, patches: {IBMPowerVSCluster: {}}}",
		"apply: {manifest: '{apiVersion: a/v1, kind: IBMPowerVSCluster, metadata: {name: db}}'}",
	} {
		if needs, problems := validateCloudStep(t, "ibm", step); !needs.Exclusive || len(problems) > 0 {
			t.Errorf("%s should run alone; got %+v and %v", step, needs, problems)
		}
	}
}
