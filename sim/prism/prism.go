// Package prism simulates as much of Nutanix Prism Central as it takes to
// validate failure domains, to set up a metro, and to create, power and delete virtual machines.
package prism

import (
	"crypto/rand"
	"slices"
	"strings"
	"sync"

	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/rest"
)

// Endpoint is how to reach a Server.
type Endpoint struct {
	sim.Endpoint
	User, Password string
}

// Server is one Prism Central, on loopback.
type Server struct {
	session  *sim.Session
	endpoint Endpoint

	// working is held by the task that is taking effect.
	working sync.Mutex

	// cookie is the value of the one that proves the login.
	cookie string

	// The session's lock guards the rest.
	// states holds the state of each Prism Element by name.
	states     map[string]sim.ZoneState
	elements   table[*element]
	subnets    table[*subnet]
	images     table[*image]
	categories table[*category]
	vms        table[*vm]
	tasks      table[*task]
	containers table[*container]
	managers   table[*domainManager]
	policies   table[*policy]
	plans      table[*plan]
	// requests holds the task that each request ID has started.
	requests map[string]*task
}

// Start serves an empty Prism Central until the session ends.
func Start(session *sim.Session) (*Server, error) {
	s := &Server{session: session, cookie: rand.Text(), states: map[string]sim.ZoneState{}, endpoint: Endpoint{User: "admin", Password: session.Secret(rand.Text())}}
	s.requests, s.managers = map[string]*task{}, table[*domainManager]{{named{header: newHeader("prism.v4.config.DomainManager")}}}
	endpoint, err := session.Serve(sim.API{Routes: s.routes(), Authorized: s.authorized, User: s.user, ErrorBody: errorBody, TLS: sim.SelfSignedTLS})
	s.endpoint.Endpoint = endpoint
	return s, err
}

// Endpoint returns the server's address and its login.
func (s *Server) Endpoint() Endpoint { return s.endpoint }

func (s *Server) routes() []rest.Route {
	return slices.Concat([]rest.Route{
		{Name: "GetCurrentUser", Pattern: "GET /api/nutanix/v3/users/me", Handle: s.currentUser},
		{Name: "GetVersion", Pattern: "OPTIONS /api/{namespace}/unversioned/info", Handle: version},
		{Name: "GetTaskV3", Pattern: "GET /api/nutanix/v3/tasks/{id}", Handle: rest.With(s.tasks.get, getTaskV3)},
	}, s.planRoutes(), versioned(s.idempotent(slices.Concat(s.inventoryRoutes(), s.categoryRoutes(), s.vmRoutes(), s.taskRoutes(), s.policyRoutes()))))
}

// versions are the minor versions of the API that are served, oldest first. They are answered alike,
// with fields that all of them have. The SDKs of later ones negotiate down to the last.
var versions = []string{"v4.0", "v4.1", "v4.2"}

// versioned makes routes refuse a {version} that is not served.
func versioned(routes []rest.Route) []rest.Route {
	for i, route := range routes {
		routes[i].Handle = func(r *rest.Request) (rest.Reply, error) {
			if asked := r.PathValue("version"); !slices.Contains(versions, asked) {
				return rest.Reply{}, rest.Unmodelled("API %s, only %s", asked, strings.Join(versions, ", "))
			}
			return route.Handle(r)
		}
	}
	return routes
}

// Routes describes the operations that the simulator answers. Any other gets status 501.
func Routes() []rest.Route { return new(Server).routes() }

func version(*rest.Request) (rest.Reply, error) {
	return rest.OK(envelope[string]{Data: versions[len(versions)-1]})
}
