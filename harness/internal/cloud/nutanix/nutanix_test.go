package nutanix

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"net/http"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/cloud/cloudtest"
	"github.com/capi-sim/simctl/harness/internal/history"
)

func TestUnknownRouteWarnsOnce(t *testing.T) {
	var h history.History
	variables, roots := cloudtest.Start(t, Plugin, (&cloud.Definition{Plugin: Plugin}).Driver(nil), "", &h).Variables, x509.NewCertPool()
	bundle, err := base64.StdEncoding.DecodeString(variables.Text("${NUTANIX_ADDITIONAL_TRUST_BUNDLE}"))
	if err != nil || !roots.AppendCertsFromPEM(bundle) {
		t.Fatalf("the trust bundle is no use: %v", err)
	}
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	for range 2 {
		response, err := client.Get(variables.Text("https://${NUTANIX_ENDPOINT}:${NUTANIX_PORT}/api/volumes/v4.2/config/volume-groups"))
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
	}
	if record, _ := h.Snapshot(); len(record.Latest().Events(history.Gap)) != 1 {
		t.Errorf("recorded %v", record.Events)
	}
}
