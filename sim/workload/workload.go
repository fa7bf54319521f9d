// Package workload simulates the guests of Cluster API Machines, and the
// Kubernetes clusters that they form, for any cloud.
//
// A guest learns its role, its cluster's endpoint and the certificate
// authorities from its cloud-init data alone, as a real one does. Nothing here
// talks to the management cluster.
package workload

import (
	"context"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-sim/simctl/internal/clock"
)

var errClosed = errors.New("the workload simulator is closed")

// Endpoint is the address of a cluster's API server.
type Endpoint struct {
	Host string
	Port int
}

// String returns host:port.
func (e Endpoint) String() string { return net.JoinHostPort(e.Host, strconv.Itoa(e.Port)) }

// Guest is the operating system of a virtual machine.
type Guest struct {
	// Name is the host name, which becomes the name of the Node.
	Name string
	// ProviderID identifies the guest, and is set on its Node.
	ProviderID string
	// CloudInit is the decoded cloud-config that the kubeadm bootstrap provider wrote.
	CloudInit []byte
}

// nodeGrace is how long a Node stays Ready after its guest has stopped, so that managers never see the Nodes go
// one by one when a quorum is lost at once. A real one does for 50 seconds, which would only be waited out.
const nodeGrace = time.Second

// Simulator holds any number of clusters. It is safe for concurrent use.
type Simulator struct {
	clock          *clock.Clock
	kubeletVersion func(Guest) string
	feed           feed

	mu       sync.Mutex
	closed   bool
	servers  map[string]*server  // by endpoint
	machines map[string]*machine // by provider ID
}

// machine is a guest that has booted at least once.
type machine struct {
	Guest
	setup   kubeadmSetup
	cluster *cluster
	ip      netip.Addr
	// serial counts the guests that booted before it.
	serial  int
	running bool
	// version is that of its kubelet.
	version string
	// stops counts the times that it has stopped.
	stops int
}

// New returns a simulator with no clusters. It costs nothing until Reserve is called.
//
// kubeletVersion returns the version of Kubernetes in a guest's image, which its cloud-init data does not say.
// If it returns nothing, the guest has the version in the cluster's kubeadm-config when it first boots.
func New(clock *clock.Clock, kubeletVersion func(Guest) string) *Simulator {
	return &Simulator{
		clock: clock, kubeletVersion: kubeletVersion, servers: map[string]*server{}, machines: map[string]*machine{},
		feed: feed{objects: map[feedKey]client.Object{}, observers: map[string][]func(Write){}},
	}
}

// Reserve binds a free loopback port for a cluster's controlPlaneEndpoint.
// Connections to it fail until the cluster's first guest boots or Open is called.
func (s *Simulator) Reserve() (Endpoint, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return Endpoint{}, errClosed
	}
	srv, err := listen(s.clock, &s.feed)
	if err != nil {
		return Endpoint{}, fmt.Errorf("reserve a control-plane endpoint: %w", err)
	}
	s.servers[srv.endpoint.String()] = srv
	return srv.endpoint, nil
}

// Open serves an empty cluster at a reserved endpoint before any guest has
// booted, to clients with a certificate signed by ca. That spares Cluster API
// the 30 seconds that it waits after a failed connection. The first guest must
// bring the same authority.
func (s *Simulator) Open(ctx context.Context, endpoint Endpoint, ca Authority) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	srv, err := s.server(ctx, endpoint.String())
	if err != nil {
		return err
	}
	_, err = srv.open(ca)
	return err
}

func (s *Simulator) server(ctx context.Context, endpoint string) (*server, error) {
	if s.closed {
		return nil, errClosed
	}
	if s.servers[endpoint] == nil {
		return nil, fmt.Errorf("the control-plane endpoint %q was not reserved", endpoint)
	}
	return s.servers[endpoint], ctx.Err()
}

// Boot does what the guest's kubeadm init or kubeadm join would, and returns
// the guest's address, which is one set aside for documentation. When it
// returns, the guest's Node is Ready. Booting a running guest changes nothing.
func (s *Simulator) Boot(ctx context.Context, guest Guest) (string, error) {
	version := s.kubeletVersion(guest)
	s.mu.Lock()
	defer s.mu.Unlock()
	m, err := s.boot(ctx, guest, version)
	if err != nil {
		return "", fmt.Errorf("boot %s: %w", guest.Name, err)
	}
	return m.ip.String(), nil
}

