package gateway

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/internal/pki"
)

func TestEveryCallIsAnsweredLocallyOrRefused(t *testing.T) {
	authority, err := pki.NewAuthority()
	if err != nil {
		t.Fatal(err)
	}
	says := func(text string) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) })
	}
	refused := make(chan string, 2)
	g, err := Start(Options{
		Authority: authority, Refused: func(host string) { refused <- host },
		Simulator: func(host string) http.Handler {
			return map[string]http.Handler{"cloud.invalid": says("simulated")}[host]
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	webhook := httptest.NewUnstartedServer(says("forwarded"))
	if webhook.TLS, err = authority.ServerConfig("hook.invalid"); err != nil {
		t.Fatal(err)
	}
	webhook.StartTLS()
	defer webhook.Close()
	g.Forward("hook.invalid", webhook.Listener.Addr().String())

	proxy, _ := url.Parse(g.URL())
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority.Cert)
	client := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy), TLSClientConfig: &tls.Config{RootCAs: roots}}}
	for address, want := range map[string]string{
		"https://cloud.invalid": "simulated", "http://cloud.invalid": "simulated", "https://hook.invalid": "forwarded",
		"https://other.invalid": "Forbidden", "http://other.invalid": "simctl refuses calls to other.invalid",
	} {
		response, err := client.Get(address)
		got := fmt.Sprint(err)
		if err == nil {
			body, _ := io.ReadAll(response.Body)
			got, _ = string(body), response.Body.Close()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
	if len(refused) != 2 || <-refused != "other.invalid" || proxy.Hostname() != "127.0.0.1" {
		t.Errorf("%d refusals were reported by the gateway at %s", len(refused), proxy)
	}
}
