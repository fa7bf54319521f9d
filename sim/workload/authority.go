package workload

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/capi-sim/simctl/internal/clock"
	"github.com/capi-sim/simctl/internal/pki"
)

// Authority is a certificate authority in PEM, as Cluster API keeps it in a Secret.
type Authority struct {
	Cert, Key []byte
}

// NewAuthority makes an authority with an ECDSA key, which is far quicker to generate than RSA.
func NewAuthority() (Authority, error) {
	pair, err := pki.NamedAuthority("kubernetes")
	return Authority(pair), err
}

// Kubeconfig returns an administrator's kubeconfig for the cluster at an endpoint.
func (a Authority) Kubeconfig(clusterName string, endpoint Endpoint) ([]byte, error) {
	cert, key, err := a.issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: "kubernetes-admin", Organization: []string{"system:masters"}},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
	if err != nil {
		return nil, err
	}
	user := clusterName + "-admin"
	current := user + "@" + clusterName
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{clusterName: {Server: "https://" + endpoint.String(), CertificateAuthorityData: a.Cert}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{user: {ClientCertificateData: cert, ClientKeyData: key}},
		Contexts:       map[string]*clientcmdapi.Context{current: {Cluster: clusterName, AuthInfo: user}},
		CurrentContext: current,
	})
}

func (a Authority) parse() (*tls.Certificate, error) {
	pair, err := tls.X509KeyPair(a.Cert, a.Key)
	if err != nil {
		return nil, fmt.Errorf("read the certificate authority: %w", err)
	}
	return &pair, nil
}

func (a Authority) issue(template *x509.Certificate) (cert, key []byte, err error) {
	if _, err := a.parse(); err != nil {
		return nil, nil, err
	}
	pair, err := pki.Pair(a).Sign(template)
	return pair.Cert, pair.Key, err
}

// serving returns the TLS configuration of a server whose own certificate, and its clients', come from the authority.
func (a Authority) serving(clock *clock.Clock, template *x509.Certificate, clientAuth tls.ClientAuthType) (*tls.Config, error) {
	template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	cert, key, err := a.issue(template)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, err
	}
	clients := x509.NewCertPool()
	clients.AppendCertsFromPEM(a.Cert)
	return &tls.Config{
		Certificates: []tls.Certificate{pair},
		Time:         clock.Now,
		ClientCAs:    clients,
		ClientAuth:   clientAuth,
		MinVersion:   tls.VersionTLS12,
		NextProtos:   []string{"h2", "http/1.1"},
		// A ticket would let a client of the API server resume a session with etcd.
		SessionTicketsDisabled: true,
	}, nil
}
