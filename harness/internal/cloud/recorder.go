package cloud

import (
	"slices"
	"sync"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/sim/rest"
)

// Recorder copies a simulator's calls and objects into one scenario's history. A Cloud embeds it.
type Recorder struct {
	NoCloud
	Session Session
	// Source marks its events. Title names the cloud in sentences, such as "Prism Central".
	Source, Title string
	// IsLookup tells the calls that outnumber all others many times over. One that succeeds is recorded only if the session asks.
	IsLookup func(route string) bool
	// Faults are those of the simulator.
	Faults *rest.Faults
	// Objects returns all that the simulator holds.
	Objects func() []history.Object

	mirror   history.Mirror
	mirrored sync.Once
	// warned keeps a provider's retries from repeating a warning.
	warned sync.Map
}

// Sync implements Cloud.
func (r *Recorder) Sync() {
	r.mirrored.Do(func() { r.mirror.History, r.mirror.Read = r.Session.History, r.Objects })
	r.mirror.Sync()
}

// Call records a call.
func (r *Recorder) Call(call rest.Call) {
	r.Unmodelled(call)
	if call.Error != "" || r.Session.Lookups || !r.IsLookup(call.Route) {
		zones := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(call.Zones))), func(zone string) bool { return zone == "" })
		r.Session.History.Add(history.Event{
			Type: history.Call, Source: r.Source, Text: call.Route, Target: call.Target, User: call.User, Zones: zones, Error: call.Error,
		})
		if call.Error == "" && r.Session.Served != nil {
			r.Session.Served(call.Route)
		}
	}
}

// Unmodelled records that the simulator lacks what a call asked for, if it does.
func (r *Recorder) Unmodelled(call rest.Call) {
	if call.Unmodelled {
		r.once(history.Gap, r.Title+": "+call.Error)
	}
}

// Warn records a warning.
func (r *Recorder) Warn(err error) { r.once(history.Warning, err.Error()) }

func (r *Recorder) once(eventType history.EventType, text string) {
	if _, given := r.warned.LoadOrStore(text, true); !given {
		r.Session.History.Add(history.Event{Type: eventType, Source: r.Source, Text: text})
	}
}

func (r *Recorder) faults() *rest.Faults { return r.Faults }
