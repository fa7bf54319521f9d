package workload

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capi-sim/simctl/internal/clock"
	"github.com/capi-sim/simctl/internal/loopback"
)

// server is the listener of one cluster. It serves both the API and etcd,
// because the in-memory API forwards every pod's ports to its own address.
type server struct {
	loopback.Server
	endpoint Endpoint
	feed     *feed
	// cluster is nil until the endpoint is opened.
	cluster atomic.Pointer[cluster]
}

// observer is the common name of the clients of RESTConfig.
const observer = "simctl-observer"

func listen(clock *clock.Clock, feed *feed) (*server, error) {
	listener, err := loopback.Listen(context.Background())
	if err != nil {
		return nil, err
	}
	addr := listener.Addr().(*net.TCPAddr)
	s := &server{endpoint: Endpoint{Host: addr.IP.String(), Port: addr.Port}, feed: feed}
	s.Clock = clock
	s.Serve(tls.NewListener(listener, &tls.Config{GetConfigForClient: s.tlsConfig}), s.serve)
	return s, nil
}

// open returns the server's cluster, which it makes the first time.
func (s *server) open(ca Authority) (*cluster, error) {
	if c := s.cluster.Load(); c != nil {
		if !c.trusts(ca) {
			return nil, fmt.Errorf("%s is already open with another certificate authority", s.endpoint)
		}
		return c, nil
	}
	c, err := newCluster(s.Lifetime(), s.Clock, s.endpoint, ca, s.feed)
	if err != nil {
		return nil, err
	}
	s.cluster.Store(c)
	return c, nil
}

// forEtcd reports whether a TLS server name is that of an etcd pod.
func forEtcd(serverName string) bool { return strings.HasPrefix(serverName, etcdComponent+"-") }

func (s *server) tlsConfig(hello *tls.ClientHelloInfo) (*tls.Config, error) {
	c := s.cluster.Load()
	if c == nil {
		return nil, errors.New("no API server is running")
	}
	if !forEtcd(hello.ServerName) {
		return c.apiTLS, nil
	}
	if config := c.etcdTLS.Load(); config != nil {
		return config, nil
	}
	return nil, errors.New("no etcd member is running")
}

func (s *server) serve(w http.ResponseWriter, r *http.Request) {
	c := s.cluster.Load()
	quorum := c.etcd.quorum()
	switch {
	case len(r.TLS.VerifiedChains) == 0:
		http.Error(w, "Unauthorized", http.StatusUnauthorized)
	case forEtcd(r.TLS.ServerName):
		c.etcd.server.ServeHTTP(w, r)
	case r.TLS.PeerCertificates[0].Subject.CommonName == observer && !strings.HasSuffix(r.URL.Path, "/portforward"):
		c.serveAPI(w, r)
	case quorum.Err() != nil:
		// kube-apiserver then fails its own health checks, and so drops out from behind the endpoint.
		writeError(w, apierrors.NewServiceUnavailable("etcd has no quorum"))
	case strings.HasSuffix(r.URL.Path, "/portforward"):
		// The handler takes over the connection, so http.Server.Close misses it,
		// and dials the request's host, which must be nobody but us.
		conn := loopback.Conn(r)
		defer context.AfterFunc(s.Lifetime(), func() { _ = conn.Close() })()
		r.Host = s.endpoint.String()
		c.api.ServeHTTP(w, r)
	default:
		if r.URL.Query().Get("watch") == "" {
			defer s.Clock.Hold().Release()
		}
		// Watches end with the quorum.
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(quorum, cancel)()
		c.serveAPI(w, r.WithContext(ctx))
	}
}
