package rest

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/capi-sim/simctl/internal/clock"
)

// Fault makes a route misbehave.
type Fault struct {
	// Route is the name of the route. Empty means every route.
	Route string
	// Status is the HTTP status with which calls are refused, if any.
	Status int
	// Latency is how long each call waits before it is handled.
	Latency time.Duration
	// Pending is how long the work that a call starts stays unfinished.
	Pending time.Duration
	// Times is how many calls are affected. Zero means all.
	Times int
	// Hits counts the calls that the fault has taken effect on.
	Hits *atomic.Int64
}

// Faults holds those of one simulator. The zero value has none.
type Faults struct {
	mu     sync.Mutex
	active []*Fault
}

// Inject adds a fault to those in progress, and returns what ends it. Work that is pending then finishes in its own time.
func (fs *Faults) Inject(fault Fault) (end func()) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.active = append(fs.active, &fault)
	return func() {
		fs.mu.Lock()
		defer fs.mu.Unlock()
		fs.active = slices.DeleteFunc(fs.active, func(f *Fault) bool { return f == &fault })
	}
}

// Apply holds a call back for its latency, and returns the status that refuses it or else how long its work stays pending.
func (fs *Faults) Apply(ctx context.Context, call *clock.Hold, route string) (status int, pending time.Duration) {
	sum := fs.take(route)
	if !call.Sleep(ctx, sum.Latency) {
		return http.StatusGatewayTimeout, 0
	}
	return sum.Status, sum.Pending
}

// take adds up the faults that a call meets, and counts the call against those that it shows.
func (fs *Faults) take(route string) (sum Fault) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	meets := func(f *Fault) bool { return f.Route == "" || f.Route == route }
	// A call is refused only once. Refusals that end by themselves take their turns first, and then the newest answers.
	var refusal *Fault
	for _, f := range fs.active {
		if meets(f) && f.Status != 0 && (refusal == nil || refusal.Times == 0) {
			refusal, sum.Status = f, f.Status
		}
	}
	fs.active = slices.DeleteFunc(fs.active, func(f *Fault) (spent bool) {
		// A refused call starts no work that could be pending.
		if !meets(f) || refusal != nil && f != refusal && (f.Status != 0 || f.Latency == 0) {
			return false
		}
		sum.Latency += f.Latency
		sum.Pending += f.Pending
		f.Hits.Add(1)
		spent, f.Times = f.Times == 1, max(0, f.Times-1)
		return spent
	})
	return sum
}
