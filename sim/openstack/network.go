package openstack

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/sim/rest"
)

const networkPath = "/networking"

type network struct {
	resource
	Status  string   `json:"status"`
	Subnets []string `json:"subnets"`
}

type subnet struct {
	resource
	NetworkID string       `json:"network_id"`
	CIDR      netip.Prefix `json:"cidr"`
	IPVersion int          `json:"ip_version"`
	Gateway   netip.Addr   `json:"gateway_ip"`
}

type port struct {
	resource
	NetworkID   string    `json:"network_id"`
	Description string    `json:"description"`
	FixedIPs    []fixedIP `json:"fixed_ips"`
	// DeviceID is the ID of its server, if it has one.
	DeviceID       string   `json:"device_id"`
	SecurityGroups []string `json:"security_groups"`
}

type fixedIP struct {
	SubnetID string     `json:"subnet_id"`
	Address  netip.Addr `json:"ip_address"`
}

func (c *Cloud) makeNetwork() {
	cidr := netip.MustParsePrefix("10.6.0.0/16")
	c.network = network{resource: newResource(Network), Status: "ACTIVE"}
	c.subnet = subnet{newResource(Network + "-subnet"), c.network.ID, cidr, 4, cidr.Addr().Next()}
	c.network.Subnets = []string{c.subnet.ID}
}

func (c *Cloud) networkRoutes() []rest.Route {
	const api = " " + networkPath + "/v2.0"
	none := func(name string) rest.Handler {
		return func(*rest.Request) (rest.Reply, error) { return reply(http.StatusOK, name, []resource{}) }
	}
	return []rest.Route{
		{Name: "ListNetworkVersions", Pattern: "GET " + networkPath + "/{$}", Handle: c.versions(http.StatusOK, "v2.0", networkPath+"/v2.0"), Public: true},
		{Name: "ListExtensions", Pattern: "GET" + api + "/extensions", Handle: none("extensions")},
		{Name: "ListSecurityGroups", Pattern: "GET" + api + "/security-groups", Handle: none("security_groups")},
		{Name: "ListNetworks", Pattern: "GET" + api + "/networks", Handle: func(r *rest.Request) (rest.Reply, error) {
			return list(r, "networks", []network{c.network}, filters[network]{
				"router:external": func(_ network, external string) bool { return strings.EqualFold(external, "false") },
			})
		}},
		{Name: "GetNetwork", Pattern: "GET" + api + "/networks/{id}", Handle: func(r *rest.Request) (rest.Reply, error) { return show(r, "Network", "network", c.network) }},
		{Name: "ListSubnets", Pattern: "GET" + api + "/subnets", Handle: func(r *rest.Request) (rest.Reply, error) {
			return list(r, "subnets", []subnet{c.subnet}, filters[subnet]{"network_id": func(s subnet, id string) bool { return s.NetworkID == id }})
		}},
		{Name: "GetSubnet", Pattern: "GET" + api + "/subnets/{id}", Handle: func(r *rest.Request) (rest.Reply, error) { return show(r, "Subnet", "subnet", c.subnet) }},
		{Name: "ListPorts", Pattern: "GET" + api + "/ports", Handle: func(r *rest.Request) (rest.Reply, error) {
			return list(r, "ports", c.ports, filters[*port]{
				"network_id": func(p *port, id string) bool { return p.NetworkID == id },
				"device_id":  func(p *port, id string) bool { return p.DeviceID == id },
			})
		}},
		{Name: "CreatePort", Pattern: "POST" + api + "/ports", Handle: rest.WithBody(c.createPort)},
		{Name: "DeletePort", Pattern: "DELETE" + api + "/ports/{id}", Handle: c.deletePort},
	}
}

func (c *Cloud) createPort(r *rest.Request, body struct{ Port port }) (rest.Reply, error) {
	p := &body.Port
	switch r.Target = p.Name; {
	case p.NetworkID != c.network.ID:
		return rest.Reply{}, notFound("Network", p.NetworkID)
	case len(p.SecurityGroups) > 0:
		return rest.Reply{}, notFound("SecurityGroup", p.SecurityGroups[0])
	case len(p.FixedIPs) > 1 || len(p.FixedIPs) == 1 && p.FixedIPs[0].Address.IsValid():
		return rest.Reply{}, rest.Unmodelled("ports with several addresses, or with one that the caller chooses")
	case len(p.FixedIPs) == 1 && p.FixedIPs[0].SubnetID != c.subnet.ID:
		return rest.Reply{}, notFound("Subnet", p.FixedIPs[0].SubnetID)
	}
	// Ports are in the order of their making, so the last has the highest address.
	address := c.subnet.Gateway
	if len(c.ports) > 0 {
		address = c.ports[len(c.ports)-1].FixedIPs[0].Address
	}
	p.resource, p.FixedIPs, p.SecurityGroups = newResource(p.Name), []fixedIP{{c.subnet.ID, address.Next()}}, []string{}
	c.ports = append(c.ports, p)
	return reply(http.StatusCreated, "port", p)
}

func (c *Cloud) deletePort(r *rest.Request) (rest.Reply, error) {
	p, err := find("Port", r.PathValue("id"), c.ports...)
	if err != nil {
		return rest.Reply{}, err
	}
	r.Target = p.Name
	c.ports = slices.DeleteFunc(c.ports, func(other *port) bool { return other == p })
	return rest.Reply{Status: http.StatusNoContent}, nil
}

func (c *Cloud) portsOf(s *server) []*port {
	return slices.DeleteFunc(slices.Clone(c.ports), func(p *port) bool { return p.DeviceID != s.ID })
}
