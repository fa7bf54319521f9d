package extension

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

func TestServer(t *testing.T) {
	var calls history.History
	s, err := Start(t.Context(), Options{History: &calls, Edits: []scenario.Edit{
		{Kind: "A", JSON: []scenario.Operation{{Op: "replace", Path: "/spec/n", Value: int64(2)}}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if !strings.HasPrefix(s.url, "https://127.0.0.1:") {
		t.Fatalf("it listens at %s", s.url)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(s.authority.Cert)
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
	post := func(hook, body string) (out response) {
		r, err := client.Post(s.url+"/"+hooksVersion+"/"+strings.ToLower(hook)+"/"+handlerName(hook), "application/json", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = r.Body.Close() }()
		if err := json.NewDecoder(r.Body).Decode(&out); err != nil {
			t.Fatal(err)
		}
		return out
	}

	const builtin = `"variables": [{"name": "builtin", "value": {"cluster": {"namespace": "n", "name": "web"}}}]`
	out := post(patchHook, `{`+builtin+`, "items": [{"uid": "1", "object": {"kind": "B"}}, {"uid": "2", "object": {"kind": "A", "spec": {"n": 1, "m": 1}}}]}`)
	if out.Status != success || len(out.Items) != 1 || out.Items[0].UID != "2" || string(out.Items[0].Patch) != `{"spec":{"n":2}}` {
		t.Errorf("got %+v", out)
	}
	if out := post(patchHook, `{`+builtin+`, "items": [{"object": {"kind": "A"}}]}`); out.Status == success {
		t.Error("an edit that does not fit succeeded")
	}

	const cluster = `{"cluster": {"metadata": {"namespace": "n", "name": "web"}}}`
	end := s.Block("BeforeClusterCreate", new(atomic.Int64))
	if post("BeforeClusterCreate", cluster).RetryAfterSeconds == 0 || post("BeforeClusterDelete", cluster).RetryAfterSeconds != 0 {
		t.Error("exactly the blocked hook should ask for a retry")
	}
	end()
	if post("BeforeClusterCreate", cluster).RetryAfterSeconds != 0 {
		t.Error("the hook still blocks")
	}

	record, _ := calls.Snapshot()
	events := record.Latest().Events(history.Call)
	if len(events) != 5 {
		t.Fatalf("got %d calls, want 5", len(events))
	}
	for i, e := range events {
		if e.Target != "n/web" || (e.Error != "") != (i == 1) {
			t.Errorf("call %d is %+v", i, e)
		}
	}
}

func TestUpdateInPlace(t *testing.T) {
	var calls history.History
	post := func(inPlace bool, path, body string) string {
		s, answer := &Server{options: Options{History: &calls, InPlace: inPlace}}, httptest.NewRecorder()
		s.routes().ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/"+hooksVersion+path, strings.NewReader(body)))
		return answer.Body.String()
	}
	for _, inPlace := range []bool{false, true} {
		if got := post(inPlace, "/discovery", ""); strings.Contains(got, "UpdateMachine") != inPlace {
			t.Errorf("with InPlace %t, discovery gives %s", inPlace, got)
		}
	}
	side := func(spec, format string) string {
		return `{"machineSet": {"metadata": {"namespace": "n", "name": "set"}, "spec": {"template": {"spec": {` + spec + `}}}},
			"bootstrapConfigTemplate": {"spec": {"format": "` + format + `"}}}`
	}
	for desired, want := range map[string]string{`"failureDomain": "b", "version": "v2"`: `"b"`, `"version": "v1"`: "null"} {
		var out response
		body := `{"current": ` + side(`"failureDomain": "a", "version": "v1"`, "x") + `, "desired": ` + side(desired, "y") + `}`
		if err := json.Unmarshal([]byte(post(true, "/canupdatemachineset/can-update-machine-set", body)), &out); err != nil {
			t.Fatal(err)
		}
		if got := string(out.MachineSet.Patch); got != `{"spec":{"template":{"spec":{"failureDomain":`+want+`}}}}` {
			t.Errorf("for %s it offers %s", desired, got)
		}
		if got := string(out.BootstrapConfigTemplate.Patch); got != `{"spec":{"format":"y"}}` || out.BootstrapConfig != nil {
			t.Errorf("for the bootstrap configuration it offers %s and %v", got, out.BootstrapConfig)
		}
	}
	if got := calls.Record().Latest().Events(history.Call)[0].Target; got != "n/set" {
		t.Errorf("the target is %s", got)
	}
}
