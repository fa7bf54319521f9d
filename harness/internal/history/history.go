// Package history records the object versions, cloud calls and faults of one
// scenario on one monotonic clock.
package history

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// Key names an object. Kind alone identifies its type: an environment serves
// one provider, and the recorder refuses two groups with the same kind.
type Key struct {
	Kind, Namespace, Name string
}

func (k Key) String() string { return k.Kind + " " + k.Name }

// Scope selects the objects of a kind in a namespace, or one of them by name.
// Cluster-scoped and cloud objects have no namespace.
type Scope Key

// Version is an object as it was from one moment on.
type Version struct {
	Key Key
	At  time.Time
	// Object is nil once the object is gone. Nobody may modify it.
	Object Object
}

// EventType classes what happens apart from writes to objects.
type EventType string

// The types of events.
const (
	Change    EventType = "change"
	Call      EventType = "call"
	Fault     EventType = "fault"
	Converged EventType = "converged"
	Deadline  EventType = "deadline"
	// Warning is shown in the report whatever the scenario's status.
	Warning EventType = "warning"
	// Gap is a Warning that a simulator lacks something which a manager asked of it.
	Gap EventType = "gap"
)

// Event is something that happened apart from a write to an object.
type Event struct {
	At   time.Time
	Type EventType
	// Text describes the event. For a call it is the method, route or hook.
	Text string
	// Source is the simulator that was called, such as "vcenter" or "extension".
	Source string
	// Target is the name of what a call acted on, if known.
	Target string
	// User is the login that made a call, if the simulator has logins.
	User string
	// Zones are those whose objects a call named.
	Zones []string
	// Error is the simulator's answer to a call that it refused.
	Error string
}

// History is an append-only record, safe for concurrent use. The zero value is empty and ready.
type History struct {
	// OnAdd, if it is set before any other use, is called after each Add, which waits for it.
	OnAdd func(Event)

	mu      sync.Mutex
	record  Record
	changed chan struct{}
	written time.Time
}

// Put records a new version of an object now. A nil object records its deletion.
func (h *History) Put(key Key, object Object) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.written = time.Now()
	h.record.put(Version{Key: key, At: h.written, Object: object})
	h.notify()
}

// Written returns when the last version of any object was recorded.
func (h *History) Written() time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.written
}

// Add records an event, now unless it has a time.
func (h *History) Add(event Event) {
	if h.OnAdd != nil {
		defer h.OnAdd(event)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if event.At.IsZero() {
		event.At = time.Now()
	}
	h.record.Events = append(h.record.Events, event)
	h.notify()
}

func (h *History) notify() {
	if h.changed != nil {
		close(h.changed)
		h.changed = nil
	}
}

// Snapshot returns what has been recorded of the scopes, or of everything if
// none is given, and a channel that is closed when more is recorded.
func (h *History) Snapshot(scopes ...Scope) (*Record, <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.changed == nil {
		h.changed = make(chan struct{})
	}
	out := &Record{Events: slices.Clip(h.record.Events), Until: time.Now()}
	if len(scopes) == 0 {
		scopes = slices.Collect(maps.Keys(h.record.keys))
	}
	for _, scope := range scopes {
		for _, key := range h.record.Keys(scope) {
			out.set(key, slices.Clip(h.record.versions[key]))
		}
	}
	return out, h.changed
}
