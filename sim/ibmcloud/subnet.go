package ibmcloud

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/bits"
	"net/netip"
	"slices"
	"time"

	"github.com/capi-sim/simctl/sim/rest"
)

// maxSubnetBits is the prefix length of the smallest subnet.
const maxSubnetBits = 29

// Subnet is a subnet of a VPC.
type Subnet struct {
	ID, Name string
	// ResourceGroup and VPC are names.
	ResourceGroup, VPC string
	VPCID              string
	Zone               string
	CIDR               netip.Prefix
	// Added is set if AddSubnet made it, and not a call to the API.
	Added bool
}

// subnet has its region as its scope.
type subnet struct {
	resource
	vpc     *vpc
	zone    string
	cidr    netip.Prefix
	gateway *publicGateway
}

type subnetWire struct {
	reference
	CRN       string    `json:"crn"`
	Status    string    `json:"status"`
	CIDR      string    `json:"ipv4_cidr_block"`
	Addresses int       `json:"total_ipv4_address_count"`
	Zone      reference `json:"zone"`
	VPC       reference `json:"vpc"`
	Group     reference `json:"resource_group"`
}

func (s *subnet) wire() subnetWire {
	return subnetWire{
		s.reference(), s.crn(), s.state("pending", "available"), s.cidr.String(), 1 << (32 - s.cidr.Bits()),
		reference{Name: s.zone}, s.vpc.reference(), s.group.reference(),
	}
}

func (s *subnet) public() Subnet {
	return Subnet{ID: s.id, Name: s.name, ResourceGroup: s.group.name, VPC: s.vpc.name, VPCID: s.vpc.id, Zone: s.zone, CIDR: s.cidr, Added: s.added}
}

// Subnets returns every subnet of the account, oldest first.
func (c *Cloud) Subnets() []Subnet {
	c.mu.Lock()
	defer c.mu.Unlock()
	return wires(c.subnets, (*subnet).public)
}

// AddSubnet creates a subnet in an existing VPC of its resource group. It
// reads the names, the zone, the CIDR and any ID; without a CIDR the subnet gets 256 addresses.
// A CIDR outside the region's prefixes becomes a further prefix of the
// VPC, as when its owner brings their own addresses.
func (c *Cloud) AddSubnet(want Subnet) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	v := c.vpcs.first(func(v *vpc) bool { return v.name == want.VPC && v.group.name == want.ResourceGroup })
	if v == nil {
		return fmt.Errorf("there is no VPC %q in resource group %q", want.VPC, want.ResourceGroup)
	}
	own := want.CIDR.IsValid() && zoneContaining(v.scope, want.CIDR) == ""
	s, err := c.addSubnet(v, v.group, subnetSpec{name: want.Name, zone: want.Zone, cidr: want.CIDR, addresses: 256, own: own})
	if err != nil {
		return err
	}
	s.added, s.id = true, cmp.Or(want.ID, s.id)
	if own {
		v.brought = append(v.brought, &zonePrefix{resource{id: s.id + "-prefix", name: s.zone, serial: len(zonesOf(v.scope)) + len(v.brought)}, s.cidr.String()})
	}
	return nil
}

// subnetSpec asks for a CIDR, or if that is not valid, for a number of addresses.
type subnetSpec struct {
	name, zone string
	cidr       netip.Prefix
	addresses  uint
	pending    time.Duration
	// own makes the CIDR its own address prefix.
	own bool
}

func (c *Cloud) addSubnet(v *vpc, g *group, spec subnetSpec) (*subnet, error) {
	siblings := c.subnetsOf(v)
	if err := checkName(siblings, "subnet", spec.name); err != nil {
		return nil, err
	}
	prefix, err := AddressPrefix(v.scope, spec.zone)
	if err != nil {
		return nil, invalid("%v", err)
	}
	if spec.own {
		prefix = spec.cidr
	}
	if spec.cidr.IsValid() {
		err = checkCIDR(spec.cidr, prefix, siblings)
	} else {
		spec.cidr, err = allocate(spec.addresses, prefix, siblings)
	}
	if err != nil {
		return nil, err
	}
	s := &subnet{resource: c.newResource(spec.name, v.scope, g, spec.pending), vpc: v, zone: spec.zone, cidr: spec.cidr}
	s.kind, c.subnets = "subnet", append(c.subnets, s)
	return s, nil
}

func (c *Cloud) subnetsOf(v *vpc) table[*subnet] {
	return c.subnets.where(func(s *subnet) bool { return s.vpc == v })
}

func overlapping(cidr netip.Prefix, subnets table[*subnet]) *subnet {
	return subnets.first(func(s *subnet) bool { return s.cidr.Overlaps(cidr) })
}

func checkCIDR(cidr, prefix netip.Prefix, siblings table[*subnet]) error {
	if cidr != cidr.Masked() || cidr.Bits() > maxSubnetBits {
		return invalid("CIDR %s is not a network of at least 8 addresses", cidr)
	}
	if cidr.Bits() < prefix.Bits() || !prefix.Contains(cidr.Addr()) {
		return invalid("CIDR %s is not within the zone's address prefix %s", cidr, prefix)
	}
	if other := overlapping(cidr, siblings); other != nil {
		return conflict("subnet_conflict", "CIDR %s overlaps %s of subnet %s in %s", cidr, other.cidr, other.name, other.zone)
	}
	return nil
}

