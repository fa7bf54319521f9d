package ibmcloud

import "github.com/capi-sim/simctl/sim/rest"

// gateway is a transit gateway.
type gateway struct {
	resource
	location string
	global   bool
}

type gatewayWire struct {
	reference
	Location string    `json:"location"`
	Global   bool      `json:"global"`
	Status   string    `json:"status"`
	Group    reference `json:"resource_group"`
}

func (g *gateway) wire() gatewayWire {
	return gatewayWire{g.reference(), g.location, g.global, g.state("pending", "available"), reference{ID: g.group.id}}
}

// connection joins a VPC or a workspace to the gateway that is its scope.
type connection struct {
	resource
	networkType, networkCRN string
}

type connectionWire struct {
	reference
	NetworkType string `json:"network_type"`
	NetworkCRN  string `json:"network_id"`
	Status      string `json:"status"`
}

func (n *connection) wire() connectionWire {
	return connectionWire{n.reference(), n.networkType, n.networkCRN, n.state("pending", "attached")}
}

func (c *Cloud) gatewayRoutes() []rest.Route {
	const all, one = " transit/v1/transit_gateways", " transit/v1/transit_gateways/{gateway}"
	return []rest.Route{
		{Name: "ListTransitGateways", Pattern: "GET" + all, Handle: c.listGateways},
		{Name: "CreateTransitGateway", Pattern: "POST" + all, Handle: creating(c, c.createGateway), Slow: true},
		{Name: "GetTransitGateway", Pattern: "GET" + one, Handle: show(c.gateway, (*gateway).wire)},
		{Name: "DeleteTransitGateway", Pattern: "DELETE" + one, Handle: rest.With(c.gateway, c.deleteGateway)},
		{Name: "ListTransitGatewayConnections", Pattern: "GET" + one + "/connections", Handle: rest.With(c.gateway, c.listConnections)},
		{Name: "CreateTransitGatewayConnection", Pattern: "POST" + one + "/connections", Handle: rest.With(c.gateway, c.createConnection), Slow: true},
		{Name: "GetTransitGatewayConnection", Pattern: "GET" + one + "/connections/{id}", Handle: show(c.connection, (*connection).wire)},
		{Name: "DeleteTransitGatewayConnection", Pattern: "DELETE" + one + "/connections/{id}", Handle: rest.With(c.connection, c.deleteConnection)},
	}
}

func (c *Cloud) gateway(r *rest.Request) (*gateway, error) {
	return c.gateways.get(r, "transit gateway", r.PathValue("gateway"))
}

func (c *Cloud) listGateways(r *rest.Request) (rest.Reply, error) {
	return collection(r, "transit_gateways", c.gateways, (*gateway).wire)
}

type newGateway struct {
	newObject
	Location string
	Global   bool
}

func (c *Cloud) createGateway(r *rest.Request, body newGateway, owner *group) (rest.Reply, error) {
	if err := checkName(c.gateways, "transit gateway", body.Name); err != nil {
		return rest.Reply{}, err
	}
	if zonesOf(body.Location) == nil {
		return rest.Reply{}, invalid("%q is not a location", body.Location)
	}
	g := &gateway{resource: c.newResource(body.Name, "", owner, r.Pending), location: body.Location, global: body.Global}
	c.gateways = append(c.gateways, g)
	return created(g.wire())
}

func (c *Cloud) deleteGateway(_ *rest.Request, g *gateway) (rest.Reply, error) {
	if left := c.connections.in(g.id); len(left) > 0 {
		return rest.Reply{}, conflict("gateway_in_use", "transit gateway %s still has connection %s", g.name, left[0].name)
	}
	c.gateways.remove(g)
	return deleted()
}

func (c *Cloud) connection(r *rest.Request) (*connection, error) {
	return c.connections.in(r.PathValue("gateway")).get(r, "connection", r.PathValue("id"))
}

func (c *Cloud) listConnections(r *rest.Request, g *gateway) (rest.Reply, error) {
	return collection(r, "connections", c.connections.in(g.id), (*connection).wire)
}

func (c *Cloud) createConnection(r *rest.Request, g *gateway) (rest.Reply, error) {
	var body connectionWire
	if err := r.Decode(&body); err != nil {
		return rest.Reply{}, err
	}
	if err := checkName(c.connections.in(g.id), "connection", body.Name); err != nil {
		return rest.Reply{}, err
	}
	var exists bool
	switch body.NetworkType {
	case "vpc":
		exists = c.vpcs.first(func(v *vpc) bool { return v.crn() == body.NetworkCRN }) != nil
	case "power_virtual_server":
		exists = c.workspaces.first(func(w *workspace) bool { return !w.removed && w.crn() == body.NetworkCRN }) != nil
	default:
		return rest.Reply{}, rest.Unmodelled("connections of type %q", body.NetworkType)
	}
	if !exists {
		return rest.Reply{}, invalid("there is no %s with CRN %s", body.NetworkType, body.NetworkCRN)
	}
	n := &connection{c.newResource(body.Name, g.id, g.group, r.Pending), body.NetworkType, body.NetworkCRN}
	c.connections = append(c.connections, n)
	return created(n.wire())
}

func (c *Cloud) deleteConnection(_ *rest.Request, n *connection) (rest.Reply, error) {
	c.connections.remove(n)
	return deleted()
}

// checkDetached refuses the deletion of a network that a gateway is connected to.
func (c *Cloud) checkDetached(networkCRN, name string) error {
	if n := c.connections.first(func(n *connection) bool { return n.networkCRN == networkCRN }); n != nil {
		return conflict("network_in_use", "%s is attached to a transit gateway by connection %s", name, n.name)
	}
	return nil
}
