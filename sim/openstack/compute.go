package openstack

import (
	"cmp"
	"net/http"
	"net/netip"
	"regexp"

	"github.com/capi-sim/simctl/sim/rest"
)

const (
	computePath = "/compute/v2.1"
	// defaultZone is what Nova and Cinder call the place of a host that is in no zone.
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
		{Name: "ListServerGroups", Pattern: "GET" + api + "/os-server-groups", Handle: func(r *rest.Request) (rest.Reply, error) { return list(r, "server_groups", c.groups, nil) }},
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
	d := serverDetail{resource: s.resource, Status: "ACTIVE", Zone: cmp.Or(s.zone, defaultZone), Addresses: map[string][]address{}}
	switch vm, _ := c.VM(s.ID); {
	case s.phase == building:
		d.Status = "BUILD"
		return d
	case s.phase == failed:
		d.Status, d.Zone, d.Fault = "ERROR", "", &serverFault{http.StatusInternalServerError, "No valid host was found."}
	case s.errors > 0:
		d.Status, d.Fault = "ERROR", &serverFault{http.StatusInternalServerError, "injected fault"}
	case !vm.Running:
		d.Status = "SHUTOFF"
	}
	for _, p := range c.portsOf(s) {
		for _, ip := range p.FixedIPs {
			d.Addresses[p.network] = append(d.Addresses[p.network], address{ip.Address, 4, "fixed"})
		}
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
		r.Target, r.Zones = s.Name, []string{s.zone}
	}
	return s, err
}

func (c *Cloud) getServer(_ *rest.Request, s *server) (rest.Reply, error) {
	return reply(http.StatusOK, "server", c.detail(s))
}

// listZones has the available zones first, as Nova does.
func (c *Cloud) listZones(*rest.Request) (rest.Reply, error) {
	type info struct {
		Name  string          `json:"zoneName"`
		State map[string]bool `json:"zoneState"`
		// Hosts is null in all but the administrator's list.
		Hosts *struct{} `json:"hosts"`
	}
	infos, zones := []info{}, c.Zones()
	for _, available := range []bool{true, false} {
		for _, z := range zones {
			if z.Available == available {
				infos = append(infos, info{Name: z.Name, State: map[string]bool{"available": available}})
			}
		}
	}
	return reply(http.StatusOK, "availabilityZoneInfo", infos)
}
