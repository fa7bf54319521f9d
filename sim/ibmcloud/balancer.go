package ibmcloud

import (
	"net/http"
	"time"

	"github.com/capi-sim/simctl/sim/rest"
)

// balancer is a load balancer. Its scope is its region.
type balancer struct {
	resource
	public  bool
	subnets table[*subnet]
	// goneAt is set once its deletion has begun.
	goneAt time.Time
}

// balancerGoesIn is how long a load balancer is delete_pending. Clients count on seeing that state.
const balancerGoesIn = 50 * time.Second

// standing returns the load balancers that are not yet gone.
func (c *Cloud) standing() table[*balancer] {
	c.balancers = c.balancers.where(func(b *balancer) bool { return b.goneAt.IsZero() || c.clock.Now().Before(b.goneAt) })
	return c.balancers
}

type balancerWire struct {
	reference
	CRN      string      `json:"crn"`
	Hostname string      `json:"hostname"`
	Public   bool        `json:"is_public"`
	Status   string      `json:"provisioning_status"`
	Subnets  []reference `json:"subnets"`
	Group    reference   `json:"resource_group"`
}

// wire gives a host name that can never resolve: Cluster API takes it as the control plane's endpoint.
func (b *balancer) wire() balancerWire {
	status := b.state("create_pending", "active")
	if !b.goneAt.IsZero() {
		status = "delete_pending"
	}
	return balancerWire{
		b.reference(), b.crn(), b.id[:8] + "." + b.scope + ".lb.invalid", b.public, status,
		wires(b.subnets, (*subnet).reference), b.group.reference(),
	}
}

func (c *Cloud) balancerRoutes() []rest.Route {
	return []rest.Route{
		{Name: "ListLoadBalancers", Pattern: "GET vpc/v1/load_balancers", Handle: c.listBalancers},
		{Name: "CreateLoadBalancer", Pattern: "POST vpc/v1/load_balancers", Handle: creating(c, c.createBalancer), Slow: true},
		{Name: "GetLoadBalancer", Pattern: "GET vpc/v1/load_balancers/{id}", Handle: show(c.balancer, (*balancer).wire)},
		{Name: "DeleteLoadBalancer", Pattern: "DELETE vpc/v1/load_balancers/{id}", Handle: rest.With(c.balancer, c.deleteBalancer)},
	}
}

func (c *Cloud) balancer(r *rest.Request) (*balancer, error) {
	return c.standing().in(regionOf(r)).get(r, "load balancer", r.PathValue("id"))
}

func (c *Cloud) listBalancers(r *rest.Request) (rest.Reply, error) {
	return collection(r, "load_balancers", c.standing().in(regionOf(r)), (*balancer).wire)
}

type newBalancer struct {
	newObject
	Subnets []reference
	Public  bool `json:"is_public"`
}

func (c *Cloud) createBalancer(r *rest.Request, body newBalancer, g *group) (rest.Reply, error) {
	region := regionOf(r)
	if err := checkName(c.standing().in(region), "load balancer", body.Name); err != nil {
		return rest.Reply{}, err
	}
	if len(body.Subnets) == 0 {
		return rest.Reply{}, invalid("a load balancer needs a subnet")
	}
	b := &balancer{resource: c.newResource(body.Name, region, g, r.Pending), public: body.Public}
	for _, ref := range body.Subnets {
		s, err := c.subnets.in(region).get(r, "subnet", ref.ID)
		if err != nil {
			return rest.Reply{}, err
		}
		if b.subnets = append(b.subnets, s); s.vpc != b.subnets[0].vpc {
			return rest.Reply{}, invalid("subnets %s and %s are in different VPCs", b.subnets[0].name, s.name)
		}
	}
	b.kind, c.balancers = "load-balancer", append(c.balancers, b)
	return created(b.wire())
}

func (c *Cloud) deleteBalancer(_ *rest.Request, b *balancer) (rest.Reply, error) {
	if b.goneAt.IsZero() {
		b.goneAt = c.clock.Now().Add(balancerGoesIn)
	}
	return rest.Reply{Status: http.StatusAccepted}, nil
}
