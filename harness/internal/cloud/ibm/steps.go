package ibm

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"regexp"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/ibmcloud"
)

// region is the region of every VPC that a step makes.
const region = "eu-es"

// trackedVPC is what the validator tracks VPCs as.
const trackedVPC = "VPC"

var (
	ibmZones = []string{region + "-1", region + "-2", region + "-3"}
	ibmName  = regexp.MustCompile(`^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$`)
)

// Subnet is a subnet of an IBM Cloud VPC.
type Subnet struct {
	Name string `json:"name,omitempty"`
	Zone string `json:"zone,omitempty" doc:"Such as eu-es-1."`
	CIDR string `json:"cidr,omitempty"`
	ID   string `json:"id,omitempty" doc:"addVPC gives it this ID, and addCluster asks for it by this."`

	At yamlfile.Position `json:"-"`
}

// AddVPC creates a VPC and its subnets in IBM Cloud, and nothing in Kubernetes.
type AddVPC struct {
	Name    string   `json:"name"`
	Subnets []Subnet `json:"subnets,omitempty" doc:"Each needs name and zone. Without cidr it gets 256 addresses."`

	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (a *AddVPC) Summary() string { return "addVPC " + a.Name }

// Validate implements scenario.Action.
func (a *AddVPC) Validate(v *scenario.Validator) {
	claimName(v, a.At.Field("name"), trackedVPC, a.Name)
	v.CreateOnce(a.At.Field("name"), trackedVPC, "", a.Name)
	for i, s := range a.Subnets {
		claimName(v, s.At.Field("name"), "subnet", s.Name)
		claimID(v, s)
		checkCIDR(v, s.At, s.CIDR)
		if zone := slices.Index(ibmZones, s.Zone); zone < 0 {
			v.Addf(s.At.Field("zone"), "%q is not a zone of %s; %s", s.Zone, region, yamlfile.Suggest(s.Zone, ibmZones))
		} else if cidr, err := netip.ParsePrefix(s.CIDR); err == nil {
			// A CIDR outside the region's prefixes is the user's own.
			prefix := addressPrefix(zone)
			inRegion := slices.ContainsFunc([]int{0, 1, 2}, func(i int) bool { return addressPrefix(i).Overlaps(cidr) })
			if inRegion && (cidr.Bits() < prefix.Bits() || !prefix.Contains(cidr.Addr())) {
				v.Addf(s.At.Field("cidr"), "%s is not in zone %s; use a part of %s", cidr, s.Zone, prefix)
			}
		}
		for _, earlier := range a.Subnets[:i] {
			if earlier.Name == s.Name || s.ID != "" && earlier.ID == s.ID || overlap(earlier.CIDR, s.CIDR) {
				v.Addf(s.At, "this subnet's ID, name or CIDR clashes with that on line %d; change one of them", earlier.At.Line)
			}
		}
	}
}

// Perform implements cloud.Verb.
func (a *AddVPC) Perform(_ context.Context, c sim.Cloud) error {
	g := c.(*group)
	if err := g.driver.account.AddVPC(g.name, region, a.Name); err != nil {
		return err
	}
	// Those with a CIDR go first, so that the cloud does not hand it to another.
	for _, withCIDR := range []bool{true, false} {
		for _, s := range a.Subnets {
			if (s.CIDR != "") != withCIDR {
				continue
			}
			if err := g.addSubnet(a.Name, s); err != nil {
				return fmt.Errorf("add subnet %s: %w", s.Name, err)
			}
		}
	}
	return nil
}

// addressPrefix returns the address prefix of the nth zone of region, from 0.
func addressPrefix(zone int) netip.Prefix {
	prefix, _ := ibmcloud.AddressPrefix(region, ibmZones[zone]) // Each of these zones has one.
	return prefix
}

func overlap(a, b string) bool {
	first, _ := netip.ParsePrefix(a)
	second, _ := netip.ParsePrefix(b)
	return first.Overlaps(second) // False if either is not valid.
}

// claimName checks and claims a name. All the scenarios of an environment share
// one account, in which CAPIBM adopts whatever has the name that it wants.
func claimName(v *scenario.Validator, at yamlfile.Position, kind, name string) {
	if !ibmName.MatchString(name) {
		v.Addf(at, "%q is not a valid %s name; use up to 63 lower-case letters, digits and dashes, beginning with a letter", name, kind)
	}
	v.Claim("IBM "+kind, name)
}

func claimID(v *scenario.Validator, s Subnet) {
	if s.ID != "" {
		claimName(v, s.At.Field("id"), "subnet ID", s.ID)
	}
}

func checkCIDR(v *scenario.Validator, at yamlfile.Position, text string) {
	if cidr, err := netip.ParsePrefix(text); at.Has("cidr") && (err != nil || !cidr.Addr().Is4() || cidr != cidr.Masked() || cidr.Bits() > 29) {
		v.Addf(at.Field("cidr"), "%q is not an IPv4 network of at least 8 addresses; write one such as 10.251.0.0/24", text)
	}
}

// ClusterVPC is the VPC that addCluster asks for.
type ClusterVPC string

// ClusterSubnetList is the subnets that addCluster asks for.
type ClusterSubnetList []Subnet

func askedFor(fields yamlfile.Added) (vpc string, subnets []Subnet) {
	return string(*cmp.Or(yamlfile.Find[*ClusterVPC](fields), new(ClusterVPC))), *cmp.Or(yamlfile.Find[*ClusterSubnetList](fields), new(ClusterSubnetList))
}

// claimCluster leaves zones and duplicate names for the provider and the cloud to refuse.
func claimCluster(v *scenario.Validator, at yamlfile.Position, name string, fields yamlfile.Added) {
	v.Claim("IBM cluster", name)
	vpc, subnets := askedFor(fields)
	vpc = cmp.Or(vpc, name+"-vpc")
	claimName(v, at.Field("vpc"), trackedVPC, vpc)
	if at.Has("rejected") {
		v.Refuse(trackedVPC, "", vpc)
	} else {
		v.Create(at, trackedVPC, "", vpc)
	}
	for i, s := range subnets {
		claimName(v, s.At.Field("name"), "subnet", cmp.Or(s.Name, fmt.Sprintf("%s-vpcsubnet-%d", name, i)))
		claimID(v, s)
		checkCIDR(v, s.At, s.CIDR)
	}
	if len(subnets) == 0 {
		for _, zone := range ibmZones {
			v.Claim("IBM subnet", name+"-vpcsubnet-"+zone)
		}
	}
}
