// Package openstack simulates as much of Keystone, Nova, Neutron and Glance as it takes
// to list availability zones, and to create and delete servers on a network that exists.
package openstack

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/capi-sim/simctl/sim/internal/rest"
	"github.com/capi-sim/simctl/sim/workload"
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

// Call is the account of one answered request.
type Call = rest.Call

// Fault makes one of the Routes fail or answer late, or one of the SlowRoutes leave its work unfinished.
type Fault = rest.Fault

// Options configures a Cloud. Every field may be nil. The functions are called concurrently.
type Options struct {
	// Guests boots the guest of each server that runs.
	Guests *workload.Simulator
	// OnCall sees every call, before the client is answered.
	OnCall func(Call)
	// OnChange is called when the result of Zones or Placements may have changed, and may call them.
	OnChange func()
	// OnGuestError is told of a guest that could not boot or shut down, which Nova does not notice. It must not call the Cloud.
	OnGuestError func(error)
}

// Cloud is one region with one project, served over HTTP on loopback.
type Cloud struct {
	options           Options
	url, password     string
	userID, projectID string
	api               *rest.Server
	http              *http.Server
	tokens            sync.Map

	// life ends with Close, which then waits for running.
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup

	network network
	subnet  subnet
	image   image

	mu      sync.Mutex
	zones   []*zone
	servers []*server
	ports   []*port
	// changed is set while OnChange has not been told of a change.
	changed bool
}

// Start serves a cloud that has no availability zone yet, on a free port.
func Start(ctx context.Context, options Options) (*Cloud, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listen for OpenStack: %w", err)
	}
	c := &Cloud{options: options, url: "http://" + listener.Addr().String(), password: rand.Text(), userID: keystoneID(), projectID: keystoneID()}
	c.image = image{resource: newResource(Image), Status: "active", Visibility: "public", OS: "linux"}
	c.makeNetwork()
	c.life, c.end = context.WithCancel(context.WithoutCancel(ctx))
	c.api = rest.NewServer(rest.API{Routes: c.routes(), Authorized: c.authorized, User: c.user, ErrorBody: errorBody, State: &c.mu, Observe: c.observe})
	c.http = &http.Server{Handler: c.api, ReadHeaderTimeout: time.Minute}
	c.running.Go(func() { _ = c.http.Serve(listener) }) // It returns only on Close.
	return c, nil
}

// Close stops serving and abandons unfinished work. It leaves Options.Guests open.
func (c *Cloud) Close() error {
	c.mu.Lock()
	c.end()
	c.mu.Unlock()
	err := c.http.Close()
	c.running.Wait()
	return err
}

// AuthURL is Keystone's address, as a clouds.yaml has it.
func (c *Cloud) AuthURL() string { return c.url + identityPath }

// Password is that of User.
func (c *Cloud) Password() string { return c.password }

func (c *Cloud) routes() []rest.Route {
	return slices.Concat(c.identityRoutes(), c.computeRoutes(), c.networkRoutes(), c.imageRoutes())
}

// Routes returns the names of the operations that the simulator answers, sorted. Any other gets status 501.
func Routes() []string { return rest.Names(new(Cloud).routes()) }

// SlowRoutes returns those whose work a fault can keep pending.
func SlowRoutes() []string {
	return rest.Names(slices.DeleteFunc(new(Cloud).routes(), func(r rest.Route) bool { return !r.Slow }))
}

// Inject starts a fault. It replaces any other on the same route.
func (c *Cloud) Inject(f Fault) error { return c.api.Inject(f) }

// ClearFault ends the fault on a route. Work that is pending finishes in its own time.
func (c *Cloud) ClearFault(route string) { c.api.ClearFault(route) }

func (c *Cloud) observe(call Call) {
	if c.options.OnCall != nil {
		c.options.OnCall(call)
	}
	c.report()
}

// report tells OnChange of any change so far.
func (c *Cloud) report() {
	c.mu.Lock()
	changed := c.changed
	c.changed = false
	c.mu.Unlock()
	if changed && c.options.OnChange != nil {
		c.options.OnChange()
	}
}

// change makes a change that no request asked for.
func (c *Cloud) change(effect func() error) error {
	defer c.report()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.changed = true
	return effect()
}

// after has a request's work take effect before the answer, unless a fault keeps it pending.
func (c *Cloud) after(pending time.Duration, effect func()) {
	c.changed = true
	if pending == 0 {
		effect()
	} else if c.life.Err() == nil {
		c.running.Go(func() {
			select {
			case <-time.After(pending):
				_ = c.change(func() error { effect(); return nil })
			case <-c.life.Done():
			}
		})
	}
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
func (c *Cloud) versions(status int, id, path string) func(*rest.Request) (rest.Reply, error) {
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
