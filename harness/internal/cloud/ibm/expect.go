package ibm

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Subnets claims that a cluster or a VPC has exactly these subnets, and that no two overlap.
type Subnets []ExpectedSubnet

// ExpectedSubnet describes a subnet as the cloud should have it.
type ExpectedSubnet struct {
	Name    string `json:"name"`
	Zone    string `json:"zone"`
	CIDR    string `json:"cidr,omitempty" doc:"The default is any."`
	Adopted bool   `json:"adopted,omitempty" doc:"It is the one that addVPC made. Otherwise the provider must have made it."`

	At yamlfile.Position `json:"-"`
}

// ExpectedVPC is the subject of subnets, in place of a cluster.
type ExpectedVPC string

// ValidateField implements scenario.Field.
func (*ExpectedVPC) ValidateField(v *scenario.Validator, at yamlfile.Position) {
	if !at.Has("subnets") {
		v.Addf(at.Field("vpc"), "vpc goes with subnets; remove it, or add subnets")
	}
}

func expectedVPC(e *scenario.Expect) string {
	return string(*cmp.Or(yamlfile.Find[*ExpectedVPC](e.Fields), new(ExpectedVPC)))
}

// Condition implements cloud.Claim.
func (s *Subnets) Condition(e *scenario.Expect, infrastructure history.Key) (judge.Condition, error) {
	switch vpc := expectedVPC(e); {
	case e.OfRefused:
		return nil, fmt.Errorf("VPC %s is never made, since its cluster is refused, so its subnets prove nothing; "+
			"write expect: {object: {kind: %s, name: CLUSTER}, absent: true}", vpc, infrastructure.Kind)
	case vpc != "":
		return vpcSubnets{vpc, *s}, nil
	}
	return clusterSubnets{infrastructure, *s}, nil
}

// Describe implements scenario.Claim.
func (s *Subnets) Describe(e *scenario.Expect) string {
	subject := e.Cluster + scenario.In(e.Namespace)
	if vpc := expectedVPC(e); vpc != "" {
		subject = "VPC " + vpc
	}
	if len(*s) == 0 {
		return subject + " should have no subnets"
	}
	zones := make([]string, len(*s))
	for i, subnet := range *s {
		zones[i] = subnet.Zone
	}
	return fmt.Sprintf("%s should have subnets in %v", subject, zones)
}

// Validate implements scenario.Claim.
func (s *Subnets) Validate(v *scenario.Validator, e *scenario.Expect) {
	switch {
	case (expectedVPC(e) == "") == (e.Cluster == "") || e.Object != nil:
		v.Addf(e.At.Field("subnets"), "subnets needs one of cluster and vpc, and no object")
	case e.Cluster != "":
		e.AboutCluster(v, "subnets")
	case v.WasRefused(trackedVPC, "", expectedVPC(e)) && v.Created[v.PlaceOf(trackedVPC, "")][expectedVPC(e)] == nil:
		e.OfRefused = true
	default:
		v.Existing(e.At.Field("vpc"), trackedVPC, trackedVPC, "", expectedVPC(e))
	}
	for i, subnet := range *s {
		checkCIDR(v, subnet.At, subnet.CIDR)
		if slices.ContainsFunc((*s)[:i], func(earlier ExpectedSubnet) bool { return earlier.Name == subnet.Name }) {
			v.Addf(subnet.At, "subnets names %q twice; remove one", subnet.Name)
		}
	}
}
