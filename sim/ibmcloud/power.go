package ibmcloud

import (
	"net/http"
	"slices"

	"github.com/google/uuid"

	"github.com/capi-sim/simctl/sim/rest"
)

// dhcpServer is a DHCP server and the private network that comes with it. Its scope is its workspace.
type dhcpServer struct {
	resource
	networkID string
}

type dhcpWire struct {
	ID      string    `json:"id"`
	Status  string    `json:"status"`
	Network reference `json:"network"`
}

type networkWire struct {
	ID   string `json:"networkID"`
	Name string `json:"name"`
	Type string `json:"type"`
}

func (d *dhcpServer) network() networkWire {
	return networkWire{d.networkID, "DHCPSERVER" + d.name + "_Private", "vlan"}
}

func (d *dhcpServer) wire() dhcpWire {
	return dhcpWire{d.id, d.state("BUILD", "ACTIVE"), reference{d.networkID, d.network().Name}}
}

func (c *Cloud) powerRoutes() []rest.Route {
	const base = " power/pcloud/v1/cloud-instances/{workspace}"
	return []rest.Route{
		{Name: "GetDatacenter", Pattern: "GET power/v1/datacenters/{zone}", Handle: getDatacenter, Public: true},
		{Name: "ListDHCPServers", Pattern: "GET" + base + "/services/dhcp", Handle: rest.With(c.liveWorkspace, c.listDHCPServers)},
		{Name: "CreateDHCPServer", Pattern: "POST" + base + "/services/dhcp", Handle: rest.With(c.liveWorkspace, c.createDHCPServer), Slow: true},
		{Name: "GetDHCPServer", Pattern: "GET" + base + "/services/dhcp/{id}", Handle: show(c.dhcpServer, (*dhcpServer).wire)},
		{Name: "DeleteDHCPServer", Pattern: "DELETE" + base + "/services/dhcp/{id}", Handle: rest.With(c.dhcpServer, c.deleteDHCPServer)},
		{Name: "ListNetworks", Pattern: "GET" + base + "/networks", Handle: rest.With(c.liveWorkspace, c.listNetworks)},
		{Name: "GetNetwork", Pattern: "GET" + base + "/networks/{id}", Handle: rest.With(c.liveWorkspace, c.getNetwork)},
	}
}

func getDatacenter(r *rest.Request) (rest.Reply, error) {
	if !isDatacenter(r.PathValue("zone")) {
		return rest.Reply{}, rest.Errorf(http.StatusNotFound, "not_found", "datacenter does not exist: %s", r.PathValue("zone"))
	}
	return rest.OK(struct {
		Capabilities map[string]bool `json:"capabilities"`
		Status       string          `json:"status"`
	}{map[string]bool{"power-edge-router": true}, "active"})
}

func (c *Cloud) liveWorkspace(r *rest.Request) (*workspace, error) {
	return c.workspaces.where(func(w *workspace) bool {
		return !w.removed && slices.Contains(datacenters[regionOf(r)], w.zone)
	}).get(r, "cloud instance", r.PathValue("workspace"))
}

func (c *Cloud) dhcpServer(r *rest.Request) (*dhcpServer, error) {
	w, err := c.liveWorkspace(r)
	if err != nil {
		return nil, err
	}
	return c.dhcpServers.in(w.id).get(r, "dhcp server", r.PathValue("id"))
}

func (c *Cloud) listDHCPServers(_ *rest.Request, w *workspace) (rest.Reply, error) {
	return rest.OK(wires(c.dhcpServers.in(w.id), (*dhcpServer).wire))
}

func (c *Cloud) createDHCPServer(r *rest.Request, w *workspace) (rest.Reply, error) {
	var body struct{ Name string }
	if err := r.Decode(&body); err != nil {
		return rest.Reply{}, err
	}
	if err := checkName(c.dhcpServers.in(w.id), "DHCP server", body.Name); err != nil {
		return rest.Reply{}, err
	}
	d := &dhcpServer{resource: c.newResource(body.Name, w.id, w.group, r.Pending), networkID: uuid.NewString()}
	c.dhcpServers = append(c.dhcpServers, d)
	return rest.Reply{Status: http.StatusAccepted, Body: d.wire()}, nil
}

func (c *Cloud) deleteDHCPServer(_ *rest.Request, d *dhcpServer) (rest.Reply, error) {
	c.dhcpServers.remove(d)
	return rest.Reply{Status: http.StatusAccepted, Body: struct{}{}}, nil
}

func (c *Cloud) listNetworks(_ *rest.Request, w *workspace) (rest.Reply, error) {
	return rest.OK(struct {
		Networks []networkWire `json:"networks"`
	}{wires(c.dhcpServers.in(w.id), (*dhcpServer).network)})
}

func (c *Cloud) getNetwork(r *rest.Request, w *workspace) (rest.Reply, error) {
	d := c.dhcpServers.in(w.id).first(func(d *dhcpServer) bool { return d.networkID == r.PathValue("id") })
	if d == nil {
		return rest.Reply{}, rest.Errorf(http.StatusNotFound, "not_found", "network does not exist: %s", r.PathValue("id"))
	}
	return rest.OK(d.network())
}
