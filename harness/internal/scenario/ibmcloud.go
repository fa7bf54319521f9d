package scenario

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// ibmCloud is the name by which a definition asks for the simulated IBM Cloud.
const ibmCloud = "ibmcloud"

// IBMRegion is the region of every VPC that a step makes.
const IBMRegion = "eu-es"

// vpcKind is what the validator tracks VPCs as.
const vpcKind = "VPC"

var (
	ibmZones = []string{IBMRegion + "-1", IBMRegion + "-2", IBMRegion + "-3"}
	ibmName  = regexp.MustCompile(`^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$`)
)

// Subnet is a subnet of an IBM Cloud VPC.
type Subnet struct {
	Name string `json:"name,omitempty"`
	Zone string `json:"zone,omitempty" doc:"Such as eu-es-1."`
	CIDR string `json:"cidr,omitempty"`

	At yamlfile.Position `json:"-"`
}

// AddVPC creates a VPC and its subnets in IBM Cloud, and nothing in Kubernetes.
type AddVPC struct {
	Name    string   `json:"name"`
	Subnets []Subnet `json:"subnets,omitempty" doc:"Each needs name and zone. Without cidr it gets 256 addresses."`

	At yamlfile.Position `json:"-"`
}

// Summary implements Action.
func (a *AddVPC) Summary() string { return "addVPC " + a.Name }

func (a *AddVPC) validate(v *validator) {
	v.cloud(a.At, ibmCloud)
	v.ibmName(a.At.Field("name"), vpcKind, a.Name)
	v.createOnce(a.At.Field("name"), vpcKind, "", a.Name)
	for i, s := range a.Subnets {
		v.ibmName(s.At.Field("name"), "subnet", s.Name)
		v.cidr(s.At, s.CIDR)
		if zone := slices.Index(ibmZones, s.Zone); zone < 0 {
			v.addf(s.At.Field("zone"), "%q is not a zone of %s; %s", s.Zone, IBMRegion, yamlfile.Suggest(s.Zone, ibmZones))
		} else if cidr, err := netip.ParsePrefix(s.CIDR); err == nil {
			if prefix := IBMAddressPrefix(zone); cidr.Bits() < prefix.Bits() || !prefix.Contains(cidr.Addr()) {
				v.addf(s.At.Field("cidr"), "%s is not in zone %s; use a part of %s", cidr, s.Zone, prefix)
			}
		}
		for _, earlier := range a.Subnets[:i] {
			if earlier.Name == s.Name || overlap(earlier.CIDR, s.CIDR) {
				v.addf(s.At, "this subnet's name or CIDR clashes with that on line %d; change one of them", earlier.At.Line)
			}
		}
	}
}

// IBMAddressPrefix returns the address prefix of the nth zone of IBMRegion, from 0.
func IBMAddressPrefix(zone int) netip.Prefix {
	return netip.PrefixFrom(netip.AddrFrom4([4]byte{10, 244, byte(64 * zone), 0}), 18)
}

func overlap(a, b string) bool {
	first, _ := netip.ParsePrefix(a)
	second, _ := netip.ParsePrefix(b)
	return first.Overlaps(second) // False if either is not valid.
}

// ibmName checks and claims a name. All the scenarios of an environment share
// one account, in which CAPIBM adopts whatever has the name that it wants.
func (v *validator) ibmName(at yamlfile.Position, kind, name string) {
	if !ibmName.MatchString(name) {
		v.addf(at, "%q is not a valid %s name; use up to 63 lower-case letters, digits and dashes, beginning with a letter", name, kind)
	}
	v.claim("IBM "+kind, name)
}

func (v *validator) cidr(at yamlfile.Position, text string) {
	if cidr, err := netip.ParsePrefix(text); at.Has("cidr") && (err != nil || !cidr.Addr().Is4() || cidr != cidr.Masked() || cidr.Bits() > 29) {
		v.addf(at.Field("cidr"), "%q is not an IPv4 network of at least 8 addresses; write one such as 10.244.0.0/24", text)
	}
}

