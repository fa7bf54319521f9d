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

	// last is the highest address that has been given out.
	last netip.Addr
}

type port struct {
	resource
	NetworkID   string    `json:"network_id"`
	Description string    `json:"description"`
	FixedIPs    []fixedIP `json:"fixed_ips"`
	// DeviceID is the ID of its server, if it has one.
	DeviceID       string   `json:"device_id"`
	SecurityGroups []string `json:"security_groups"`
	Host           string   `json:"binding:host_id"`

	// network and subnets are names.
	network string
	subnets []string
}

type trunk struct {
	resource
	PortID string `json:"port_id"`
}

type fixedIP struct {
	SubnetID string     `json:"subnet_id"`
	Address  netip.Addr `json:"ip_address"`
}

func (c *Cloud) addNetwork(name string, subnets ...string) {
	n := network{resource: newResource(name), Status: active}
	for _, name := range subnets {
		cidr := netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(4 + len(c.subnets))}), 16)
		s := &subnet{newResource(name), n.ID, cidr, 4, cidr.Addr().Next(), cidr.Addr().Next()}
		c.subnets, n.Subnets = append(c.subnets, s), append(n.Subnets, s.ID)
	}
	c.networks = append(c.networks, n)
}

func (c *Cloud) networkRoutes() []rest.Route {
	const api = " " + networkPath + "/v2.0"
	none := func(name string) rest.Handler {
		return func(*rest.Request) (rest.Reply, error) { return reply(http.StatusOK, name, []resource{}) }
	}
	return []rest.Route{
		{Name: "ListNetworkVersions", Pattern: "GET " + networkPath + "/{$}", Handle: c.versions(http.StatusOK, "v2.0", networkPath+"/v2.0"), Public: true},
		{Name: "ListExtensions", Pattern: "GET" + api + "/extensions", Handle: func(*rest.Request) (rest.Reply, error) {
			return reply(http.StatusOK, "extensions", []map[string]string{{"alias": "binding"}, {"alias": "trunk"}})
		}},
		{Name: "ListFloatingIPs", Pattern: "GET" + api + "/floatingips", Handle: none("floatingips")},
		{Name: "ListSecurityGroups", Pattern: "GET" + api + "/security-groups", Handle: none("security_groups")},
		{Name: "ListNetworks", Pattern: "GET" + api + "/networks", Handle: func(r *rest.Request) (rest.Reply, error) {
			return list(r, "networks", c.networks, filters[network]{
				"router:external": func(_ network, external string) bool { return strings.EqualFold(external, "false") },
			})
		}},
		{Name: "GetNetwork", Pattern: "GET" + api + "/networks/{id}", Handle: func(r *rest.Request) (rest.Reply, error) { return show(r, "Network", "network", c.networks...) }},
		{Name: "ListSubnets", Pattern: "GET" + api + "/subnets", Handle: func(r *rest.Request) (rest.Reply, error) {
			return list(r, "subnets", c.subnets, filters[*subnet]{"network_id": func(s *subnet, id string) bool { return s.NetworkID == id }})
		}},
		{Name: "GetSubnet", Pattern: "GET" + api + "/subnets/{id}", Handle: func(r *rest.Request) (rest.Reply, error) { return show(r, "Subnet", "subnet", c.subnets...) }},
		{Name: "ListPorts", Pattern: "GET" + api + "/ports", Handle: func(r *rest.Request) (rest.Reply, error) {
			return list(r, "ports", c.ports, filters[*port]{
				"network_id": func(p *port, id string) bool { return p.NetworkID == id },
				"device_id":  func(p *port, id string) bool { return p.DeviceID == id },
				"fixed_ips": func(p *port, term string) bool {
					return slices.ContainsFunc(p.FixedIPs, func(ip fixedIP) bool {
						return term == "ip_address="+ip.Address.String() || term == "subnet_id="+ip.SubnetID
					})
				},
				// A client reads on through the pages, so one page with all of them gives it the same.
				"limit": func(*port, string) bool { return true },
			})
		}},
		{Name: "CreatePort", Pattern: "POST" + api + "/ports", Handle: rest.WithBody(c.createPort)},
		{Name: "DeletePort", Pattern: "DELETE" + api + "/ports/{id}", Handle: deletion("Port", &c.ports, http.StatusNoContent, c.deletePort)},
		{Name: "ListTrunks", Pattern: "GET" + api + "/trunks", Handle: func(r *rest.Request) (rest.Reply, error) {
			return list(r, "trunks", c.trunks, filters[*trunk]{"port_id": func(t *trunk, id string) bool { return t.PortID == id }})
		}},
		{Name: "ListSubports", Pattern: "GET" + api + "/trunks/{id}/get_subports", Handle: func(r *rest.Request) (rest.Reply, error) {
			if _, err := find("Trunk", r.PathValue("id"), c.trunks...); err != nil {
				return rest.Reply{}, err
			}
			return none("sub_ports")(r)
		}},
		{Name: "CreateTrunk", Pattern: "POST" + api + "/trunks", Handle: rest.WithBody(c.createTrunk)},
		{Name: "DeleteTrunk", Pattern: "DELETE" + api + "/trunks/{id}", Handle: deletion("Trunk", &c.trunks, http.StatusNoContent, c.deleteTrunk)},
	}
}

