// Package prism simulates as much of Nutanix Prism Central as it takes to
// validate failure domains and to create, power and delete virtual machines.
package prism

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/capi-sim/simctl/internal/loopback"
	"github.com/capi-sim/simctl/internal/pki"
	"github.com/capi-sim/simctl/sim/compute"
	"github.com/capi-sim/simctl/sim/rest"
)

// Endpoint is how to reach a Server.
type Endpoint struct {
	Address        netip.AddrPort
	User, Password string
	// Certificate is the server's own, in PEM form.
	Certificate []byte
}

// Server is one Prism Central, on loopback.
type Server struct {
	loopback.Server
	hooks    compute.Hooks
	endpoint Endpoint

	// working is held by the task that is taking effect.
	working sync.Mutex

	// session is the value of the cookie that proves the login.
	session string

	mu sync.Mutex
	// states holds the state of each Prism Element by name.
	states     map[string]compute.ZoneState
	elements   table[*element]
	subnets    table[*subnet]
	images     table[*image]
	categories table[*category]
	vms        table[*vm]
	tasks      table[*task]
}

// Start serves an empty Prism Central on a free loopback port.
func Start(ctx context.Context, hooks compute.Hooks) (*Server, error) {
	pair, err := pki.Pair{}.Issue("127.0.0.1")
	certificate, tlsErr := pair.TLS()
	if err := cmp.Or(err, tlsErr); err != nil {
		return nil, fmt.Errorf("make a certificate for Prism Central: %w", err)
	}
	listener, err := loopback.Listen(ctx)
	if err != nil {
		return nil, fmt.Errorf("listen for Prism Central: %w", err)
	}
	s := &Server{hooks: hooks, session: rand.Text(), states: map[string]compute.ZoneState{}}
	s.Clock = hooks.Clock
	s.endpoint = Endpoint{netip.MustParseAddrPort(listener.Addr().String()), "admin", rand.Text(), pair.Cert}
	api := rest.NewServer(rest.API{Routes: s.routes(), Authorized: s.authorized, User: s.user, ErrorBody: errorBody, State: &s.mu, Hooks: hooks.Hooks})
	s.Serve(tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}), api.ServeHTTP)
	return s, nil
}

// Endpoint returns the server's address and its login.
func (s *Server) Endpoint() Endpoint { return s.endpoint }

func (s *Server) routes() []rest.Route {
	return slices.Concat([]rest.Route{
		{Name: "GetCurrentUser", Pattern: "GET /api/nutanix/v3/users/me", Handle: s.currentUser},
		{Name: "GetVersion", Pattern: "OPTIONS /api/{namespace}/unversioned/info", Handle: version},
	}, versioned(slices.Concat(s.inventoryRoutes(), s.categoryRoutes(), s.vmRoutes(), s.taskRoutes())))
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
