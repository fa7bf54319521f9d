// Package history is the record of one scenario: its steps, object versions, cloud calls, reconciles,
// faults and stalls, on one monotonic clock. A verdict is a function of that and nothing else.
package history

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/capi-sim/simctl/internal/clock"
)

// Key names an object. Kind alone identifies its type: an environment serves
// one provider, and the recorder refuses two groups with the same kind.
type Key struct {
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

func (k Key) String() string { return k.Kind + " " + k.Name }

// Scope selects the objects of a kind in a namespace, or one of them by name.
// Cluster-scoped and cloud objects have no namespace.
type Scope Key

// Version is an object as it was from one moment on.
type Version struct {
	Key Key       `json:"key"`
	At  time.Time `json:"at"`
	// Object is nil once the object is gone. Nobody may modify it.
	Object Object `json:"object"`
}

// History is a record in the making, safe for concurrent use. The zero value is empty and ready.
//
// It only grows, and gives each addition a later time than the last. So a Record that ends at some
// moment stays the same however much is added, and judging it again gives the same verdict.
type History struct {
	// Clock is the environment's, or nil for the real one.
	Clock *clock.Clock

	mu       sync.RWMutex
	versions map[Key][]Version
	// keys holds those of each scope without a name, in order.
	keys       map[Scope][]Key
	events     []Event
	reconciles []Reconcile
	changed    chan struct{}
	// last is the last time given out, and written that of the last version or change.
	last, written time.Time
}

// tick returns the time, which is later than any that it has returned before.
func (h *History) tick() time.Time {
	h.last = Latest(h.Clock.Now(), h.last.Add(time.Nanosecond))
	return h.last
}

// Put records a new version of an object now. A nil object records its deletion.
func (h *History) Put(key Key, object Object) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.written = h.tick()
	h.put(Version{Key: key, At: h.written, Object: object})
	h.notify()
}

func (h *History) put(v Version) {
	if h.versions == nil {
		h.versions, h.keys = map[Key][]Version{}, map[Scope][]Key{}
	}
	if h.versions[v.Key] == nil {
		scope := Scope{Kind: v.Key.Kind, Namespace: v.Key.Namespace}
		i, _ := slices.BinarySearchFunc(h.keys[scope], v.Key, Key.Compare)
		h.keys[scope] = slices.Insert(h.keys[scope], i, v.Key)
	}
	h.versions[v.Key] = append(h.versions[v.Key], v)
}

// Changed returns when the last version of any object, or the last event that IsChange, was recorded.
func (h *History) Changed() time.Time {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.written
}

// Add records an event now, and returns that time.
func (h *History) Add(event Event) time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	event.At = h.tick()
	h.events = append(h.events, event)
	if event.IsChange() {
		h.written = event.At
	}
	h.notify()
	return event.At
}

// Changef records that a step's change has just been accepted. It reads like "Zone zone-3 marked for deletion".
func (h *History) Changef(format string, args ...any) {
	h.Add(Event{Type: Change, Text: fmt.Sprintf(format, args...)})
}

// Warnf records a warning.
func (h *History) Warnf(format string, args ...any) {
	h.Add(Event{Type: Warning, Text: fmt.Sprintf(format, args...)})
}

// AddReconcile records one that has just ended.
func (h *History) AddReconcile(r Reconcile) {
	h.mu.Lock()
	defer h.mu.Unlock()
	r.Ended = h.tick()
	h.reconciles = append(h.reconciles, r)
}

func (h *History) notify() {
	if h.changed != nil {
		close(h.changed)
		h.changed = nil
	}
}

// Snapshot returns the record so far, and a channel that is closed when it gets another version or event. It copies nothing.
func (h *History) Snapshot() (*Record, <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.changed == nil {
		h.changed = make(chan struct{})
	}
	return &Record{Until: h.tick(), Events: slices.Clip(h.events), Reconciles: slices.Clip(h.reconciles), history: h}, h.changed
}

// Record returns the record so far.
func (h *History) Record() *Record {
	record, _ := h.Snapshot()
	return record
}