func (c *Cloud) createPort(r *rest.Request, body struct{ Port port }) (rest.Reply, error) {
	r.Target = body.Port.Name
	if err := c.addPort(&body.Port); err != nil {
		return rest.Reply{}, err
	}
	return reply(http.StatusCreated, "port", body.Port)
}

// addPort gives a port its ID, and an address of each subnet that it asks for or else of its network's first.
func (c *Cloud) addPort(p *port) error {
	n, err := find("Network", p.NetworkID, c.networks...)
	switch {
	case err != nil:
		return err
	case len(p.SecurityGroups) > 0:
		return notFound("SecurityGroup", p.SecurityGroups[0])
	case len(p.FixedIPs) == 0:
		p.FixedIPs = []fixedIP{{SubnetID: n.Subnets[0]}}
	}
	for i, ip := range p.FixedIPs {
		s, err := find("Subnet", ip.SubnetID, c.subnets...)
		switch {
		case ip.Address.IsValid():
			return rest.Unmodelled("an address that the caller chooses")
		case err != nil:
			return err
		case s.NetworkID != n.ID:
			return badRequest("subnet %s is not of network %s", s.Name, n.Name)
		}
		s.last = s.last.Next()
		p.FixedIPs[i].Address, p.subnets = s.last, append(p.subnets, s.Name)
	}
	p.resource, p.network, p.SecurityGroups = newResource(p.Name), n.Name, []string{}
	c.ports = append(c.ports, p)
	return nil
}

func (c *Cloud) deletePort(p *port) error {
	if err := c.checkNoTrunk(p); err != nil {
		return err
	}
	c.ports = without(c.ports, p)
	return nil
}

func (c *Cloud) checkNoTrunk(p *port) error {
	if slices.ContainsFunc(c.trunks, func(t *trunk) bool { return t.PortID == p.ID }) {
		return rest.Errorf(http.StatusConflict, "PortInUseAsTrunkParent", "port %s is the parent of a trunk", p.Name)
	}
	return nil
}

func (c *Cloud) createTrunk(r *rest.Request, body struct{ Trunk trunk }) (rest.Reply, error) {
	r.Target = body.Trunk.Name
	p, err := find("Port", body.Trunk.PortID, c.ports...)
	if err == nil {
		err = c.checkNoTrunk(p)
	}
	if err != nil {
		return rest.Reply{}, err
	}
	t := &trunk{newResource(body.Trunk.Name), p.ID}
	c.trunks = append(c.trunks, t)
	return reply(http.StatusCreated, "trunk", t)
}

func (c *Cloud) deleteTrunk(t *trunk) error {
	c.trunks = without(c.trunks, t)
	return nil
}

func (c *Cloud) portsOf(s *server) []*port {
	return slices.DeleteFunc(slices.Clone(c.ports), func(p *port) bool { return p.DeviceID != s.ID })
}
