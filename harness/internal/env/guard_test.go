package env

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/result"
)

func TestOnlyWhatCameWithSimctlIsWritten(t *testing.T) {
	// An object's name says in which second it was made. simctl's first is a CRD.
	const crd = "zones.example.com"
	seconds := map[string]int{"old": 1, "same-second": 2, crd: 2, "later": 3}
	written := false
	server := roundTripper(func(r *http.Request) (*http.Response, error) {
		w, name, kind := httptest.NewRecorder(), path.Base(r.URL.Path), "Thing"
		switch {
		case name == "customresourcedefinitions":
			name, kind = crd, "CustomResourceDefinition"
			w.WriteHeader(http.StatusCreated)
		case name == "secrets":
			w.WriteHeader(http.StatusConflict)
			_, _ = fmt.Fprintf(w, `{"details": {"name": %q}}`, r.URL.Query().Get("taken"))
			return w.Result(), nil
		case r.Method != http.MethodGet:
			written = true
		case name == "forbidden":
			w.WriteHeader(http.StatusForbidden)
		case name == "absent":
			w.WriteHeader(http.StatusNotFound)
		case name == "status":
			name = path.Base(path.Dir(r.URL.Path))
		}
		_, _ = fmt.Fprintf(w, `{"kind": %q, "metadata": {"name": %q, "uid": %[2]q, "creationTimestamp": "2026-01-01T00:00:0%dZ"}}`, kind, name, seconds[name])
		return w.Result(), nil
	})
	l := &ledger{}
	send := func(request string) error {
		method, target, _ := strings.Cut(request, " ")
		written = false
		response, err := l.guard(l.observe(server)).RoundTrip(httptest.NewRequest(method, "/prefix"+target, nil))
		if err != nil {
			return err
		}
		return response.Body.Close()
	}
	if err := send("POST /apis/apiextensions.k8s.io/v1/customresourcedefinitions"); err != nil {
		t.Fatal(err)
	}
	for request, refused := range map[string]bool{
		"PATCH /api/v1/namespaces/old":                                         true,
		"PUT /api/v1/namespaces/old/configmaps/same-second":                    true,
		"PATCH /api/v1/nodes/old/status":                                       true,
		"DELETE /apis/storage.k8s.io/v1/storageclasses/old":                    true,
		"DELETE /api/v1/namespaces/old/configmaps":                             true,
		"POST /api/v1/namespaces/old/secrets?taken=old":                        true,
		"POST /apis/example.com/v1/namespaces/old/zones":                       true,
		"PATCH /apis/example.com/v1/namespaces/old/zones/absent":               true,
		"POST /apis/example.com/v1/namespaces/old/zones?dryRun=All":            false,
		"POST /apis/example.com/v1/namespaces/later/zones":                     false,
		"POST /api/v1/namespaces/old/secrets?taken=later":                      false,
		"PATCH /api/v1/namespaces/old/configmaps/absent":                       false,
		"DELETE /api/v1/namespaces/later":                                      false,
		"PATCH /apis/apiextensions.k8s.io/v1/customresourcedefinitions/" + crd: false,
	} {
		err := send(request)
		if refused && (written || !errors.Is(err, ErrPreexisting) || !result.FailureOf(err).Unfit) || !refused && err != nil {
			t.Errorf("%s: got %v, and written is %t", request, err, written)
		}
	}
	if err := send("DELETE /api/v1/namespaces/forbidden"); err == nil || written {
		t.Errorf("an object that could not be read was written: %v", err)
	}
}
