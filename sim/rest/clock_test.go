package rest

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/capi-sim/simctl/internal/clock"
)

func TestTheClockSkipsAFaultsLatencyButNotASlowAnswer(t *testing.T) {
	shared := &clock.Clock{}
	if err := shared.Share(t.TempDir()); err != nil {
		t.Skip(err)
	}
	defer shared.Close()
	var before, meanwhile time.Duration
	slow := func(*Request) (Reply, error) {
		before = shared.Skipped()
		time.Sleep(200 * time.Millisecond)
		meanwhile = shared.Skipped() - before
		return OK(nil)
	}
	hooks := Hooks{Clock: shared, Faults: &Faults{}, OnCall: func(Call) {}, OnChange: func() {}}
	hooks.Faults.Inject(Fault{Latency: 20 * time.Second, Hits: &atomic.Int64{}})
	server := NewServer(API{Routes: []Route{{Name: "Slow", Pattern: "GET /slow", Handle: slow, Public: true}}, State: &sync.Mutex{}, Hooks: hooks})

	scenario, answered := shared.Hold(), make(chan struct{})
	go func() {
		defer close(answered)
		server.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/slow", nil))
	}()
	scenario.Wait(t.Context(), shared.Now().Add(time.Hour), answered)
	if <-answered; before == 0 || meanwhile != 0 {
		t.Errorf("%s was skipped of the latency, and %s during the answer", before, meanwhile)
	}
}