// allocate returns the lowest free block of a size within a prefix.
func allocate(addresses uint, prefix netip.Prefix, siblings table[*subnet]) (netip.Prefix, error) {
	length := 32 - bits.TrailingZeros(addresses)
	if bits.OnesCount(addresses) != 1 || length > maxSubnetBits || length < prefix.Bits() {
		return netip.Prefix{}, invalid("the address count must be a power of 2 from 8 to %d, not %d", 1<<(32-prefix.Bits()), addresses)
	}
	for address := prefix.Addr().As4(); prefix.Contains(netip.AddrFrom4(address)); {
		if block := netip.PrefixFrom(netip.AddrFrom4(address), length); overlapping(block, siblings) == nil {
			return block, nil
		}
		binary.BigEndian.PutUint32(address[:], binary.BigEndian.Uint32(address[:])+uint32(addresses))
	}
	return netip.Prefix{}, conflict("subnet_no_space", "address prefix %s has no free block of %d addresses", prefix, addresses)
}

func (c *Cloud) subnetRoutes() []rest.Route {
	return []rest.Route{
		{Name: "ListSubnets", Pattern: "GET vpc/v1/subnets", Handle: c.listSubnets},
		{Name: "CreateSubnet", Pattern: "POST vpc/v1/subnets", Handle: creating(c, c.createSubnet), Slow: true},
		{Name: "GetSubnet", Pattern: "GET vpc/v1/subnets/{id}", Handle: show(c.subnet, (*subnet).wire)},
		{Name: "DeleteSubnet", Pattern: "DELETE vpc/v1/subnets/{id}", Handle: rest.With(c.subnet, c.deleteSubnet)},
	}
}

func (c *Cloud) subnet(r *rest.Request) (*subnet, error) {
	return c.subnets.in(regionOf(r)).get(r, "subnet", r.PathValue("id"))
}

func (c *Cloud) listSubnets(r *rest.Request) (rest.Reply, error) {
	subnets := c.subnets.in(regionOf(r)).where(func(s *subnet) bool {
		return matches(r, "vpc.id", s.vpc.id) && matches(r, "vpc.name", s.vpc.name) && matches(r, "vpc.crn", s.vpc.crn()) &&
			matches(r, "zone.name", s.zone) && matches(r, "resource_group.id", s.group.id)
	})
	return collection(r, "subnets", subnets, (*subnet).wire)
}

type newSubnet struct {
	newObject
	VPC, Zone reference
	Gateway   *reference   `json:"public_gateway"`
	CIDR      netip.Prefix `json:"ipv4_cidr_block"`
	Addresses uint         `json:"total_ipv4_address_count"`
}

func (c *Cloud) createSubnet(r *rest.Request, body newSubnet, g *group) (rest.Reply, error) {
	v, err := c.vpcs.in(regionOf(r)).get(r, "VPC", body.VPC.ID)
	if err != nil {
		return rest.Reply{}, err
	}
	if body.CIDR.IsValid() == (body.Addresses != 0) {
		return rest.Reply{}, invalid("give one of ipv4_cidr_block and total_ipv4_address_count")
	}
	if body.Zone.Name == "" {
		body.Zone.Name = zoneContaining(v.scope, body.CIDR)
	}
	var gateway *publicGateway
	if body.Gateway != nil {
		if gateway, err = c.gatewayFor(r, v, body.Zone.Name, body.Gateway.ID); err != nil {
			return rest.Reply{}, err
		}
	}
	s, err := c.addSubnet(v, g, subnetSpec{body.Name, body.Zone.Name, body.CIDR, body.Addresses, r.Pending, false})
	if err != nil {
		return rest.Reply{}, err
	}
	s.gateway = gateway
	return created(s.wire())
}

// zoneContaining returns the zone whose address prefix holds the start of a CIDR, if any.
func zoneContaining(region string, cidr netip.Prefix) string {
	for _, zone := range zonesOf(region) {
		if prefix, err := AddressPrefix(region, zone); err == nil && prefix.Contains(cidr.Addr()) {
			return zone
		}
	}
	return ""
}

func (c *Cloud) deleteSubnet(_ *rest.Request, s *subnet) (rest.Reply, error) {
	if b := c.standing().first(func(b *balancer) bool { return slices.Contains(b.subnets, s) }); b != nil {
		return rest.Reply{}, conflict("subnet_in_use", "subnet %s is used by load balancer %s", s.name, b.name)
	}
	if i := c.instances.first(func(i *instance) bool { return i.subnet == s }); i != nil {
		return rest.Reply{}, conflict("subnet_in_use", "subnet %s is used by instance %s", s.name, i.name)
	}
	c.subnets.remove(s)
	return deleted()
}
