// Package openstack simulates as much of Keystone, Nova, Neutron and Glance as it takes
// to list availability zones, and to create and delete servers on a network that exists.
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
)

// Cloud is one region with one project, served over HTTP on loopback.
type Cloud struct {
	session           *sim.Session
	url, password     string
	userID, projectID string
	tokens            sync.Map

	network network
	subnet  subnet
	image   image

	// The session's lock guards the rest.
	zones   []*zone
	servers []*server
	ports   []*port
}

// Start serves a cloud that has no availability zone yet, until the session ends.
func Start(session *sim.Session) (*Cloud, error) {
	c := &Cloud{session: session, password: session.Secret(rand.Text()), userID: keystoneID(), projectID: keystoneID()}
	c.image = image{resource: newResource(Image), Status: "active", Visibility: "public", OS: "linux"}
	c.makeNetwork()
	endpoint, err := session.Serve(sim.API{Routes: c.routes(), Authorized: c.authorized, User: c.user, ErrorBody: errorBody, TLS: sim.NoTLS})
	c.url = endpoint.URL
	return c, err
}

// AuthURL is Keystone's address, as a clouds.yaml has it.
func (c *Cloud) AuthURL() string { return c.url + identityPath }

// Password is that of User.
func (c *Cloud) Password() string { return c.password }

func (c *Cloud) routes() []rest.Route {
	return slices.Concat(c.identityRoutes(), c.computeRoutes(), c.networkRoutes(), c.imageRoutes())
}

// Routes describes the operations that the simulator answers. Any other gets status 501.
func Routes() []rest.Route { return new(Cloud).routes() }

// change makes a change that no request asked for.
func (c *Cloud) change(effect func() error) error {
	defer c.session.OnChange()
	c.session.Lock()
	defer c.session.Unlock()
	return effect()
}

// finish has a request's work take effect before the answer, unless a fault keeps it pending.
func (c *Cloud) finish(pending time.Duration, effect func()) {
	if pending == 0 {
		effect()
		return
	}
	c.session.After(pending, func() { _ = c.change(func() error { effect(); return nil }) })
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

// computeFaults are Nova's names for refusals. Any other is a computeFault.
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
	case strings.HasPrefix(r.URL.Path, computePath):
		if !named {
			name = "computeFault"
		}
		return map[string]body{name: {Code: e.Status, Message: e.Message}}
	}
	return map[string]body{"error": {Code: e.Status, Title: http.StatusText(e.Status), Message: e.Message}}
}
