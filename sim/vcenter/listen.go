package vcenter

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"sync"
	"time"

	"github.com/vmware/govmomi/vim25/soap"
)

// usedAddresses holds every address that this process has served. Objects that name a closed
// vCenter can outlive it, and must not come to name a later one.
var usedAddresses sync.Map

// freshAddressAttempts bounds the search for an unused address, for when nearly all have been used.
const freshAddressAttempts = 100

// listen opens a TLS listener on loopback, and returns it with its certificate's thumbprint.
func listen(ctx context.Context) (net.Listener, string, error) {
	certificate, err := selfSigned()
	if err != nil {
		return nil, "", err
	}
	for attempt := 1; ; attempt++ {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return nil, "", err
		}
		if _, used := usedAddresses.LoadOrStore(listener.Addr().String(), true); !used || attempt == freshAddressAttempts {
			config := &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
			return tls.NewListener(listener, config), soap.ThumbprintSHA1(certificate.Leaf), nil
		}
		_ = listener.Close()
	}
}

func selfSigned() (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "simulated vCenter"},
		NotBefore:   time.Now().Add(-time.Hour),
		NotAfter:    time.Now().AddDate(1, 0, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}
