package apiproxy

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	zonesPath = "/apis/topology.example/v1/namespaces/team/zones"
	podsPath  = "/api/v1/pods"
)

var zones = schema.GroupResource{Group: "topology.example", Resource: "zones"}

// rig is a proxy in front of an API server whose watches send what they are given, until that is closed.
type rig struct {
	*Proxy
	t       *testing.T
	client  *http.Client
	events  chan string
	effects chan string
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{t: t, events: make(chan string), effects: make(chan string, 10)}
	api := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		for isWatch(request) && http.NewResponseController(w).Flush() == nil {
			select {
			case name, open := <-r.events:
				if !open {
					return
				}
				_, _ = io.WriteString(w, added(name))
			case <-request.Context().Done():
				return
			}
		}
	}))
	t.Cleanup(api.Close)
	target, err := url.Parse(api.URL)
	if err == nil {
		r.Proxy, err = Start(target, api.Client().Transport, api.TLS, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	r.client = api.Client()
	return r
}

func added(name string) string {
	return fmt.Sprintf(`{"type":"ADDED","object":{"metadata":{"name":%q}}}`+"\n", name)
}

func (r *rig) inject(fault Fault) (end func()) {
	fault.Resource, fault.OnEffect = zones, func(effect string) { r.effects <- effect }
	return r.Inject(fault)
}

// call makes a request, and returns its status and what reads its body to the end.
func (r *rig) call(method, path string) (status int, rest func() string) {
	r.t.Helper()
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.URL()+path, nil)
	if err != nil {
		r.t.Fatal(err)
	}
	response, err := r.client.Do(request)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = response.Body.Close() })
	return response.StatusCode, func() string {
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		fault        Fault
		method, path string
		refused      bool
	}{
		{Fault{FailWrites: true}, http.MethodPatch, zonesPath + "/a/status", true},
		{Fault{FailWrites: true}, http.MethodGet, zonesPath, false},
		{Fault{FailWrites: true}, http.MethodPost, podsPath, false},
		{Fault{BreakWatches: true}, http.MethodGet, zonesPath + "?watch=true", true},
		{Fault{BreakWatches: true}, http.MethodGet, zonesPath, false},
		{Fault{BreakWatches: true}, http.MethodGet, podsPath + "?watch=true", false},
	} {
		r := newRig(t)
		end := r.inject(c.fault)
		if status, _ := r.call(c.method, c.path); (status == http.StatusInternalServerError) != c.refused {
			t.Errorf("%+v: got status %d", c, status)
		}
		end()
		if status, _ := r.call(c.method, c.path); status != http.StatusOK {
			t.Errorf("%+v: got status %d after the fault", c, status)
		}
	}
}

func TestOnlyTheAnswerToAWriteOfTheResourceIsDelayed(t *testing.T) {
	const delay = 100 * time.Millisecond
	r := newRig(t)
	r.inject(Fault{DelayWrites: delay})
	r.call(http.MethodGet, zonesPath)
	r.call(http.MethodPost, podsPath)
	began := time.Now()
	if status, _ := r.call(http.MethodPatch, zonesPath+"/a/status"); status != http.StatusOK || time.Since(began) < delay {
		t.Errorf("got status %d after %s", status, time.Since(began))
	}
	if len(r.effects) != 1 || <-r.effects != "delayed the answer to patch zones/status" {
		t.Error("the write alone should have met the fault")
	}
}

func TestAStreamingListIsNotDropped(t *testing.T) {
	r := newRig(t)
	r.inject(Fault{DropEvents: true})
	_, rest := r.call(http.MethodGet, zonesPath+"?watch=true&sendInitialEvents=true")
	// The rig has only names, and the bookmark that ends the list is known by this text.
	for _, name := range []string{"listed", "k8s.io/initial-events-end", "lost"} {
		r.events <- name
	}
	close(r.events)
	if body := rest(); body != added("listed")+added("k8s.io/initial-events-end") {
		t.Errorf("the watch sent %s", body)
	}
}

func TestDroppedEventsExpireTheWatch(t *testing.T) {
	r := newRig(t)
	_, rest := r.call(http.MethodGet, zonesPath+"?watch=true")
	end := r.inject(Fault{DropEvents: true})
	r.events <- "lost"
	if effect := <-r.effects; effect != "dropped the watch event ADDED lost" {
		t.Errorf("the effect is %q", effect)
	}
	end()
	if body := rest(); strings.Contains(body, "lost") || !strings.Contains(body, `"code":410`) {
		t.Errorf("the watch sent %s", body)
	}
}