// validateIBM leaves zones and duplicate names for the provider and the cloud to refuse.
func (a *AddCluster) validateIBM(v *validator) {
	if v.provider.Cloud != ibmCloud {
		v.supports(a.At, a.Subnets == nil && a.VPC == "", "the vpc and subnets of addCluster")
		return
	}
	v.claim("IBM cluster", a.Name)
	vpc := cmp.Or(a.VPC, a.Name+"-vpc")
	v.ibmName(a.At.Field("vpc"), vpcKind, vpc)
	v.create(a.At, vpcKind, "", vpc)
	for i, s := range a.Subnets {
		v.ibmName(s.At.Field("name"), "subnet", cmp.Or(s.Name, fmt.Sprintf("%s-vpcsubnet-%d", a.Name, i)))
		v.cidr(s.At, s.CIDR)
	}
	if len(a.Subnets) == 0 {
		for _, zone := range ibmZones {
			v.claim("IBM subnet", a.Name+"-vpcsubnet-"+zone)
		}
	}
	for kind := range a.Patches {
		v.writesIBM(kind)
	}
}

// writesIBM notes a free-form write to an object. If the object can hold cloud
// names, they cannot be claimed one by one, so the whole account is.
func (v *validator) writesIBM(kind string) {
	if v.provider.Cloud == ibmCloud && slices.Contains(v.provider.ClusterKinds, kind) {
		v.needs.Exclusive = true
	}
}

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

func (s *Subnets) describe(e *Expect) string {
	subject := e.Cluster + in(e.Namespace)
	if e.VPC != "" {
		subject = "VPC " + e.VPC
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

func (s *Subnets) validateIn(v *validator, e *Expect) {
	v.cloud(e.At.Field("subnets"), ibmCloud)
	switch {
	case (e.VPC == "") == (e.Cluster == "") || e.Object != nil:
		v.addf(e.At.Field("subnets"), "subnets needs one of cluster and vpc, and no object")
	case e.Cluster != "":
		e.aboutCluster(v, "subnets")
	default:
		v.existing(e.At.Field("vpc"), vpcKind, vpcKind, "", e.VPC)
	}
	for i, subnet := range *s {
		v.cidr(subnet.At, subnet.CIDR)
		if slices.ContainsFunc((*s)[:i], func(earlier ExpectedSubnet) bool { return earlier.Name == subnet.Name }) {
			v.addf(subnet.At, "subnets names %q twice; remove one", subnet.Name)
		}
	}
}

// IBMFault makes one route of IBM Cloud misbehave.
type IBMFault RouteFault

// IBMRoutes are the routes of the simulated IBM Cloud.
var IBMRoutes = Routes{
	Slow: []string{
		"CreateDHCPServer", "CreateLoadBalancer", "CreateResourceInstance", "CreateSubnet", "CreateTransitGateway",
		"CreateTransitGatewayConnection", "CreateVPC",
	},
	Others: []string{
		"CreateSecurityGroupRule", "DeleteDHCPServer", "DeleteLoadBalancer", "DeleteResourceInstance", "DeleteSubnet", "DeleteTransitGateway",
		"DeleteTransitGatewayConnection", "DeleteVPC", "GetDHCPServer", "GetDatacenter", "GetLoadBalancer", "GetNetwork", "GetResourceInstance",
		"GetSubnet", "GetToken", "GetTransitGateway", "GetTransitGatewayConnection", "GetVPC", "ListDHCPServers", "ListLoadBalancers",
		"ListNetworks", "ListResourceGroups", "ListResourceInstances", "ListSubnets", "ListTransitGatewayConnections", "ListTransitGateways",
		"ListVPCAddressPrefixes", "ListVPCs",
	},
}

// Summary implements Action.
func (f *IBMFault) Summary() string { return (*RouteFault)(f).describe("IBM Cloud's") }

func (f *IBMFault) validate(v *validator) {
	v.cloud(f.At, ibmCloud)
	(*RouteFault)(f).check(v, IBMRoutes)
	// The fault would reach every scenario that shares the account.
	v.needs.Exclusive = true
}
