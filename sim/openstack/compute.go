package openstack

import (
	"cmp"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/rest"
)

const (
	computePath = "/compute/v2.1"
	// defaultZone is what Nova calls the place of a host that is in no zone.
	defaultZone = "nova"
)

type flavor struct {
	resource
	VCPUs int `json:"vcpus"`
	RAM   int `json:"ram"`
	Disk  int `json:"disk"`
}

var theFlavor = flavor{resource{"3", Flavor}, 2, 4096, 40}

func (c *Cloud) computeRoutes() []rest.Route {
	const api = " " + computePath
	return []rest.Route{
		{Name: "GetComputeVersion", Pattern: "GET" + api + "/{$}", Public: true, Handle: func(*rest.Request) (rest.Reply, error) {
			return reply(http.StatusOK, "version", version{"v2.1", "CURRENT", "2.1", "2.60", []link{{"self", c.url + computePath + "/"}}})
		}},
		{Name: "ListAvailabilityZones", Pattern: "GET" + api + "/os-availability-zone", Handle: c.listZones},
		{Name: "ListFlavors", Pattern: "GET" + api + "/flavors/detail", Handle: func(r *rest.Request) (rest.Reply, error) { return list(r, "flavors", []flavor{theFlavor}, nil) }},
		{Name: "GetFlavor", Pattern: "GET" + api + "/flavors/{id}", Handle: func(r *rest.Request) (rest.Reply, error) { return show(r, "Flavor", "flavor", theFlavor) }},
		{Name: "ListServers", Pattern: "GET" + api + "/servers/detail", Handle: c.listServers},
		{Name: "GetServer", Pattern: "GET" + api + "/servers/{id}", Handle: rest.With(c.requested, c.getServer)},
		{Name: "CreateServer", Pattern: "POST" + api + "/servers", Handle: rest.WithBody(c.createServer), Slow: true},
		{Name: "DeleteServer", Pattern: "DELETE" + api + "/servers/{id}", Handle: rest.With(c.requested, c.deleteServer), Slow: true},
	}
}

// serverDetail is a server as Nova shows it.
type serverDetail struct {
	resource
	Status    string               `json:"status"`
	Zone      string               `json:"OS-EXT-AZ:availability_zone"`
	Addresses map[string][]address `json:"addresses"`
	Fault     *serverFault         `json:"fault,omitempty"`
}

type address struct {
	Address netip.Addr `json:"addr"`
	Version int        `json:"version"`
	Type    string     `json:"OS-EXT-IPS:type"`
}

type serverFault struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (c *Cloud) detail(s *server) serverDetail {
	d := serverDetail{resource: s.resource, Status: "ACTIVE", Zone: cmp.Or(s.zone.Name, defaultZone), Addresses: map[string][]address{}}
	switch {
	case s.phase == building:
		d.Status = "BUILD"
		return d
	case s.phase == failed:
		d.Status, d.Zone, d.Fault = "ERROR", "", &serverFault{http.StatusInternalServerError, "No valid host was found."}
	case !s.running:
		d.Status = "SHUTOFF"
	}
	for _, p := range c.portsOf(s) {
		d.Addresses[Network] = append(d.Addresses[Network], address{p.FixedIPs[0].Address, 4, "fixed"})
	}
	return d
}

// listServers takes a name for a regular expression.
func (c *Cloud) listServers(r *rest.Request) (rest.Reply, error) {
	name, err := regexp.Compile(r.URL.Query().Get("name"))
	if err != nil {
		return rest.Reply{}, badRequest("name is not a regular expression: %v", err)
	}
	var details []serverDetail
	for _, s := range c.servers {
		details = append(details, c.detail(s))
	}
	return list(r, "servers", details, filters[serverDetail]{"name": func(s serverDetail, _ string) bool { return name.MatchString(s.Name) }})
}

func (c *Cloud) requested(r *rest.Request) (*server, error) {
	s, err := find("Instance", r.PathValue("id"), c.servers...)
	if err == nil {
		r.Target, r.Zones = s.Name, []string{s.zone.Name}
	}
	return s, err
}

func (c *Cloud) getServer(_ *rest.Request, s *server) (rest.Reply, error) {
	return reply(http.StatusOK, "server", c.detail(s))
}

type serverRequest struct {
	Name, ImageRef, FlavorRef string
	Zone                      string `json:"availability_zone"`
	UserData                  []byte `json:"user_data"`
	Networks                  []struct{ Port string }
}

func (c *Cloud) createServer(r *rest.Request, body struct{ Server serverRequest }) (rest.Reply, error) {
	asked := body.Server
	r.Target, r.Zones = asked.Name, []string{asked.Zone}
	s := &server{resource: newResource(asked.Name), zone: c.zone(asked.Zone), userData: asked.UserData}
	if asked.Zone == "" {
		s.zone = noZone()
	}
	ports, err := c.check(asked, s.zone)
	if err != nil {
		return rest.Reply{}, err
	}
	for _, p := range ports {
		p.DeviceID = s.ID
	}
	c.servers = append(c.servers, s)
	c.finish(r.Pending, func() { c.schedule(s) })

	// The answer has neither the name nor the status.
	type created struct {
		ID    string `json:"id"`
		Links []link `json:"links"`
	}
	self := c.url + computePath + "/servers/" + s.ID
	return rest.Reply{Status: http.StatusAccepted, Header: http.Header{"Location": {self}}, Body: map[string]created{"server": {s.ID, []link{{"self", self}}}}}, nil
}

// check returns the ports of a server that can be made.
func (c *Cloud) check(asked serverRequest, z *zone) (ports []*port, _ error) {
	switch {
	case strings.Contains(asked.Zone, ":"):
		return nil, rest.Unmodelled("the choice of a host, as in %q", asked.Zone)
	case z == nil || !z.Available:
		return nil, badRequest("The requested availability zone is not available")
	case asked.Name == "" || len(asked.Networks) == 0:
		return nil, badRequest("a server needs a name and networks")
	case asked.FlavorRef != theFlavor.ID:
		return nil, badRequest("there is no flavor %q", asked.FlavorRef)
	case asked.ImageRef == "":
		return nil, rest.Unmodelled("servers that boot from a volume")
	case asked.ImageRef != c.image.ID:
		return nil, badRequest("there is no image %q", asked.ImageRef)
	}
	for _, network := range asked.Networks {
		switch p, err := find("Port", network.Port, c.ports...); {
		case network.Port == "":
			return nil, rest.Unmodelled("ports that Nova makes")
		case err != nil:
			return nil, badRequest("%v", err)
		case p.DeviceID != "" || slices.Contains(ports, p):
			return nil, rest.Errorf(http.StatusConflict, "PortInUse", "port %s is in use", p.ID)
		default:
			ports = append(ports, p)
		}
	}
	return ports, nil
}

// schedule ends a server's building. The API does not know whether a zone's hosts are alive, and the scheduler does.
func (c *Cloud) schedule(s *server) {
	if s.phase = built; s.zone.state != sim.Up {
		s.phase, s.zone = failed, noZone()
		c.detach(s)
	}
	c.settle(s)
}

func (c *Cloud) deleteServer(r *rest.Request, s *server) (rest.Reply, error) {
	c.finish(r.Pending, func() {
		s.deleted = true
		c.settle(s)
	})
	return rest.Reply{Status: http.StatusNoContent}, nil
}
