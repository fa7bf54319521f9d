// Package pki issues the throw-away certificates of environments and simulators.
package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"slices"
	"sync"
	"time"
)

const (
	// authorityLifetime is long because an authority is kept with saved etcd data.
	authorityLifetime = 20 * 365 * 24 * time.Hour
	// lifetime is that of every other certificate. macOS refuses a server's that lasts over 825 days, with an error after
	// which govmomi does not try the thumbprint. Apple's rules are at https://support.apple.com/103769.
	lifetime = 365 * 24 * time.Hour
)

// Pair is a certificate and its key, in PEM. One that issues certificates is an
// authority, or else the zero Pair, whose certificates are self-signed.
type Pair struct {
	Cert, Key []byte
}

// TLS returns the pair for use by a server.
func (p Pair) TLS() (tls.Certificate, error) { return tls.X509KeyPair(p.Cert, p.Key) }

// NewAuthority makes a self-signed certificate authority.
func NewAuthority() (Pair, error) { return NamedAuthority("simctl " + rand.Text()) }

// CloudAuthority signs the certificates of simulated clouds. Every manager that this process starts trusts it, and it is never saved.
var CloudAuthority = sync.OnceValues(NewAuthority)

// NamedAuthority is NewAuthority with a given common name.
func NamedAuthority(name string) (Pair, error) {
	return Pair{}.Sign(&x509.Certificate{Subject: pkix.Name{CommonName: name}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign})
}

// Issue makes a serving certificate for host names and addresses.
func (p Pair) Issue(hosts ...string) (Pair, error) {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "simctl server"}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return p.Sign(template)
}

// ServerConfig returns the TLS settings of a server for the hosts.
func (p Pair) ServerConfig(hosts ...string) (*tls.Config, error) {
	pair, err := p.Issue(hosts...)
	if err != nil {
		return nil, err
	}
	certificate, err := pair.TLS()
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, err
}

// Sign makes an ECDSA key, which is far quicker than RSA, and its certificate.
func (p Pair) Sign(template *x509.Certificate) (Pair, error) {
	if slices.Contains(template.ExtKeyUsage, x509.ExtKeyUsageServerAuth) && template.DNSNames == nil && template.IPAddresses == nil {
		return Pair{}, errors.New("a server's certificate needs a host name or an address, or macOS refuses it")
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Pair{}, err
	}
	authority := tls.Certificate{Leaf: template, PrivateKey: key}
	if p.Cert != nil {
		if authority, err = p.TLS(); err != nil {
			return Pair{}, err
		}
	}
	template.KeyUsage |= x509.KeyUsageDigitalSignature
	template.NotBefore, template.NotAfter = time.Now().Add(-24*time.Hour), time.Now().Add(lifetime)
	if template.IsCA {
		template.NotAfter = time.Now().Add(authorityLifetime)
	}
	cert, err := x509.CreateCertificate(rand.Reader, template, authority.Leaf, key.Public(), authority.PrivateKey)
	if err != nil {
		return Pair{}, err
	}
	der, err := x509.MarshalECPrivateKey(key)
	return Pair{
		Cert: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}),
		Key:  pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}),
	}, err
}
