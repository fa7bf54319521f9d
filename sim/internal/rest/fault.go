package rest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Fault makes a route misbehave. It needs at least one of Status, Latency and Pending.
type Fault struct {
	// Route is the name of the route.
	Route string
	// Status is the HTTP status, from 400 to 599, with which calls are refused.
	Status int
	// Latency is how long each call waits before it is handled.
	Latency time.Duration
	// Pending is how long the work that a call starts stays unfinished.
	Pending time.Duration
	// Times is how many calls are affected. Zero means all.
	Times int
	// Hits, if set, counts the calls that the fault has taken effect on.
	Hits *atomic.Int64
}

// check reports why a fault cannot be injected into an API with these routes.
func check(routes []Route, f Fault) error {
	i := slices.IndexFunc(routes, func(r Route) bool { return r.Name == f.Route })
	switch {
	case i < 0:
		return fmt.Errorf("there is no route %q", f.Route)
	case f.Status != 0 && (f.Status < 400 || f.Status > 599):
		return fmt.Errorf("status %d is not an error: use 400 to 599", f.Status)
	case f.Latency < 0 || f.Pending < 0 || f.Times < 0:
		return errors.New("latency, pending and times cannot be negative")
	case f.Status == 0 && f.Latency == 0 && f.Pending == 0:
		return errors.New("a fault needs status, latency or pending")
	case f.Status != 0 && f.Pending != 0:
		return errors.New("a refused call starts nothing that could be pending: give status or pending")
	case f.Pending != 0 && !routes[i].Slow:
		slow := slices.DeleteFunc(slices.Clone(routes), func(r Route) bool { return !r.Slow })
		return fmt.Errorf("%s starts nothing that could be pending; these do: %s", f.Route, strings.Join(Names(slow), ", "))
	}
	return nil
}

// Names returns the names of routes, sorted.
func Names(routes []Route) []string {
	names := make([]string, len(routes))
	for i, route := range routes {
		names[i] = route.Name
	}
	slices.Sort(names)
	return names
}

// Inject starts a fault. It replaces any other on the same route.
func (s *Server) Inject(f Fault) error {
	if err := check(s.api.Routes, f); err != nil {
		return err
	}
	s.faults.mu.Lock()
	defer s.faults.mu.Unlock()
	if s.faults.byRoute == nil {
		s.faults.byRoute = map[string]Fault{}
	}
	s.faults.byRoute[f.Route] = f
	return nil
}

// ClearFault ends the fault on a route. Work that is pending finishes in its own time.
func (s *Server) ClearFault(route string) {
	s.faults.mu.Lock()
	defer s.faults.mu.Unlock()
	delete(s.faults.byRoute, route)
}

type faults struct {
	mu      sync.Mutex
	byRoute map[string]Fault
}

// take returns the fault that the next call of a route meets, which may be the zero Fault.
func (fs *faults) take(route string) Fault {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	f := fs.byRoute[route]
	switch {
	case f.Times == 1:
		delete(fs.byRoute, route)
	case f.Times > 1:
		f.Times--
		fs.byRoute[route] = f
	}
	return f
}

func (f Fault) apply(r *Request) error {
	r.faulted = f.Route != ""
	if f.Hits != nil {
		f.Hits.Add(1)
	}
	if f.Latency > 0 {
		select {
		case <-time.After(f.Latency):
		case <-r.Context().Done():
			return Errorf(http.StatusGatewayTimeout, "injected_fault", "the caller gave up during an injected delay")
		}
	}
	if f.Status != 0 {
		return Errorf(f.Status, "injected_fault", "injected fault: %s", cmp.Or(http.StatusText(f.Status), "error"))
	}
	r.Pending = f.Pending
	return nil
}