func TestOtherKindsKeepTheirEvents(t *testing.T) {
	r := newRig(t)
	r.inject(Fault{DropEvents: true})
	_, rest := r.call(http.MethodGet, podsPath+"?watch=true")
	r.events <- "kept"
	close(r.events)
	if body := rest(); body != added("kept") {
		t.Errorf("the watch sent %s", body)
	}
}

func TestALaterEventNeverOvertakesADelayedOne(t *testing.T) {
	const delay = 100 * time.Millisecond
	r := newRig(t)
	_, rest := r.call(http.MethodGet, zonesPath+"?watch=true")
	end, began := r.inject(Fault{DelayEvents: delay}), time.Now()
	r.events <- "first"
	<-r.effects
	end()
	r.events <- "second"
	close(r.events)
	if body := rest(); body != added("first")+added("second") || time.Since(began) < delay {
		t.Errorf("after %s the watch had sent %s", time.Since(began), body)
	}
}

func TestBreakingEndsOpenWatches(t *testing.T) {
	r := newRig(t)
	_, rest := r.call(http.MethodGet, zonesPath+"?watch=true")
	r.inject(Fault{BreakWatches: true})
	if body, effect := rest(), <-r.effects; body != "" || effect != "closed a watch" {
		t.Errorf("the watch sent %q, and the effect is %q", body, effect)
	}
}

func TestResourceOf(t *testing.T) {
	for path, want := range map[string]string{
		zonesPath + "/a/status":           "zones.topology.example",
		"/apis/topology.example/v1/zones": "zones.topology.example",
		"/api/v1/namespaces/team/secrets": "secrets",
		"/api/v1/namespaces/team":         "namespaces",
		"/apis/topology.example/v1":       "",
		"/":                               "",
	} {
		if got := resourceOf(path).String(); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestAWriteIsToldOfBeforeItIsAnswered(t *testing.T) {
	r := newRig(t)
	r.Inject(Fault{Landed: func(w Write) { r.effects <- w.Namespace + ": " + w.Text }})
	const path = "/apis/topology.example/v1/namespaces/ns/"
	for _, c := range []struct{ method, path, body, want string }{
		{http.MethodPatch, "zones/a/status", `{"status": {"ready": true, "conditions": []}, "metadata": {"resourceVersion": "1"}}`, "ns: patch zones/status status.conditions,status.ready"},
		{http.MethodPost, "zones", "", "ns: create zones"},
		{http.MethodDelete, "zones/a", "", "ns: delete zones"},
		{http.MethodGet, "zones/a", "", ""},
		{http.MethodPost, "zones?dryRun=All", "", ""},
		{http.MethodPost, "events", "", ""},
	} {
		request, err := http.NewRequestWithContext(t.Context(), c.method, r.URL()+path+c.path, strings.NewReader(c.body))
		if err != nil {
			t.Fatal(err)
		}
		request.Header.Set("Content-Type", "application/merge-patch+json")
		response, err := r.client.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		got := ""
		if len(r.effects) > 0 {
			got = <-r.effects
		}
		if got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.method, c.path, got, c.want)
		}
	}
}

func TestFaultsAddUp(t *testing.T) {
	r := newRig(t)
	r.inject(Fault{FailWrites: true})
	r.inject(Fault{FailWrites: true})
	if r.call(http.MethodPost, zonesPath); len(r.effects) != 2 {
		t.Errorf("%d of 2 faults on writes took effect", len(r.effects))
	}

	const delay = 50 * time.Millisecond
	r = newRig(t)
	r.inject(Fault{DelayEvents: delay})
	r.inject(Fault{DelayEvents: delay})
	_, rest := r.call(http.MethodGet, zonesPath+"?watch=true")
	began := time.Now()
	r.events <- "late"
	close(r.events)
	if body := rest(); body != added("late") || len(r.effects) != 2 || time.Since(began) < 2*delay {
		t.Errorf("after %s and %d effects the watch had sent %s", time.Since(began), len(r.effects), body)
	}
}
