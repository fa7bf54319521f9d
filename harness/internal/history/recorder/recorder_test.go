package recorder

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/history"
)

var zones = history.Scope{Kind: "Zone", Namespace: "team"}

// rig records from an API server whose watches and lists answer as a test says.
type rig struct {
	*Recorder
	history history.History
	// events feeds the open watch, and an empty one closes it.
	events chan string
	// items is what a list returns.
	items atomic.Pointer[string]
	// from gets the version that each watch starts at.
	from  chan string
	broke chan error
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{events: make(chan string), from: make(chan string, 10), broke: make(chan error, 1)}
	api := httptest.NewServer(http.HandlerFunc(r.serve))
	t.Cleanup(api.Close)
	client, err := kube.NewClient(&rest.Config{Host: api.URL})
	if err != nil {
		t.Fatal(err)
	}
	r.Recorder = New(client, &r.history, func(err error) { r.broke <- err })
	t.Cleanup(r.Close)
	r.Watch(Source{
		Scope: zones, Accept: func(name string) bool { return name != "foreign" },
		Resource: kube.Resource{GroupVersionResource: schema.GroupVersionResource{Version: "v1", Resource: "zones"}, Kind: zones.Kind, Namespaced: true},
	})
	return r
}

func (r *rig) serve(w http.ResponseWriter, request *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	if !request.URL.Query().Has("watch") {
		_, _ = fmt.Fprintf(w, `{"apiVersion":"meta.k8s.io/v1","kind":"PartialObjectMetadataList","items":[%s]}`, *r.items.Load())
		return
	}
	r.from <- request.URL.Query().Get("resourceVersion")
	for http.NewResponseController(w).Flush() == nil {
		select {
		case event := <-r.events:
			if event == "" {
				return
			}
			_, _ = io.WriteString(w, event)
		case <-request.Context().Done():
			return
		}
	}
}

func zone(name string, version int) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"Zone","metadata":{"name":%q,"uid":%[1]q,"resourceVersion":"%d"}}`, name, version)
}

func (r *rig) send(change, object string) {
	r.events <- fmt.Sprintf(`{"type":%q,"object":%s}`, change, object)
}

// sync catches up with an API server that holds these objects.
func (r *rig) sync(ctx context.Context, objects ...string) error {
	r.items.Store(new(strings.Join(objects, ",")))
	return r.Sync(ctx, []history.Scope{zones})
}

func TestSyncWaitsForWhatTheWatchOwes(t *testing.T) {
	for name, c := range map[string]struct {
		current        []string
		change, object string
		want           int
	}{
		"a write":    {[]string{zone("a", 2)}, "MODIFIED", zone("a", 2), 1},
		"a creation": {[]string{zone("a", 1), zone("b", 2)}, "ADDED", zone("b", 2), 2},
		"a deletion": {nil, "DELETED", zone("a", 2), 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.send("ADDED", zone("a", 1))
			if err := r.sync(t.Context(), zone("a", 1), zone("foreign", 9)); err != nil {
				t.Fatal(err)
			}
			// The event is withheld, so no wait is long enough.
			brief, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
			defer cancel()
			if err := r.sync(brief, c.current...); !errors.Is(err, context.DeadlineExceeded) {
				t.Fatalf("before the event: %v", err)
			}
			r.send(c.change, c.object)
			if err := r.sync(t.Context(), c.current...); err != nil {
				t.Fatal(err)
			}
			if record, _ := r.history.Snapshot(); len(record.Latest().List(zones)) != c.want || len(record.Versions()) != 2 {
				t.Errorf("recorded %v", record.Versions())
			}
		})
	}
}

func TestAClosedWatchResumesWithoutAGap(t *testing.T) {
	r := newRig(t)
	r.send("ADDED", zone("a", 3))
	r.send("ADDED", zone("foreign", 5))
	r.send("BOOKMARK", zone("", 7))
	r.events <- ""
	if first, second := <-r.from, <-r.from; first != "0" || second != "7" {
		t.Errorf("watched from %s and then %s", first, second)
	}
	if record, _ := r.history.Snapshot(); len(record.Versions()) != 1 {
		t.Errorf("recorded %v", record.Versions())
	}
}

func TestAWatchThatCannotResumeIsReported(t *testing.T) {
	for event, want := range map[string]string{
		"": "the API server closed it",
		`{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","status":"Failure","code":410,"message":"too old"}}`: "too old",
	} {
		r := newRig(t)
		r.events <- event
		if err := <-r.broke; !strings.Contains(err.Error(), "watch of Zone broke: "+want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
