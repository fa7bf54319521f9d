package openstack

import (
	"net/http"
	"net/netip"
	"slices"

	"github.com/capi-sim/simctl/sim/rest"
)

const (
	balancerPath = "/load-balancer"
	active       = "ACTIVE"
)

type balancer struct {
	resource
	Status    string     `json:"provisioning_status"`
	Provider  string     `json:"provider"`
	Zone      string     `json:"availability_zone"`
	NetworkID string     `json:"vip_network_id"`
	SubnetID  string     `json:"vip_subnet_id"`
	PortID    string     `json:"vip_port_id"`
	Address   netip.Addr `json:"vip_address"`
}

// part is a listener, a pool or a health monitor, which is kept as it was sent.
type part map[string]any

func (p part) text(key string) string {
	text, _ := p[key].(string)
	return text
}

func (p part) identity() resource { return resource{p.text("id"), p.text("name")} }

// partKind describes one kind of part. parent is the key of the ID of what it belongs to.
type partKind struct{ title, name, parent string }

// partKinds has each kind after its parent's.
var partKinds = [...]partKind{{"Listener", "listener", "loadbalancer_id"}, {"Pool", "pool", "listener_id"}, {"HealthMonitor", "healthmonitor", "pool_id"}}

// AddBalancerZone gives Octavia an availability zone. Its zones are its own, and not Nova's.
func (c *Cloud) AddBalancerZone(name string) {
	c.session.Lock()
	defer c.session.Unlock()
	c.balancerZones = append(c.balancerZones, name)
}

func (c *Cloud) balancerRoutes() []rest.Route {
	const api = " " + balancerPath + "/v2.0/lbaas/"
	remove := deletion("Load Balancer", &c.balancers, http.StatusNoContent, c.deleteBalancer)
	routes := []rest.Route{
		// Availability zones came with v2.14.
		{Name: "ListLoadBalancerVersions", Pattern: "GET " + balancerPath + "/{$}", Handle: c.versions(http.StatusOK, "v2.14", balancerPath+"/v2"), Public: true},
		{Name: "ListLoadBalancerProviders", Pattern: "GET" + api + "providers", Handle: func(*rest.Request) (rest.Reply, error) {
			return reply(http.StatusOK, "providers", []map[string]string{{"name": "amphora"}})
		}},
		{Name: "ListLoadBalancers", Pattern: "GET" + api + "loadbalancers", Handle: func(r *rest.Request) (rest.Reply, error) { return list(r, "loadbalancers", c.balancers, nil) }},
		{Name: "GetLoadBalancer", Pattern: "GET" + api + "loadbalancers/{id}", Handle: func(r *rest.Request) (rest.Reply, error) {
			return show(r, "Load Balancer", "loadbalancer", c.balancers...)
		}},
		{Name: "CreateLoadBalancer", Pattern: "POST" + api + "loadbalancers", Handle: rest.WithBody(c.createBalancer), Slow: true},
		{Name: "DeleteLoadBalancer", Pattern: "DELETE" + api + "loadbalancers/{id}", Handle: func(r *rest.Request) (rest.Reply, error) {
			if r.URL.Query().Get("cascade") != "true" && slices.ContainsFunc(c.parts[0], func(p part) bool { return p.text(partKinds[0].parent) == r.PathValue("id") }) {
				return rest.Reply{}, badRequest("a load balancer that has listeners can be deleted only with cascade")
			}
			return remove(r)
		}},
	}
	for level, kind := range partKinds {
		path := api + kind.name + "s"
		routes = append(routes,
			rest.Route{Name: "List" + kind.title + "s", Pattern: "GET" + path, Handle: func(r *rest.Request) (rest.Reply, error) { return list(r, kind.name+"s", c.parts[level], nil) }},
			rest.Route{Name: "Get" + kind.title, Pattern: "GET" + path + "/{id}", Handle: func(r *rest.Request) (rest.Reply, error) { return show(r, kind.title, kind.name, c.parts[level]...) }},
			rest.Route{Name: "Create" + kind.title, Pattern: "POST" + path, Handle: rest.WithBody(func(r *rest.Request, body map[string]part) (rest.Reply, error) {
				return c.createPart(r, level, body[kind.name])
			})},
		)
	}
	return routes
}

func (c *Cloud) createBalancer(r *rest.Request, body struct{ LoadBalancer balancer }) (rest.Reply, error) {
	b := &body.LoadBalancer
	r.Target, r.Zones = b.Name, []string{b.Zone}
	if b.Zone != "" && !slices.Contains(c.balancerZones, b.Zone) {
		return rest.Reply{}, badRequest("Invalid availability zone %s.", b.Zone)
	}
	on, err := find("Subnet", b.SubnetID, c.subnets...)
	if b.SubnetID == "" {
		return rest.Reply{}, rest.Unmodelled("a load balancer with no vip_subnet_id")
	} else if err != nil || b.NetworkID != "" && b.NetworkID != on.NetworkID {
		return rest.Reply{}, badRequest("network %q has no subnet %q", b.NetworkID, b.SubnetID)
	}
	b.resource = newResource(b.Name)
	vip := &port{resource: resource{Name: "octavia-lb-" + b.ID}, NetworkID: on.NetworkID, DeviceID: "lb-" + b.ID, FixedIPs: []fixedIP{{on.ID, b.Address}}}
	if err := c.addPort(vip); err != nil {
		return rest.Reply{}, err
	}
	b.Status, b.Provider, b.NetworkID, b.PortID, b.Address = "PENDING_CREATE", "amphora", on.NetworkID, vip.ID, vip.FixedIPs[0].Address
	c.balancers = append(c.balancers, b)
	answer := *b
	c.finish(r.Pending, func() { b.Status = active })
	return reply(http.StatusCreated, "loadbalancer", answer)
}

func (c *Cloud) createPart(r *rest.Request, level int, p part) (rest.Reply, error) {
	kind := partKinds[level]
	r.Target = p.text("name")
	_, err := find("Load Balancer", p.text(kind.parent), c.balancers...)
	if level > 0 {
		_, err = find(partKinds[level-1].title, p.text(kind.parent), c.parts[level-1]...)
	}
	if err != nil {
		return rest.Reply{}, err
	}
	p["id"], p["provisioning_status"] = newResource("").ID, active
	c.parts[level] = append(c.parts[level], p)
	return reply(http.StatusCreated, kind.name, p)
}

// deleteBalancer takes its port and its parts too.
func (c *Cloud) deleteBalancer(b *balancer) error {
	if b.Status != active {
		return rest.Errorf(http.StatusConflict, "Conflict", "load balancer %s is %s", b.Name, b.Status)
	}
	c.balancers = without(c.balancers, b)
	c.ports = slices.DeleteFunc(c.ports, func(p *port) bool { return p.ID == b.PortID })
	gone := map[string]bool{b.ID: true}
	for level, kind := range partKinds {
		c.parts[level] = slices.DeleteFunc(c.parts[level], func(p part) bool {
			gone[p.text("id")] = gone[p.text(kind.parent)]
			return gone[p.text("id")]
		})
	}
	return nil
}
