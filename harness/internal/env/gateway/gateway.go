// Package gateway is the loopback proxy that seals an environment. Its children
// send every call for another host here. A call is answered by a simulator,
// passed to a local port, or refused and reported; it never leaves the machine.
package gateway

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/capi-sim/simctl/internal/loopback"
	"github.com/capi-sim/simctl/internal/pki"
)

// Options configure a gateway.
type Options struct {
	// Authority signs the certificates of simulated hosts.
	Authority pki.Pair
	// Simulator returns what answers for a host, or nil.
	Simulator func(host string) http.Handler
	// Refused is told of each host that nothing answers for.
	Refused func(host string)
}

// Gateway is a running proxy.
type Gateway struct {
	options  Options
	listener net.Listener
	server   *http.Server
	running  sync.WaitGroup

	mu       sync.Mutex
	forwards map[string]string
	tunnels  map[net.Conn]struct{}
	closed   bool
}

// Start starts a gateway on loopback.
func Start(options Options) (*Gateway, error) {
	listener, err := loopback.Listen(context.Background())
	if err != nil {
		return nil, err
	}
	g := &Gateway{options: options, listener: listener, forwards: map[string]string{}, tunnels: map[net.Conn]struct{}{}}
	g.server = newServer(http.HandlerFunc(g.serve))
	g.running.Go(func() { _ = g.server.Serve(listener) })
	return g, nil
}

func newServer(handler http.Handler) *http.Server {
	return &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
}

// URL is the value for HTTPS_PROXY and HTTP_PROXY.
func (g *Gateway) URL() string { return "http://" + g.listener.Addr().String() }

// Forward passes connections for a host, untouched, to a local address.
func (g *Gateway) Forward(host, address string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.forwards[host] = address
}

// Close ends the gateway and all its connections.
func (g *Gateway) Close() {
	_ = g.server.Close()
	g.mu.Lock()
	g.closed = true
	for conn := range g.tunnels {
		_ = conn.Close()
	}
	g.mu.Unlock()
	g.running.Wait()
}

func (g *Gateway) serve(w http.ResponseWriter, r *http.Request) {
	host := r.URL.Hostname()
	g.mu.Lock()
	address := g.forwards[host]
	g.mu.Unlock()
	connect := r.Method == http.MethodConnect
	if address != "" && connect {
		g.forward(w, address)
		return
	}
	switch simulator := g.options.Simulator(host); {
	case simulator == nil:
		g.options.Refused(host)
		http.Error(w, "simctl refuses calls to "+host, http.StatusForbidden)
	case connect:
		g.terminate(w, host, simulator)
	default:
		simulator.ServeHTTP(w, r)
	}
}

func (g *Gateway) forward(w http.ResponseWriter, address string) {
	server, err := net.DialTimeout("tcp", address, 10*time.Second)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer func() { _ = server.Close() }()
	g.tunnel(w, func(client net.Conn) {
		var upload sync.WaitGroup
		upload.Go(func() {
			_, _ = io.Copy(server, client)
			_ = server.Close()
		})
		_, _ = io.Copy(client, server)
		_ = client.Close()
		upload.Wait()
	})
}

func (g *Gateway) terminate(w http.ResponseWriter, host string, simulator http.Handler) {
	config, err := g.options.Authority.ServerConfig(host)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	g.tunnel(w, func(client net.Conn) {
		listener := &oneConnection{conn: tls.Server(client, config), address: client.LocalAddr(), done: make(chan struct{})}
		server := newServer(simulator)
		server.ConnState = func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed || state == http.StateHijacked {
				close(listener.done)
			}
		}
		_ = server.Serve(listener)
	})
}

// tunnel accepts a CONNECT request, and gives its connection to use.
func (g *Gateway) tunnel(w http.ResponseWriter, use func(net.Conn)) {
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer func() { _ = client.Close() }()
	g.mu.Lock()
	if g.closed {
		g.mu.Unlock()
		return
	}
	g.tunnels[client] = struct{}{}
	g.running.Add(1)
	g.mu.Unlock()
	defer g.running.Done()

	if _, err := io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n"); err == nil {
		use(client)
	}
	g.mu.Lock()
	delete(g.tunnels, client)
	g.mu.Unlock()
}

// oneConnection is a listener that gives one connection, and ends when that does.
type oneConnection struct {
	conn    net.Conn
	address net.Addr
	done    chan struct{}
}

func (l *oneConnection) Accept() (net.Conn, error) {
	if conn := l.conn; conn != nil {
		l.conn = nil
		return conn, nil
	}
	<-l.done
	return nil, net.ErrClosed
}

func (l *oneConnection) Close() error   { return nil }
func (l *oneConnection) Addr() net.Addr { return l.address }
