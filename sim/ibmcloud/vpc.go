package ibmcloud

import (
	"fmt"
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/capi-sim/simctl/sim/rest"
)

// vpc has its region as its scope.
type vpc struct {
	resource
	securityGroupID string
	// brought holds the address prefixes that are not default ones.
	brought table[*zonePrefix]
}

type vpcWire struct {
	reference
	CRN           string    `json:"crn"`
	Status        string    `json:"status"`
	Group         reference `json:"resource_group"`
	SecurityGroup reference `json:"default_security_group"`
}

func (v *vpc) wire() vpcWire {
	return vpcWire{v.reference(), v.crn(), v.state("pending", "available"), v.group.reference(), reference{ID: v.securityGroupID}}
}

// AddVPC creates a VPC, with an address prefix in each zone, in an existing resource group.
func (c *Cloud) AddVPC(resourceGroup, region, name string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	g := c.groups.named(resourceGroup)
	if g == nil {
		return fmt.Errorf("there is no resource group %q", resourceGroup)
	}
	if zonesOf(region) == nil {
		return fmt.Errorf("there is no region %q", region)
	}
	v, err := c.addVPC(g, region, name, 0)
	if err == nil {
		v.added = true
	}
	return err
}

func (c *Cloud) addVPC(g *group, region, name string, pending time.Duration) (*vpc, error) {
	if err := checkName(c.vpcs.in(region), "VPC", name); err != nil {
		return nil, err
	}
	v := &vpc{resource: c.newResource(name, region, g, pending), securityGroupID: uuid.NewString()}
	v.kind, c.vpcs = "vpc", append(c.vpcs, v)
	return v, nil
}

func (c *Cloud) vpcRoutes() []rest.Route {
	return []rest.Route{
		{Name: "ListRegionZones", Pattern: "GET vpc/v1/regions/{region}/zones", Handle: listZones},
		{Name: "ListVPCs", Pattern: "GET vpc/v1/vpcs", Handle: c.listVPCs},
		{Name: "CreateVPC", Pattern: "POST vpc/v1/vpcs", Handle: creating(c, c.createVPC), Slow: true},
		{Name: "GetVPC", Pattern: "GET vpc/v1/vpcs/{id}", Handle: show(c.vpc, (*vpc).wire)},
		{Name: "DeleteVPC", Pattern: "DELETE vpc/v1/vpcs/{id}", Handle: rest.With(c.vpc, c.deleteVPC)},
		{Name: "ListVPCAddressPrefixes", Pattern: "GET vpc/v1/vpcs/{id}/address_prefixes", Handle: rest.With(c.vpc, c.listAddressPrefixes)},
		{Name: "CreateSecurityGroupRule", Pattern: "POST vpc/v1/security_groups/{id}/rules", Handle: c.createRule},
	}
}

func (c *Cloud) vpc(r *rest.Request) (*vpc, error) {
	return c.vpcs.in(regionOf(r)).get(r, "VPC", r.PathValue("id"))
}

func (c *Cloud) listVPCs(r *rest.Request) (rest.Reply, error) {
	vpcs := c.vpcs.in(regionOf(r)).where(func(v *vpc) bool { return matches(r, "resource_group.id", v.group.id) })
	return collection(r, "vpcs", vpcs, (*vpc).wire)
}

type newVPC struct {
	newObject
	Prefixes string `json:"address_prefix_management"`
}

func (c *Cloud) createVPC(r *rest.Request, body newVPC, g *group) (rest.Reply, error) {
	if body.Prefixes == "manual" {
		return rest.Reply{}, rest.Unmodelled("manual address prefixes")
	}
	v, err := c.addVPC(g, regionOf(r), body.Name, r.Pending)
	if err != nil {
		return rest.Reply{}, err
	}
	return created(v.wire())
}

func (c *Cloud) deleteVPC(_ *rest.Request, v *vpc) (rest.Reply, error) {
	if subnets := c.subnetsOf(v); len(subnets) > 0 {
		return rest.Reply{}, conflict("vpc_in_use", "VPC %s still has subnet %s", v.name, subnets[0].name)
	}
	if g := c.publicGateways.first(func(g *publicGateway) bool { return g.vpc == v }); g != nil {
		return rest.Reply{}, conflict("vpc_in_use", "VPC %s still has public gateway %s", v.name, g.name)
	}
	if err := c.checkDetached(v.crn(), v.name); err != nil {
		return rest.Reply{}, err
	}
	c.vpcs.remove(v)
	return deleted()
}

type zonePrefix struct {
	resource
	cidr string
}

type prefixWire struct {
	reference
	CIDR      string    `json:"cidr"`
	Zone      reference `json:"zone"`
	IsDefault bool      `json:"is_default"`
}

func (c *Cloud) listAddressPrefixes(r *rest.Request, v *vpc) (rest.Reply, error) {
	var prefixes table[*zonePrefix]
	for i, zone := range zonesOf(v.scope) {
		prefix, err := AddressPrefix(v.scope, zone)
		if err != nil {
			return rest.Reply{}, err
		}
		prefixes = append(prefixes, &zonePrefix{resource{id: v.id + "-" + zone, name: zone, serial: i}, prefix.String()})
	}
	return collection(r, "address_prefixes", append(prefixes, v.brought...), func(p *zonePrefix) prefixWire {
		return prefixWire{p.reference(), p.cidr, reference{Name: p.name}, p.serial < len(prefixes)}
	})
}

// createRule accepts a rule for a VPC's default security group. Nothing reads rules, so it is not kept.
func (c *Cloud) createRule(r *rest.Request) (rest.Reply, error) {
	v := c.vpcs.in(regionOf(r)).first(func(v *vpc) bool { return v.securityGroupID == r.PathValue("id") })
	if v == nil {
		return rest.Reply{}, rest.Errorf(http.StatusNotFound, "not_found", "security group does not exist: %s", r.PathValue("id"))
	}
	r.Target, r.Owner = v.name, v.group.name
	var rule struct {
		ID        string `json:"id"`
		Direction string `json:"direction"`
		Protocol  string `json:"protocol"`
		PortMin   int    `json:"port_min,omitempty"`
		PortMax   int    `json:"port_max,omitempty"`
	}
	if err := r.Decode(&rule); err != nil {
		return rest.Reply{}, err
	}
	rule.ID = uuid.NewString()
	return created(rule)
}
