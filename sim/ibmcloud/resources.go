package ibmcloud

import (
	"net/http"

	"github.com/capi-sim/simctl/sim/rest"
)

// The catalogue's IDs for PowerVS workspaces.
const (
	powerServiceID = "abd259f0-9990-11e8-acc8-b9f54a8f1661"
	powerPlanID    = "f165dd34-3a40-423b-9d95-e90a23f724dd"
)

type group struct{ resource }

// AddResourceGroup creates a resource group, unless it exists, and returns its ID.
func (c *Cloud) AddResourceGroup(name string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.groups.named(name) == nil {
		g := &group{}
		g.resource = c.newResource(name, "", g, 0)
		c.groups = append(c.groups, g)
	}
	return c.groups.named(name).id
}

// RemoveResourceGroup deletes a resource group and everything in it.
func (c *Cloud) RemoveResourceGroup(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	g := c.groups.named(name)
	c.connections.removeGroup(g)
	c.gateways.removeGroup(g)
	c.balancers.removeGroup(g)
	c.volumes.removeGroup(g)
	c.instances.removeGroup(g)
	c.subnets.removeGroup(g)
	c.publicGateways.removeGroup(g)
	c.vpcs.removeGroup(g)
	c.dhcpServers.removeGroup(g)
	for _, w := range c.workspaces {
		w.removed = w.removed || w.group == g
	}
	c.groups.removeGroup(g)
}

// placeIn returns the resource group for a new object, and makes the object the request's target.
func (c *Cloud) placeIn(r *rest.Request, groupID, name string) (*group, error) {
	if groupID == "" {
		return nil, rest.Unmodelled("a default resource group")
	}
	g, err := c.groups.get(r, "resource group", groupID)
	r.Target = name
	return g, err
}

// newObject is what the body of every request to create a VPC's or a gateway's object has.
type newObject struct {
	Name  string
	Group reference `json:"resource_group"`
}

func (n newObject) common() newObject { return n }

// creating returns a handler that first reads the body, and finds the resource group that it names.
func creating[B interface{ common() newObject }](c *Cloud, handle func(*rest.Request, B, *group) (rest.Reply, error)) rest.Handler {
	return rest.WithBody(func(r *rest.Request, body B) (rest.Reply, error) {
		g, err := c.placeIn(r, body.common().Group.ID, body.common().Name)
		if err != nil {
			return rest.Reply{}, err
		}
		return handle(r, body, g)
	})
}

// workspace is a PowerVS service instance. A deleted one is kept, as removed.
type workspace struct {
	resource
	zone    string
	removed bool
}

type workspaceWire struct {
	ID      string `json:"id"`
	GUID    string `json:"guid"`
	CRN     string `json:"crn"`
	Name    string `json:"name"`
	Zone    string `json:"region_id"`
	Group   string `json:"resource_group_id"`
	Service string `json:"resource_id"`
	Plan    string `json:"resource_plan_id"`
	State   string `json:"state"`
}

func (w *workspace) crn() string { return crn("power-iaas", w.zone, w.id+"::") }

func (w *workspace) wire() workspaceWire {
	state := w.state("provisioning", "active")
	if w.removed {
		state = "removed"
	}
	return workspaceWire{w.crn(), w.id, w.crn(), w.name, w.zone, w.group.id, powerServiceID, powerPlanID, state}
}

func (c *Cloud) resourceRoutes() []rest.Route {
	return []rest.Route{
		{Name: "ListResourceGroups", Pattern: "GET resources/v2/resource_groups", Handle: c.listGroups},
		{Name: "ListResourceInstances", Pattern: "GET resources/v2/resource_instances", Handle: c.listWorkspaces},
		{Name: "CreateResourceInstance", Pattern: "POST resources/v2/resource_instances", Handle: c.createWorkspace, Slow: true},
		{Name: "GetResourceInstance", Pattern: "GET resources/v2/resource_instances/{id}", Handle: show(c.workspace, (*workspace).wire)},
		{Name: "DeleteResourceInstance", Pattern: "DELETE resources/v2/resource_instances/{id}", Handle: rest.With(c.workspace, c.deleteWorkspace)},
	}
}

// matches reports whether a list's filter is absent or has the value.
func matches(r *rest.Request, filter, value string) bool {
	want := r.URL.Query().Get(filter)
	return want == "" || want == value
}

func (c *Cloud) listGroups(r *rest.Request) (rest.Reply, error) {
	groups := c.groups.where(func(g *group) bool { return matches(r, "name", g.name) })
	return rest.OK(struct {
		Resources []reference `json:"resources"`
	}{wires(groups, (*group).reference)})
}

func (c *Cloud) listWorkspaces(r *rest.Request) (rest.Reply, error) {
	items, _, next, err := c.workspaces.where(func(w *workspace) bool {
		return !w.removed && matches(r, "name", w.name) && matches(r, "guid", w.id) && matches(r, "resource_group_id", w.group.id) &&
			matches(r, "resource_id", powerServiceID) && matches(r, "resource_plan_id", powerPlanID)
	}).page(r)
	if err != nil {
		return rest.Reply{}, err
	}
	return rest.OK(struct {
		Count     int             `json:"rows_count"`
		Next      string          `json:"next_url,omitempty"`
		Resources []workspaceWire `json:"resources"`
	}{len(items), next, wires(items, (*workspace).wire)})
}

func (c *Cloud) createWorkspace(r *rest.Request) (rest.Reply, error) {
	var body struct {
		Name, Target string
		Group        string `json:"resource_group"`
		Plan         string `json:"resource_plan_id"`
	}
	if err := r.Decode(&body); err != nil {
		return rest.Reply{}, err
	}
	g, err := c.placeIn(r, body.Group, body.Name)
	switch {
	case err != nil:
		return rest.Reply{}, err
	case body.Plan != powerPlanID:
		return rest.Reply{}, rest.Unmodelled("service instances other than PowerVS workspaces (plan %s)", body.Plan)
	case !isDatacenter(body.Target):
		return rest.Reply{}, invalid("%q is not a PowerVS zone", body.Target)
	}
	w := &workspace{resource: c.newResource(body.Name, "", g, r.Pending), zone: body.Target}
	c.workspaces = append(c.workspaces, w)
	return created(w.wire())
}

// workspace finds a workspace by its GUID or its CRN.
func (c *Cloud) workspace(r *rest.Request) (*workspace, error) {
	id := r.PathValue("id")
	if w := c.workspaces.first(func(w *workspace) bool { return w.crn() == id }); w != nil {
		id = w.id
	}
	return c.workspaces.get(r, "resource instance", id)
}

func (c *Cloud) deleteWorkspace(_ *rest.Request, w *workspace) (rest.Reply, error) {
	if w.removed {
		return rest.Reply{}, rest.Errorf(http.StatusGone, "gone", "resource instance %s is already removed", w.name)
	}
	if err := c.checkDetached(w.crn(), w.name); err != nil {
		return rest.Reply{}, err
	}
	w.removed = true
	c.dhcpServers = c.dhcpServers.where(func(d *dhcpServer) bool { return d.scope != w.id })
	return deleted()
}
