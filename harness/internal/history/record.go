package history

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

// Record is a history up to some moment.
type Record struct {
	Until time.Time
	// Events are in order of time, and Reconciles in the order that they ended.
	Events     []Event
	Reconciles []Reconcile
	history    *History
}

// NewRecord makes a record from versions and events, which must each be in order of time.
func NewRecord(until time.Time, versions []Version, events ...Event) *Record {
	r := &Record{Until: until, Events: events, history: &History{}}
	for _, v := range versions {
		r.history.put(v)
	}
	return r
}

// upTo returns those of some items, which are in order of time, that are no later than a moment.
func upTo[T any](items []T, until time.Time, at func(*T) time.Time) []T {
	return slices.Clip(items[:sort.Search(len(items), func(i int) bool { return at(&items[i]).After(until) })])
}

func versionTime(v *Version) time.Time { return v.At }

// Cut returns the record as it was at an earlier moment. It never makes it longer.
func (r *Record) Cut(until time.Time) *Record {
	until = Earliest(until, r.Until)
	return &Record{
		Until: until, history: r.history,
		Events:     upTo(r.Events, until, func(e *Event) time.Time { return e.At }),
		Reconciles: upTo(r.Reconciles, until, func(run *Reconcile) time.Time { return run.Ended }),
	}
}

// EventsAfter returns the events that are later than a moment.
func (r *Record) EventsAfter(t time.Time) []Event { return r.Events[len(r.Cut(t).Events):] }

// Of returns the versions of one object, oldest first.
func (r *Record) Of(key Key) []Version {
	r.history.mu.RLock()
	defer r.history.mu.RUnlock()
	return upTo(r.history.versions[key], r.Until, versionTime)
}

// Keys returns the objects of the scope that ever existed, by name.
func (r *Record) Keys(scope Scope) []Key {
	if scope.Name == "" {
		return r.keys(func(s Scope) bool { return s == scope })
	}
	if len(r.Of(Key(scope))) == 0 {
		return nil
	}
	return []Key{Key(scope)}
}

// OfKind returns the objects of a kind that ever existed, in any namespace, or nil.
func (r *Record) OfKind(kind string) []Key {
	return r.keys(func(s Scope) bool { return s.Kind == kind })
}

// AllKeys returns every object that ever existed.
func (r *Record) AllKeys() []Key { return r.keys(func(Scope) bool { return true }) }

// keys returns those of some scopes, by kind, namespace and name.
func (r *Record) keys(chosen func(Scope) bool) (keys []Key) {
	h := r.history
	h.mu.RLock()
	defer h.mu.RUnlock()
	var scopes []Scope
	for scope := range h.keys {
		if chosen(scope) {
			scopes = append(scopes, scope)
		}
	}
	slices.SortFunc(scopes, func(a, b Scope) int { return Key(a).Compare(Key(b)) })
	for _, scope := range scopes {
		for _, key := range h.keys[scope] {
			if !h.versions[key][0].At.After(r.Until) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// Compare orders keys by kind, namespace and name.
func (k Key) Compare(b Key) int {
	return cmp.Or(cmp.Compare(k.Kind, b.Kind), cmp.Compare(k.Namespace, b.Namespace), cmp.Compare(k.Name, b.Name))
}

// Versions returns every version of every object, oldest first.
func (r *Record) Versions() []Version {
	var all []Version
	for _, key := range r.AllKeys() {
		all = append(all, r.Of(key)...)
	}
	slices.SortStableFunc(all, func(a, b Version) int { return cmp.Or(a.At.Compare(b.At), a.Key.Compare(b.Key)) })
	return all
}

// At returns the world as it was at a moment.
func (r *Record) At(t time.Time) View { return View{record: r, at: t} }

// Latest returns the world at the end of the record.
func (r *Record) Latest() View { return r.At(r.Until) }
