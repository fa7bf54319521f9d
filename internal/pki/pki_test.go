package pki_test

import (
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/capi-sim/simctl/internal/pki"
	"github.com/capi-sim/simctl/sim/prism"
	"github.com/capi-sim/simctl/sim/simtest"
	"github.com/capi-sim/simctl/sim/vcenter"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// expectTrustedByApple holds a server's certificate, and then its issuers, to https://support.apple.com/103769.
func expectTrustedByApple(t *testing.T, what string, chain ...*x509.Certificate) {
	t.Helper()
	for _, c := range chain {
		if key, ok := c.PublicKey.(*rsa.PublicKey); ok && key.N.BitLen() < 2048 {
			t.Errorf("%s: an RSA key of %d bits", what, key.N.BitLen())
		}
		if !regexp.MustCompile(`SHA(256|384|512)`).MatchString(c.SignatureAlgorithm.String()) {
			t.Errorf("%s: signed with %s", what, c.SignatureAlgorithm)
		}
	}
	server := chain[0]
	if len(server.DNSNames)+len(server.IPAddresses) == 0 {
		t.Errorf("%s: no subject alternative name", what)
	}
	if !slices.Contains(server.ExtKeyUsage, x509.ExtKeyUsageServerAuth) {
		t.Errorf("%s: not for server authentication", what)
	}
	if days := server.NotAfter.Sub(server.NotBefore) / (24 * time.Hour); days >= 825 {
		t.Errorf("%s: valid for %d days", what, days)
	}
}

func leaf(p pki.Pair) *x509.Certificate { return must(p.TLS()).Leaf }

func TestEachKindOfServerCertificateMeetsApplesRules(t *testing.T) {
	authority, serverAuth := must(pki.NewAuthority()), []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	expectTrustedByApple(t, "issued", leaf(must(authority.Issue("a.invalid"))), leaf(authority))
	expectTrustedByApple(t, "self-signed", leaf(must(pki.Pair{}.Issue("127.0.0.1"))))
	expectTrustedByApple(t, "from a template", leaf(must(authority.Sign(&x509.Certificate{DNSNames: []string{"etcd"}, ExtKeyUsage: serverAuth}))))
	if _, err := authority.Sign(&x509.Certificate{ExtKeyUsage: serverAuth}); err == nil {
		t.Error("a server's certificate with no name was signed")
	}
}

func TestWhatTheSimulatorsServeMeetsApplesRules(t *testing.T) {
	vCenter, prismCentral := must(vcenter.Start(t.Context(), simtest.Session(t))), must(prism.Start(simtest.Session(t)))
	defer func() { _ = vCenter.Close() }()
	for what, address := range map[string]string{"vCenter": vCenter.Address(), "Prism Central": prismCentral.Endpoint().Address.String()} {
		conn := must((&tls.Dialer{Config: &tls.Config{InsecureSkipVerify: true}}).DialContext(t.Context(), "tcp", address))
		expectTrustedByApple(t, what, conn.(*tls.Conn).ConnectionState().PeerCertificates...)
		_ = conn.Close()
	}
}

// httptest and vcsim's own server come with certificates that last for decades.
func TestEveryCertificateComesFromThisPackage(t *testing.T) {
	another := regexp.MustCompile(`x509\.CreateCertificate|httptest\.New(TLS|Unstarted)Server|\.StartTLS\(|[sS]ervice\.TLS =|GenerateSelfSigned|NewSelfSignedCACert`)
	root := os.DirFS("../..")
	err := fs.WalkDir(root, ".", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") && path != "internal/pki/pki.go" {
			if found := another.Find(must(fs.ReadFile(root, path))); found != nil {
				t.Errorf("%s uses %s", path, found)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
