package ibmcloud

import (
	"net/http"

	"github.com/capi-sim/simctl/sim/rest"
)

// publicGateway leads out of one zone of a VPC. Its scope is its region.
type publicGateway struct {
	resource
	vpc  *vpc
	zone string
}

type publicGatewayWire struct {
	reference
	CRN    string    `json:"crn"`
	Status string    `json:"status"`
	Zone   reference `json:"zone"`
	VPC    reference `json:"vpc"`
}

func (g *publicGateway) wire() publicGatewayWire {
	return publicGatewayWire{g.reference(), g.crn(), "available", reference{Name: g.zone}, g.vpc.reference()}
}

func (c *Cloud) publicGatewayRoutes() []rest.Route {
	const all, ofSubnet = " vpc/v1/public_gateways", " vpc/v1/subnets/{id}/public_gateway"
	return []rest.Route{
		{Name: "ListPublicGateways", Pattern: "GET" + all, Handle: func(r *rest.Request) (rest.Reply, error) {
			gateways := c.publicGateways.in(regionOf(r)).where(func(g *publicGateway) bool { return matches(r, "resource_group.id", g.group.id) })
			return collection(r, "public_gateways", gateways, (*publicGateway).wire)
		}},
		{Name: "CreatePublicGateway", Pattern: "POST" + all, Handle: creating(c, c.createPublicGateway)},
		{Name: "DeletePublicGateway", Pattern: "DELETE" + all + "/{id}", Handle: c.deletePublicGateway},
		{Name: "GetSubnetPublicGateway", Pattern: "GET" + ofSubnet, Handle: show(c.subnetWithGateway, func(s *subnet) publicGatewayWire { return s.gateway.wire() })},
		{Name: "SetSubnetPublicGateway", Pattern: "PUT" + ofSubnet, Handle: rest.With(c.subnet, c.setPublicGateway)},
		{Name: "UnsetSubnetPublicGateway", Pattern: "DELETE" + ofSubnet, Handle: rest.With(c.subnetWithGateway, func(_ *rest.Request, s *subnet) (rest.Reply, error) {
			s.gateway = nil
			return deleted()
		})},
	}
}

type newPublicGateway struct {
	newObject
	VPC, Zone reference
}

func (c *Cloud) createPublicGateway(r *rest.Request, body newPublicGateway, owner *group) (rest.Reply, error) {
	v, err := c.vpcs.in(regionOf(r)).get(r, "VPC", body.VPC.ID)
	if err != nil {
		return rest.Reply{}, err
	}
	if err := checkZone(r, body.Zone.Name); err != nil {
		return rest.Reply{}, err
	}
	if c.publicGateways.first(func(g *publicGateway) bool { return g.vpc == v && g.zone == body.Zone.Name }) != nil {
		return rest.Reply{}, invalid("VPC %s already has a public gateway in %s", v.name, body.Zone.Name)
	}
	g := &publicGateway{c.newResource(body.Name, v.scope, owner, 0), v, body.Zone.Name}
	g.kind, c.publicGateways = "public-gateway", append(c.publicGateways, g)
	return created(g.wire())
}

func (c *Cloud) deletePublicGateway(r *rest.Request) (rest.Reply, error) {
	g, err := c.publicGateways.in(regionOf(r)).get(r, "public gateway", r.PathValue("id"))
	if err != nil {
		return rest.Reply{}, err
	}
	if s := c.subnets.first(func(s *subnet) bool { return s.gateway == g }); s != nil {
		return rest.Reply{}, conflict("public_gateway_in_use", "public gateway %s is attached to subnet %s", g.name, s.name)
	}
	c.publicGateways.remove(g)
	return deleted()
}

// gatewayFor returns the public gateway with an ID, if a subnet in a VPC and a zone can have it.
func (c *Cloud) gatewayFor(r *rest.Request, v *vpc, zone, id string) (*publicGateway, error) {
	g, err := c.publicGateways.in(v.scope).get(r, "public gateway", id)
	if err == nil && (g.vpc != v || g.zone != zone) {
		return nil, invalid("public gateway %s is in %s of VPC %s, and the subnet in %s of VPC %s", g.name, g.zone, g.vpc.name, zone, v.name)
	}
	return g, err
}

func (c *Cloud) setPublicGateway(r *rest.Request, s *subnet) (rest.Reply, error) {
	var body reference
	if err := r.Decode(&body); err != nil {
		return rest.Reply{}, err
	}
	g, err := c.gatewayFor(r, s.vpc, s.zone, body.ID)
	if err != nil {
		return rest.Reply{}, err
	}
	s.gateway = g
	return created(g.wire())
}

func (c *Cloud) subnetWithGateway(r *rest.Request) (*subnet, error) {
	s, err := c.subnet(r)
	if err == nil && s.gateway == nil {
		return nil, rest.Errorf(http.StatusNotFound, "not_found", "subnet %s has no public gateway", s.name)
	}
	return s, err
}
