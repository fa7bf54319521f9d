package sim

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"runtime"
	"slices"
	"sync"
	"time"

	kubernetes "k8s.io/client-go/rest"

	"github.com/capi-sim/simctl/internal/loopback"
	"github.com/capi-sim/simctl/internal/pki"
	"github.com/capi-sim/simctl/sim/rest"
	"github.com/capi-sim/simctl/sim/workload"
)

// Session is what a cloud is given of its scenario. Routes are answered with it locked, so lock it to use their state anywhere else.
type Session struct {
	sync.Mutex
	// Namespace is the scenario's own. Its others begin with this and a dash.
	Namespace string
	// Config reaches the API server as an administrator.
	Config *kubernetes.Config
	// Dir is a folder for the cloud's files, which is removed even if simctl is killed.
	Dir string
	// Alone is set if no other scenario uses the environment meanwhile.
	Alone bool

	// Hooks, Guests and Warn are for a simulator with a server or with VMs of its own. Serve and Region use them for all others.
	rest.Hooks
	Guests Guests
	// Warn puts something that went wrong, and that the cloud does not notice, in the scenario's report.
	Warn func(error)

	server loopback.Server
	// secrets holds what Secret was given.
	secrets sync.Map
}

// Guests runs the guest of each VM, as a workload.Simulator does.
type Guests interface {
	Boot(context.Context, workload.Guest) (ip string, err error)
	Shutdown(providerID string)
}

// API is a cloud's JSON API. Scenarios can put faults on its routes and expect calls of them. Any other route gets status 501, and is reported.
type API struct {
	Routes []rest.Route
	// Authorized reports whether a request has good credentials. Without it, all have.
	Authorized func(*http.Request) bool
	// User, if set, names the caller.
	User func(*http.Request) string
	// ErrorBody returns the wire form of a refusal. The default is {"error": {"code": STATUS, "message": MESSAGE}}.
	ErrorBody func(*http.Request, *rest.Error) any
	TLS       TLS
}

// TLS is how an API proves itself.
type TLS int

const (
	// TrustedTLS has a certificate that managers trust as they would a public one. Go on macOS cannot be told to.
	TrustedTLS TLS = iota
	// SelfSignedTLS has one that a provider must be given, or told not to check.
	SelfSignedTLS
	// NoTLS is plain HTTP.
	NoTLS
)

// Endpoint is how to reach an API.
type Endpoint struct {
	// URL has no path, such as https://127.0.0.1:41234.
	URL     string
	Address netip.AddrPort
	// Certificate is what a client must trust, in PEM.
	Certificate []byte
}

// Serve answers on a free loopback port, and at the plugin's Hosts, until the scenario is over. A session has one API.
func (s *Session) Serve(api API) (Endpoint, error) {
	if s.Handler() != nil {
		return Endpoint{}, errors.New("a session serves one API; put all the routes in it")
	}
	config, trusted, err := api.TLS.config()
	if err != nil {
		return Endpoint{}, fmt.Errorf("making a certificate: %w", err)
	}
	listener, err := loopback.Listen(context.Background())
	if err != nil {
		return Endpoint{}, err
	}
	address, scheme := netip.MustParseAddrPort(listener.Addr().String()), "http://"
	if config != nil {
		listener, scheme = tls.NewListener(listener, config), "https://"
	}
	routes := rest.NewServer(rest.API{Routes: api.Routes, Authorized: api.Authorized, User: api.User, ErrorBody: api.ErrorBody, State: s, Hooks: s.Hooks})
	s.server.Serve(listener, routes.ServeHTTP)
	return Endpoint{URL: scheme + address.String(), Address: address, Certificate: trusted}, nil
}

func (t TLS) config() (config *tls.Config, trusted []byte, err error) {
	var pair, authority pki.Pair
	switch t {
	case NoTLS:
		return nil, nil, nil
	case SelfSignedTLS:
		pair, err = selfSigned()
		authority = pair
	case TrustedTLS:
		if runtime.GOOS == "darwin" {
			return nil, nil, errors.New("on macOS, Go ignores SSL_CERT_FILE, so a manager cannot be told to trust it; use Linux, or another TLS")
		}
		if authority, err = pki.CloudAuthority(); err == nil {
			pair, err = authority.Issue("127.0.0.1")
		}
	}
	certificate, tlsErr := pair.TLS()
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, authority.Cert, cmp.Or(err, tlsErr)
}

// selfSigned is the same for every session. Some clients, such as Nutanix's of API v3, keep one set of trusted
// certificates for their whole process, so with one each, a scenario would break the others' calls.
var selfSigned = sync.OnceValues(func() (pki.Pair, error) { return pki.Pair{}.Issue("127.0.0.1") })

// Handler returns what Serve answers with, or nil.
func (s *Session) Handler() http.Handler { return s.server.Handler() }

// Now returns the environment's time, which runs ahead of that of package time.
func (s *Session) Now() time.Time { return s.Clock.Now() }

// After does some work once that much of the environment's time has passed, unless the scenario is over by then.
// What the cloud holds is then recorded again.
func (s *Session) After(delay time.Duration, work func()) {
	s.server.Go(func() {
		if s.Clock.Sleep(s.server.Lifetime(), delay) {
			work()
			s.OnChange()
		}
	})
}

// Secret keeps a password or a key out of every report, and returns it.
func (s *Session) Secret(value string) string {
	s.secrets.Store(value, nil)
	return value
}

// Secrets lists what Secret was given.
func (s *Session) Secrets() (values []string) {
	for value := range s.secrets.Range {
		values = append(values, value.(string))
	}
	slices.Sort(values)
	return values
}

// Boot starts a guest, and returns its address. One that fails has none, like a real one.
func (s *Session) Boot(guest workload.Guest) (ip string) {
	ctx := s.server.Lifetime()
	ip, err := s.Guests.Boot(ctx, guest)
	if err != nil && ctx.Err() == nil {
		s.Warn(err)
	}
	return ip
}

// Close stops serving, and abandons unfinished work. simctl calls it.
func (s *Session) Close() error { return s.server.Close() }
