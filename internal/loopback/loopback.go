// Package loopback runs a simulator's HTTP server and its background work, and ends them together.
package loopback

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/capi-sim/simctl/internal/clock"
)

// Listen opens a free port on loopback.
func Listen(ctx context.Context) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp4", "127.0.0.1:0")
	if err == nil {
		Claim(listener.Addr().(*net.TCPAddr).Port)
	}
	return listener, err
}

var ownPorts sync.Map

// Claim notes a port as that of this process or of a child.
func Claim(port int) { ownPorts.Store(port, nil) }

// Own reports whether a port has been claimed. What listens on another is somebody else's.
func Own(port int) bool {
	_, own := ownPorts.Load(port)
	return own
}

// Server is ready for use as its zero value.
type Server struct {
	// Clock is that of After.
	Clock *clock.Clock

	begin    sync.Once
	lifetime context.Context
	end      context.CancelFunc
	http     *http.Server
	// busy is held for reading by each request and each piece of work. Close takes it for good, which turns away any more.
	busy    sync.RWMutex
	closing sync.Once
}

// Lifetime ends when Close is called.
func (s *Server) Lifetime() context.Context {
	s.begin.Do(func() { s.lifetime, s.end = context.WithCancel(context.Background()) })
	return s.lifetime
}

type connKey struct{}

// Conn returns the connection of a request. Close does not close one that a handler has taken over.
func Conn(r *http.Request) net.Conn { return r.Context().Value(connKey{}).(net.Conn) }

// Serve answers on a listener until Close.
func (s *Server) Serve(listener net.Listener, handler http.HandlerFunc) {
	s.http = &http.Server{
		ReadHeaderTimeout: time.Minute,
		// Failed handshakes are routine: managers probe an endpoint before it is open, and are killed in mid-call.
		ErrorLog:    log.New(io.Discard, "", 0),
		BaseContext: func(net.Listener) context.Context { return s.Lifetime() },
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, conn)
		},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !s.busy.TryRLock() {
				http.Error(w, "the simulator is closed", http.StatusServiceUnavailable)
				return
			}
			defer s.busy.RUnlock()
			handler(w, r)
		}),
	}
	s.Go(func() { _ = s.http.Serve(listener) }) // It returns only on Close.
}

// Handler returns what Serve answers with, or nil. It too turns requests away after Close.
func (s *Server) Handler() http.Handler {
	if s.http == nil {
		return nil
	}
	return s.http.Handler
}

// Go starts work that Close waits for. After Close it does nothing.
func (s *Server) Go(work func()) {
	if s.busy.TryRLock() {
		go func() {
			defer s.busy.RUnlock()
			work()
		}()
	}
}

// After does some work later, unless the server closes first.
func (s *Server) After(delay time.Duration, work func()) {
	s.Go(func() {
		if s.Clock.Sleep(s.Lifetime(), delay) {
			work()
		}
	})
}

// Close stops serving, and waits for the requests and the work in progress.
func (s *Server) Close() error {
	s.Lifetime()
	s.end()
	defer s.closing.Do(s.busy.Lock)
	if s.http == nil {
		return nil
	}
	return s.http.Close()
}
