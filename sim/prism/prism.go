// Package prism simulates as much of Nutanix Prism Central as it takes to
// validate failure domains and to create, power and delete virtual machines.
package prism

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/capi-sim/simctl/internal/pki"
	"github.com/capi-sim/simctl/sim/compute"
	"github.com/capi-sim/simctl/sim/internal/rest"
	"github.com/capi-sim/simctl/sim/workload"
)

// Call is the account of one answered request.
type Call = rest.Call

// Fault makes one of the Routes fail, answer late, or leave its task running.
type Fault = rest.Fault

// Options configures a Server. Every field may be nil. The functions are called
// concurrently, and may call any method of the Server but Close.
type Options struct {
	// Guests boots the guest of each VM that is powered on. Without it, VMs get no address.
	Guests *workload.Simulator
	// OnCall sees every call, before the client is answered.
	OnCall func(Call)
	// OnChange is called when the result of VMs may have changed.
	OnChange func()
	// OnGuestError is told of a guest that could not boot or shut down. Its VM's task still succeeds.
	OnGuestError func(error)
}

// Endpoint is how to reach a Server.
type Endpoint struct {
	Address        netip.AddrPort
	User, Password string
	// Certificate is the server's own, in PEM form.
	Certificate []byte
}

// Server is one Prism Central, on loopback.
type Server struct {
	options  Options
	endpoint Endpoint
	api      *rest.Server
	http     *http.Server

	// life ends with Close, which then waits for running.
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
	// working is held by the task that is taking effect.
	working sync.Mutex

	// passwords holds each user's password, and sessions the user of each session cookie.
	passwords, sessions sync.Map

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
func Start(ctx context.Context, options Options) (*Server, error) {
	pair, err := pki.Pair{}.Issue("127.0.0.1")
	certificate, tlsErr := pair.TLS()
	if err := cmp.Or(err, tlsErr); err != nil {
		return nil, fmt.Errorf("make a certificate for Prism Central: %w", err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listen for Prism Central: %w", err)
	}
	s := &Server{options: options, states: map[string]compute.ZoneState{}}
	s.endpoint = Endpoint{netip.MustParseAddrPort(listener.Addr().String()), "admin", rand.Text(), pair.Cert}
	s.SetUser(s.endpoint.User, s.endpoint.Password)
	s.life, s.end = context.WithCancel(context.WithoutCancel(ctx))
	s.api = rest.NewServer(rest.API{Routes: s.routes(), Authorized: s.authorized, User: s.user, ErrorBody: errorBody, State: &s.mu, Observe: s.observe})
	s.http = &http.Server{
		Handler: s.api, ReadHeaderTimeout: time.Minute,
		// A client that hangs up in mid-handshake is no news.
		ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
	}
	listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12})
	s.running.Go(func() { _ = s.http.Serve(listener) }) // It returns only on Close.
	return s, nil
}

// Close stops serving, abandons running tasks and waits for them. It leaves Options.Guests open.
func (s *Server) Close() error {
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	err := s.http.Close()
	s.running.Wait()
	return err
}

// Endpoint returns the server's address and its first login.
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

// Routes returns the names of the operations that the simulator answers, sorted. Any other gets status 501.
func Routes() []string { return rest.Names(new(Server).routes()) }

// Inject starts a fault. It replaces any other on the same route.
func (s *Server) Inject(f Fault) error { return s.api.Inject(f) }

// ClearFault ends the fault on a route. Its running tasks finish in their own time.
func (s *Server) ClearFault(route string) { s.api.ClearFault(route) }

func (s *Server) observe(call Call) {
	if s.options.OnCall != nil {
		s.options.OnCall(call)
	}
}

func version(*rest.Request) (rest.Reply, error) {
	return rest.OK(envelope[string]{Data: versions[len(versions)-1]})
}
