package ibm

import (
	"slices"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/cloud/cloudtest"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// validateCloudStep validates a scenario whose last step is on line 8.
func validateCloudStep(t *testing.T, step string) (scenario.Needs, yamlfile.Problems) {
	t.Helper()
	return cloudtest.Validate(t, Plugin, scenario.Provider{ClusterKinds: []string{"IBMPowerVSCluster"}},
		"addCluster: {name: web}", "expect: {calls: [{method: CreateVPC}]}", step)
}

func TestValidateCloudSteps(t *testing.T) {
	for _, test := range []struct{ step, problem string }{
		{"addVPC: {name: net, subnets: [{name: a, zone: eu-es-2, cidr: 10.251.64.0/24}, {name: b, zone: eu-es-2}]}", ""},
		{"addVPC: {name: net, subnets: [{name: a, zone: eu-es-2, cidr: 10.244.64.0/24}]}", ""},
		{"addVPC: {name: Net}", "not a valid VPC name"},
		{"addVPC: {name: net, subnets: [{name: a, zone: eu-es-4}]}", "not a zone of eu-es"},
		{"addVPC: {name: net, subnets: [{name: a, zone: eu-es-1, cidr: 10.251.64.0/24}]}", "use a part of 10.251.0.0/18"},
		{"addVPC: {name: net, subnets: [{name: a, zone: eu-es-1}, {name: a, zone: eu-es-2}]}", "clashes"},
		{"addVPC: {name: net, subnets: [{name: a, zone: eu-es-1, cidr: 10.251.0.0/20}, {name: b, zone: eu-es-1, cidr: 10.251.1.0/24}]}", "clashes"},
		{"addCluster: {name: db, subnets: [{cidr: 10.251.0.1/24}]}", "not an IPv4 network"},
		{"expect: {vpc: web-vpc, subnets: []}", ""},
		{"expect: {vpc: wbe-vpc, subnets: []}", `"web-vpc"`},
		{"patch: {object: {kind: CloudVPC, name: web-vpc}, merge: {zone: a}}", "only the provider can change"},
		{"expect: {subnets: []}", "one of cluster and vpc"},
		{"expect: {cluster: web, vpc: web-vpc, failureDomains: []}", "vpc goes with subnets"},
		{"expect: {cluster: web, subnets: [{name: a, zone: x}, {name: a, zone: x}]}", "twice"},
		{"fault: {ibmcloud: {route: CreateSubnets, status: 500}}", `"CreateSubnet"`},
		{"fault: {ibmcloud: {route: GetVPC, pending: 1s}}", "starts nothing"},
		{"fault: {ibmcloud: {route: GetVPC, status: 200}}", "not an error"},
		{"fault: {ibmcloud: {route: GetVPC, status: 500, times: 0}}", "at least 1"},
		{"fault: {ibmcloud: {route: GetVPC}}", "does nothing"},
	} {
		_, problems := validateCloudStep(t, test.step)
		if test.problem == "" && len(problems) == 0 {
			continue
		}
		if test.problem == "" || len(problems) != 1 || problems[0].At.Line != 8 || !strings.Contains(problems[0].Message, test.problem) {
			t.Errorf("%s: got %v, want %q", test.step, problems, test.problem)
		}
	}
}

func TestIBMScenariosAreKeptApart(t *testing.T) {
	needs, _ := validateCloudStep(t, "addCluster: {name: db, vpc: net, subnets: [{name: a}, {}]}")
	for _, claim := range []string{"IBM cluster db", "IBM VPC net", "IBM VPC web-vpc", "IBM subnet a", "IBM subnet db-vpcsubnet-1", "IBM subnet web-vpcsubnet-eu-es-3"} {
		if needs.Exclusive || !slices.Contains(needs.Claims, claim) {
			t.Errorf("%+v should share its environment, and claim %s", needs, claim)
		}
	}
	for _, step := range []string{
		"fault: {ibmcloud: {route: GetVPC, status: 500}}",
		"expect: {noCalls: [{method: ListVPCs}]}",
		"expect: {calls: [{method: GetToken}]}",
		"patch: {object: {kind: IBMPowerVSCluster, name: web}, merge: {}}",
		"addCluster: {name: db, patches: {IBMPowerVSCluster: {}}}",
		"apply: {manifest: '{apiVersion: a/v1, kind: IBMPowerVSCluster, metadata: {name: db}}'}",
	} {
		if needs, problems := validateCloudStep(t, step); !needs.Exclusive || len(problems) > 0 {
			t.Errorf("%s should run alone; got %+v and %v", step, needs, problems)
		}
	}
}

func TestSubnetsOfAVPCThatIsNeverMadeAreAMistake(t *testing.T) {
	for _, made := range []bool{false, true} {
		v := &scenario.Validator{Needs: &scenario.Needs{}, Created: map[scenario.Place]map[string]*scenario.Created{}}
		v.Refuse(trackedVPC, "", "net")
		if made {
			(&AddVPC{Name: "net"}).Validate(v)
		}
		e, none := &scenario.Expect{Fields: yamlfile.Added{{Key: "vpc", Value: new(ExpectedVPC("net"))}}}, &Subnets{}
		none.Validate(v, e)
		if _, err := none.Condition(e, history.Key{}); (err == nil) != made || len(v.Problems) > 0 {
			t.Errorf("with the VPC made (%t): got %v and %v", made, err, v.Problems)
		}
	}
	if (vpcSubnets{VPC: "net"}).Eval(new(history.History).Record().Latest()).OK {
		t.Error("a VPC that has never existed has no subnets")
	}
}
