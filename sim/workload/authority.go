package workload

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Authority is a certificate authority in PEM, as Cluster API keeps it in a Secret.
type Authority struct {
	Cert, Key []byte
}

// NewAuthority makes an authority with an ECDSA key, which is far quicker to generate than RSA.
func NewAuthority() (Authority, error) {
	cert, key, err := sign(&x509.Certificate{
		Subject:               pkix.Name{CommonName: "kubernetes"},
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
	}, nil)
	return Authority{Cert: cert, Key: key}, err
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
	parent, err := a.parse()
	if err != nil {
		return nil, nil, err
	}
	template.KeyUsage = x509.KeyUsageDigitalSignature
	return sign(template, parent)
}

// serving returns the TLS configuration of a server whose own certificate, and its clients', come from the authority.
func (a Authority) serving(template *x509.Certificate, clientAuth tls.ClientAuthType) (*tls.Config, error) {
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
		ClientCAs:    clients,
		ClientAuth:   clientAuth,
		MinVersion:   tls.VersionTLS12,
		NextProtos:   []string{"h2", "http/1.1"},
		// A ticket would let a client of the API server resume a session with etcd.
		SessionTicketsDisabled: true,
	}, nil
}

// sign makes a key and a certificate for it, which is self-signed if parent is nil.
func sign(template *x509.Certificate, parent *tls.Certificate) (cert, key []byte, err error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	if parent == nil {
		parent = &tls.Certificate{Leaf: template, PrivateKey: private}
	}
	template.NotBefore = time.Now().Add(-time.Hour)
	template.NotAfter = time.Now().AddDate(1, 0, 0)
	certDER, err := x509.CreateCertificate(rand.Reader, template, parent.Leaf, private.Public(), parent.PrivateKey)
	if err != nil {
		return nil, nil, err
	}
	keyDER, err := x509.MarshalECPrivateKey(private)
	if err != nil {
		return nil, nil, err
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}),
		pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyDER}), nil
}
