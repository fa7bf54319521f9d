package ibmcloud

import (
	"fmt"
	"net/netip"

	"github.com/capi-sim/simctl/sim/rest"
)

// Image is the name and the ID of the image that every region has.
const Image = "node-image"

// instance is a virtual server of a VPC, which has no guest. Its scope is its region.
type instance struct {
	resource
	subnet  *subnet
	address netip.Addr
	// host is its dedicated host, if it has one.
	host    string
	stopped bool
}

type instanceWire struct {
	reference
	CRN       string    `json:"crn"`
	Status    string    `json:"status"`
	Zone      reference `json:"zone"`
	VPC       reference `json:"vpc"`
	Interface struct {
		Subnet reference `json:"subnet"`
		IP     struct {
			Address netip.Addr `json:"address"`
		} `json:"primary_ip"`
	} `json:"primary_network_interface"`
}

func (i *instance) wire() instanceWire {
	w := instanceWire{reference: i.reference(), CRN: i.crn(), Status: i.state("pending", "running"), Zone: reference{Name: i.subnet.zone}, VPC: i.subnet.vpc.reference()}
	if w.Interface.Subnet, w.Interface.IP.Address = i.subnet.reference(), i.address; i.stopped {
		w.Status = "stopped"
	}
	return w
}

// dedicatedHosts returns those of a region. Each zone has one, named ZONE-host, whose ID is ZONE-host-id.
func dedicatedHosts(region string) (hosts table[*resource]) {
	for i, zone := range zonesOf(region) {
		hosts = append(hosts, &resource{id: zone + "-host-id", name: zone + "-host", scope: zone, serial: i})
	}
	return hosts
}

func (c *Cloud) instanceRoutes() []rest.Route {
	const all = " vpc/v1/instances"
	return []rest.Route{
		{Name: "ListImages", Pattern: "GET vpc/v1/images", Handle: func(r *rest.Request) (rest.Reply, error) {
			return collection(r, "images", table[*resource]{{id: Image, name: Image}}, (*resource).reference)
		}},
		{Name: "ListDedicatedHosts", Pattern: "GET vpc/v1/dedicated_hosts", Handle: func(r *rest.Request) (rest.Reply, error) {
			return collection(r, "dedicated_hosts", dedicatedHosts(regionOf(r)), (*resource).reference)
		}},
		{Name: "ListInstances", Pattern: "GET" + all, Handle: func(r *rest.Request) (rest.Reply, error) {
			instances := c.instances.in(regionOf(r)).where(func(i *instance) bool { return matches(r, "vpc.id", i.subnet.vpc.id) && matches(r, "name", i.name) })
			return collection(r, "instances", instances, (*instance).wire)
		}},
		{Name: "CreateInstance", Pattern: "POST" + all, Handle: creating(c, c.createInstance), Slow: true},
		{Name: "GetInstance", Pattern: "GET" + all + "/{id}", Handle: show(c.instance, (*instance).wire)},
		{Name: "DeleteInstance", Pattern: "DELETE" + all + "/{id}", Handle: rest.With(c.instance, func(_ *rest.Request, i *instance) (rest.Reply, error) {
			c.removeInstance(i)
			return deleted()
		})},
	}
}

func (c *Cloud) instance(r *rest.Request) (*instance, error) {
	return c.instances.in(regionOf(r)).get(r, "instance", r.PathValue("id"))
}

type newInstance struct {
	newObject
	VPC, Zone, Image reference
	Interface        struct{ Subnet reference } `json:"primary_network_interface"`
	Target           *reference                 `json:"placement_target"`
}

func (c *Cloud) createInstance(r *rest.Request, body newInstance, g *group) (rest.Reply, error) {
	region, zone := regionOf(r), body.Zone.Name
	s, err := c.subnets.in(region).get(r, "subnet", body.Interface.Subnet.ID)
	switch {
	case err != nil:
		return rest.Reply{}, err
	case s.zone != zone:
		return rest.Reply{}, invalid("subnet %s is in zone %s, and not in %q", s.name, s.zone, zone)
	case body.VPC.ID != "" && body.VPC.ID != s.vpc.id:
		return rest.Reply{}, invalid("subnet %s is of another VPC", s.name)
	case body.Image.ID == "":
		return rest.Reply{}, rest.Unmodelled("instances that are not made from an image")
	case body.Image.ID != Image:
		return rest.Reply{}, invalid("there is no image %q", body.Image.ID)
	}
	if err := checkName(c.instances.in(region), "instance", body.Name); err != nil {
		return rest.Reply{}, err
	}
	// The first four addresses of a subnet are the cloud's.
	i := &instance{subnet: s, address: s.cidr.Addr().Next().Next().Next().Next()}
	for c.instances.first(func(other *instance) bool { return other.subnet == s && other.address == i.address }) != nil {
		i.address = i.address.Next()
	}
	if body.Target != nil {
		host := dedicatedHosts(region).in(zone).first(func(h *resource) bool { return h.id == body.Target.ID })
		if host == nil {
			return rest.Reply{}, invalid("zone %s has no placement target %q", zone, body.Target.ID)
		}
		i.host = host.name
	}
	i.resource = c.newResource(body.Name, region, g, r.Pending)
	i.kind, c.instances = "instance", append(c.instances, i)
	answer := i.wire()
	answer.Status = "pending"
	return created(answer)
}

func (c *Cloud) removeInstance(i *instance) {
	c.instances.remove(i)
	c.volumes = c.volumes.where(func(v *volume) bool { return v.instance != i || !v.withInstance })
	for _, v := range c.volumes {
		if v.instance == i {
			v.instance = nil
		}
	}
}

// PowerOffVM stops the instance with an ID.
func (c *Cloud) PowerOffVM(id string) error {
	return c.withInstance(id, func(i *instance) { i.stopped = true })
}

// PowerOnVM starts the instance with an ID.
func (c *Cloud) PowerOnVM(id string) error {
	return c.withInstance(id, func(i *instance) { i.stopped = false })
}

// DestroyVM deletes the instance with an ID.
func (c *Cloud) DestroyVM(id string) error { return c.withInstance(id, c.removeInstance) }

func (c *Cloud) withInstance(id string, effect func(*instance)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := c.instances.first(func(i *instance) bool { return i.id == id })
	if i == nil {
		return fmt.Errorf("there is no instance %q", id)
	}
	effect(i)
	return nil
}