func (s *Simulator) boot(ctx context.Context, guest Guest, version string) (*machine, error) {
	if s.closed {
		return nil, errClosed
	}
	m := s.machines[guest.ProviderID]
	if m == nil {
		var err error
		if m, err = s.install(ctx, guest); err != nil {
			return nil, err
		}
		if m.version = version; version == "" {
			if m.version, err = m.cluster.version(ctx); err != nil {
				return nil, err
			}
		}
		s.machines[guest.ProviderID] = m
	}
	if !m.running {
		if err := m.cluster.start(ctx, m); err != nil {
			return nil, err
		}
		m.running = true
	}
	return m, nil
}

// install does the part of a boot that happens only once.
func (s *Simulator) install(ctx context.Context, guest Guest) (*machine, error) {
	if guest.Name == "" || guest.ProviderID == "" {
		return nil, errors.New("a guest needs a name and a provider ID")
	}
	setup, err := readCloudInit(guest.CloudInit)
	if err != nil {
		return nil, err
	}
	srv, err := s.server(ctx, setup.endpoint)
	if err != nil {
		return nil, err
	}
	m := &machine{Guest: guest, setup: setup, serial: len(s.machines), ip: address(len(s.machines))}
	if setup.role == initControlPlane {
		if m.cluster, err = srv.open(setup.ca); err != nil {
			return nil, err
		}
		return m, m.cluster.initialize(ctx, setup)
	}
	if m.cluster = srv.cluster.Load(); m.cluster == nil {
		return nil, fmt.Errorf("there is no cluster to join at %s", setup.endpoint)
	}
	return m, m.cluster.admit(ctx, setup)
}

// Shutdown loses a guest as a real one is lost. Its etcd member stays in the list and its static Pods stay.
// Its Node becomes unreachable after a grace period, unless the guest has booted since; deleting it is Cluster API's job.
func (s *Simulator) Shutdown(providerID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.machines[providerID]
	if m == nil || !m.running {
		return
	}
	m.running = false
	m.cluster.etcd.stop(m.memberID())
	m.stops++
	stops := m.stops
	s.clock.AfterFunc(nodeGrace, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if !s.closed && !m.running && m.stops == stops {
			// The store is in memory, and an object that has gone is no error.
			_ = m.cluster.setReachable(context.Background(), m, false)
		}
	})
}

// RESTConfig returns an administrator's access to the cluster at an endpoint, which works even while
// etcd has no quorum. It fails until the cluster's first guest has booted or Open has been called.
func (s *Simulator) RESTConfig(ctx context.Context, endpoint Endpoint) (*rest.Config, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	srv, err := s.server(ctx, endpoint.String())
	if err != nil {
		return nil, err
	}
	c := srv.cluster.Load()
	if c == nil {
		return nil, fmt.Errorf("no API server is running at %s yet", endpoint)
	}
	cert, key, err := c.authority.issue(&x509.Certificate{Subject: pkix.Name{CommonName: observer}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
	if err != nil {
		return nil, err
	}
	// The server's own certificate is trusted, since a manager may have dated the authority ahead of the real clock.
	serving := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.apiTLS.Certificates[0].Certificate[0]})
	return &rest.Config{
		Host: "https://" + endpoint.String(), QPS: -1,
		TLSClientConfig: rest.TLSClientConfig{CAData: serving, CertData: cert, KeyData: key},
	}, nil
}

// Close ends every cluster and waits until its connections are gone.
func (s *Simulator) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for _, srv := range s.servers {
		_ = srv.Close()
	}
	s.servers, s.machines = nil, nil
}

// address returns the nth address of RFC 5737, starting again when they run
// out. Loopback will not do: providers ignore such an address on a guest.
func address(n int) netip.Addr {
	networks := [][3]byte{{192, 0, 2}, {198, 51, 100}, {203, 0, 113}}
	network := networks[n/254%len(networks)]
	return netip.AddrFrom4([4]byte{network[0], network[1], network[2], byte(n%254 + 1)})
}
