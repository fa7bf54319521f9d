// Package openstack simulates as much of Keystone, Nova, Neutron, Glance, Cinder and Octavia as it takes to list
// availability zones, and to put servers, volumes and load balancers in them, on networks that exist.
package openstack

import (
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/rest"
)

// The names of what every cloud begins with.
const (
	Region  = "RegionOne"
	Domain  = "Default"
	Project = "demo"
	User    = "demo"
	Network = "private"
	Flavor  = "m1.medium"
	Image   = "node-image"
	// OtherNetwork has the subnets other-a and other-b, and Network has private-subnet.
	OtherNetwork = "other"
)

// Cloud is one region with one project, served over HTTP on loopback. Its zones are Nova's.
type Cloud struct {
	*sim.Region
	session           *sim.Session
	url, password     string
	userID, projectID string
	tokens            sync.Map

	networks []network
	subnets  []*subnet
	groups   []resource
	image    image

	// The session's lock guards the rest.
	servers                    []*server
	ports                      []*port
	trunks                     []*trunk
	volumes                    []*volume
	balancers                  []*balancer
	parts                      [len(partKinds)][]part
	volumeZones, balancerZones []string
}

// Start serves a cloud that has no availability zone yet, until the session ends.
func Start(session *sim.Session) (*Cloud, error) {
	c := &Cloud{Region: sim.NewRegion(session), session: session, password: session.Secret(rand.Text()), userID: keystoneID(), projectID: keystoneID()}
	c.image = image{resource: newResource(Image), Status: "active", Visibility: "public", OS: "linux"}
	c.groups = []resource{newResource("group-a"), newResource("group-b"), newResource("group-c")}
	// A client that takes the first network is wrong.
	c.addNetwork(OtherNetwork, "other-a", "other-b")
	c.addNetwork(Network, Network+"-subnet")
	endpoint, err := session.Serve(sim.API{Routes: c.routes(), Authorized: c.authorized, User: c.user, ErrorBody: errorBody, TLS: sim.NoTLS})
	c.url = endpoint.URL
	return c, err
}

// AuthURL is Keystone's address, as a clouds.yaml has it.
func (c *Cloud) AuthURL() string { return c.url + identityPath }

// Password is that of User.
func (c *Cloud) Password() string { return c.password }

// IDs returns those of the networks, subnets and server groups, by name.
func (c *Cloud) IDs() map[string]string {
	ids := map[string]string{}
	for _, n := range c.networks {
		ids[n.Name] = n.ID
	}
	for _, s := range c.subnets {
		ids[s.Name] = s.ID
	}
	for _, g := range c.groups {
		ids[g.Name] = g.ID
	}
	return ids
}

func (c *Cloud) routes() []rest.Route {
	return slices.Concat(c.identityRoutes(), c.computeRoutes(), c.networkRoutes(), c.imageRoutes(), c.volumeRoutes(), c.balancerRoutes())
}

// Routes describes the operations that the simulator answers. Any other gets status 501.
func Routes() []rest.Route { return new(Cloud).routes() }

// finish has a request's work take effect before the answer, unless a fault keeps it pending.
func (c *Cloud) finish(pending time.Duration, effect func()) {
	if pending == 0 {
		effect()
		return
	}
	c.session.After(pending, func() {
		c.session.Lock()
		defer c.session.Unlock()
		effect()
	})
}

// resource is what the objects of every service have.
type resource struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

func newResource(name string) resource { return resource{uuid.NewString(), name} }

// link is an address at which an object can be read.
type link struct {
	Rel  string `json:"rel"`
	Href string `json:"href"`
}

// version is an entry of a service's discovery document.
type version struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	Min    string `json:"min_version,omitempty"`
	Max    string `json:"version,omitempty"`
	Links  []link `json:"links"`
}

// versions answers for a service whose catalogue entry names no version.
func (c *Cloud) versions(status int, id, path string) rest.Handler {
	return func(*rest.Request) (rest.Reply, error) {
		return reply(status, "versions", []version{{ID: id, Status: "CURRENT", Links: []link{{"self", c.url + path + "/"}}}})
	}
}

// reply puts a value under its name, as all the services do.
func reply[T any](status int, name string, value T) (rest.Reply, error) {
	return rest.Reply{Status: status, Body: map[string]T{name: value}}, nil
}

func badRequest(format string, args ...any) error {
	return rest.Errorf(http.StatusBadRequest, "BadRequest", format, args...)
}

func notFound(kind, id string) error {
	return rest.Errorf(http.StatusNotFound, kind+"NotFound", "%s %s could not be found.", kind, id)
}

// computeFaults are Nova's and Cinder's names for refusals. Any other is a computeFault.
var computeFaults = map[int]string{
	http.StatusBadRequest: "badRequest", http.StatusForbidden: "forbidden", http.StatusNotFound: "itemNotFound", http.StatusConflict: "conflictingRequest",
	http.StatusTooManyRequests: "overLimit", http.StatusNotImplemented: "notImplemented", http.StatusServiceUnavailable: "serviceUnavailable",
}

// errorBody has the form of the service that was asked. Keystone's middleware refuses a token for all of them.
func errorBody(r *http.Request, e *rest.Error) any {
	type body struct {
		Code    int    `json:"code,omitempty"`
		Type    string `json:"type,omitempty"`
		Title   string `json:"title,omitempty"`
		Message string `json:"message"`
	}
	switch name, named := computeFaults[e.Status]; {
	case e.Status == http.StatusUnauthorized:
	case strings.HasPrefix(r.URL.Path, networkPath):
		return map[string]body{"NeutronError": {Type: e.Code, Message: e.Message}}
	case strings.HasPrefix(r.URL.Path, balancerPath):
		side := "Client"
		if e.Status >= http.StatusInternalServerError {
			side = "Server"
		}
		return map[string]string{"faultcode": side, "faultstring": e.Message}
	case strings.HasPrefix(r.URL.Path, computePath), strings.HasPrefix(r.URL.Path, volumePath):
		if !named {
			name = "computeFault"
		}
		return map[string]body{name: {Code: e.Status, Message: e.Message}}
	}
	return map[string]body{"error": {Code: e.Status, Title: http.StatusText(e.Status), Message: e.Message}}
}
