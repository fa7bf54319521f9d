package openstack

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/rest"
)

type phase int

const (
	building phase = iota
	built
	// failed servers found no host, and so have no VM.
	failed
)

// server is Nova's record of one. The Region has its VM, under the same ID.
type server struct {
	resource
	// zone is the one that was asked for. A real scheduler would fill in
	// an empty one, and so now and then hide a caller that had dropped its zone.
	zone  string
	group string
	hints map[string]any
	// settings are as in sim.Placement.
	settings map[string]string
	phase    phase
	// errors counts the faults that keep it in ERROR.
	errors int
}

type serverRequest struct {
	Server struct {
		Name, ImageRef, FlavorRef string
		Zone                      string `json:"availability_zone"`
		UserData                  []byte `json:"user_data"`
		Description               string
		ConfigDrive               bool `json:"config_drive"`
		Metadata                  map[string]string
		Tags                      []string
		Networks                  []struct{ Port string }
		Devices                   []blockDevice `json:"block_device_mapping_v2"`
	}
	Hints map[string]any `json:"os:scheduler_hints"`
}

func (c *Cloud) createServer(r *rest.Request, body serverRequest) (rest.Reply, error) {
	asked := body.Server
	r.Target, r.Zones = asked.Name, []string{asked.Zone}
	group, groupErr := c.groupOf(body.Hints)
	ports, portErr := c.freePorts(body)
	if err := cmp.Or(c.check(body), groupErr, portErr, c.checkDevices(asked.ImageRef, asked.Devices)); err != nil {
		return rest.Reply{}, err
	}
	s := &server{resource: newResource(asked.Name), zone: asked.Zone, group: group, hints: body.Hints}
	s.settings = map[string]string{"description": asked.Description, "config_drive": strconv.FormatBool(asked.ConfigDrive), "tags": strings.Join(slices.Sorted(slices.Values(asked.Tags)), ",")}
	for key, value := range asked.Metadata {
		s.settings["metadata."+key] = value
	}
	c.servers = append(c.servers, s)
	for _, p := range ports {
		p.DeviceID = s.ID
	}
	c.attach(s, asked.Devices)
	// The API does not know whether a zone's hosts are alive, and the scheduler does.
	placing := c.CreateVM(sim.VM{ID: s.ID, ProviderID: "openstack:///" + s.ID, Name: s.Name, Zone: s.zone, UserData: asked.UserData, Stopped: true, Bare: len(asked.UserData) == 0})
	c.finish(r.Pending, func() {
		if s.phase = built; placing != nil || c.PowerOnVM(s.ID) != nil {
			s.phase = failed
			c.unplace(s)
		}
	})

	// The answer has neither the name nor the status.
	type created struct {
		ID    string `json:"id"`
		Links []link `json:"links"`
	}
	self := c.url + computePath + "/servers/" + s.ID
	return rest.Reply{Status: http.StatusAccepted, Header: http.Header{"Location": {self}}, Body: map[string]created{"server": {s.ID, []link{{"self", self}}}}}, nil
}

func (c *Cloud) check(body serverRequest) error {
	switch asked := body.Server; {
	case strings.Contains(asked.Zone, ":"):
		return rest.Unmodelled("the choice of a host, as in %q", asked.Zone)
	case asked.Zone != "" && !slices.ContainsFunc(c.Zones(), func(z sim.Zone) bool { return z.Name == asked.Zone && z.Available }):
		return badRequest("The requested availability zone is not available")
	case asked.Name == "" || len(asked.Networks) == 0:
		return badRequest("a server needs a name and networks")
	case asked.FlavorRef != theFlavor.ID:
		return badRequest("there is no flavor %q", asked.FlavorRef)
	case asked.ImageRef != "" && asked.ImageRef != c.image.ID:
		return badRequest("there is no image %q", asked.ImageRef)
	}
	return nil
}

// groupOf returns the name of the server group that scheduler hints ask for, if any.
func (c *Cloud) groupOf(hints map[string]any) (string, error) {
	id, asked := hints["group"].(string)
	group, err := find("Instance group", id, c.groups...)
	if asked && err != nil {
		return "", badRequest("%v", err)
	}
	return group.Name, nil
}

func (c *Cloud) freePorts(body serverRequest) (ports []*port, _ error) {
	for _, network := range body.Server.Networks {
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

// deleteServer finishes even in a zone that is down: when a host's compute service is, Nova's API does the deletion itself.
func (c *Cloud) deleteServer(r *rest.Request, s *server) (rest.Reply, error) {
	c.finish(r.Pending, func() { c.remove(s) })
	return rest.Reply{Status: http.StatusNoContent}, nil
}

// unplace takes away a server's VM, if it has one, and frees its ports.
func (c *Cloud) unplace(s *server) {
	_ = c.Region.DestroyVM(s.ID)
	for _, p := range c.portsOf(s) {
		p.DeviceID = ""
	}
}

func (c *Cloud) remove(s *server) {
	c.unplace(s)
	c.detach(s)
	c.servers = without(c.servers, s)
}

// DestroyVM deletes a server, as its owner might. Its ports stay.
func (c *Cloud) DestroyVM(id string) error {
	c.session.Lock()
	defer c.session.Unlock()
	s, err := find("Instance", id, c.servers...)
	if err == nil {
		c.remove(s)
	}
	return err
}

// Placements returns every server that has a host or waits for one, oldest first.
func (c *Cloud) Placements() []sim.Placement {
	c.session.Lock()
	defer c.session.Unlock()
	placements := c.Region.Placements()
	for i := range placements {
		p := &placements[i]
		s, _ := find("Instance", p.ID, c.servers...)
		p.Cluster, p.Settings = cmp.Or(p.Zone, defaultZone), s.settings
		p.Location = "availability zone " + p.Cluster
		for _, port := range c.portsOf(s) {
			p.Networks = append(p.Networks, port.network)
		}
		if s.group != "" {
			p.Groups = []string{s.group}
		}
	}
	return placements
}

// PutInError shows the servers whose names begin with a prefix as in ERROR, as after a failed migration, until
// end is called. Their guests run on. It returns how many there are.
func (c *Cloud) PutInError(prefix string) (count int, end func()) {
	c.session.Lock()
	defer c.session.Unlock()
	chosen := slices.DeleteFunc(slices.Clone(c.servers), func(s *server) bool { return !strings.HasPrefix(s.Name, prefix) })
	for _, s := range chosen {
		s.errors++
	}
	return len(chosen), func() {
		c.session.Lock()
		defer c.session.Unlock()
		for _, s := range chosen {
			s.errors--
		}
	}
}
