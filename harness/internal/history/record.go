package history

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

// Record is a fixed stretch of history, which checks judge.
type Record struct {
	Events []Event
	// Until is the moment that the record ends.
	Until    time.Time
	versions map[Key][]Version
	// keys holds those of each scope without a name, in order.
	keys map[Scope][]Key
}

// NewRecord makes a record from versions, which must be in order of time.
func NewRecord(until time.Time, versions []Version, events ...Event) *Record {
	r := &Record{Until: until, Events: events}
	for _, v := range versions {
		r.put(v)
	}
	return r
}

func (r *Record) put(v Version) { r.set(v.Key, append(r.versions[v.Key], v)) }

func (r *Record) set(key Key, versions []Version) {
	if r.versions == nil {
		r.versions, r.keys = map[Key][]Version{}, map[Scope][]Key{}
	}
	if r.versions[key] == nil {
		scope := Scope{Kind: key.Kind, Namespace: key.Namespace}
		i, _ := slices.BinarySearchFunc(r.keys[scope], key, Key.Compare)
		r.keys[scope] = slices.Insert(r.keys[scope], i, key)
	}
	r.versions[key] = versions
}

// Keys returns the objects of the scope that ever existed, by name.
func (r *Record) Keys(scope Scope) []Key {
	if scope.Name != "" {
		if _, ok := r.versions[Key(scope)]; ok {
			return []Key{Key(scope)}
		}
		return nil
	}
	return slices.Clone(r.keys[scope])
}

// Compare orders keys by kind, namespace and name.
func (k Key) Compare(b Key) int {
	return cmp.Or(cmp.Compare(k.Kind, b.Kind), cmp.Compare(k.Namespace, b.Namespace), cmp.Compare(k.Name, b.Name))
}

// OfKind returns the objects of a kind that ever existed, in any namespace, or nil.
func (r *Record) OfKind(kind string) (keys []Key) {
	for key := range r.versions {
		if key.Kind == kind {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, Key.Compare)
	return keys
}

// Of returns the versions of one object, oldest first.
func (r *Record) Of(key Key) []Version { return r.versions[key] }

// Versions returns every version of every object, oldest first.
func (r *Record) Versions() []Version {
	var all []Version
	for _, versions := range r.versions {
		all = append(all, versions...)
	}
	slices.SortStableFunc(all, func(a, b Version) int { return cmp.Or(a.At.Compare(b.At), a.Key.Compare(b.Key)) })
	return all
}

// At returns the world as it was at a moment.
func (r *Record) At(t time.Time) View { return View{record: r, at: t} }

// Latest returns the world at the end of the record.
func (r *Record) Latest() View { return r.At(r.Until) }

// View is the recorded world at one moment.
type View struct {
	record *Record
	at     time.Time
}

// Settled returns the view's moment, and whether the record goes on past it, so that the view can no longer change.
func (v View) Settled() (time.Time, bool) { return v.at, v.at.Before(v.record.Until) }

// Record returns what the view is of.
func (v View) Record() *Record { return v.record }

// Get returns an object, or nil if it does not exist.
func (v View) Get(key Key) Object {
	versions := v.record.versions[key]
	n := sort.Search(len(versions), func(i int) bool { return versions[i].At.After(v.at) })
	if n == 0 {
		return nil
	}
	return versions[n-1].Object
}

// List returns the objects of a scope that exist, by name.
func (v View) List(scope Scope) []Object {
	return v.existing(v.record.Keys(scope))
}

// All returns every object that exists, by kind, namespace and name.
func (v View) All() []Object {
	keys := make([]Key, 0, len(v.record.versions))
	for key := range v.record.versions {
		keys = append(keys, key)
	}
	slices.SortFunc(keys, Key.Compare)
	return v.existing(keys)
}

// Written returns when an object of a scope was last written or deleted, or the zero time.
func (v View) Written(scope Scope) (last time.Time) {
	for _, key := range v.record.Keys(scope) {
		for _, version := range v.record.Of(key) {
			if !version.At.After(v.at) {
				last = Latest(last, version.At)
			}
		}
	}
	return last
}

func (v View) existing(keys []Key) []Object {
	var objects []Object
	for _, key := range keys {
		if object := v.Get(key); object != nil {
			objects = append(objects, object)
		}
	}
	return objects
}

// Events returns the events of a type so far, in the order they were recorded.
func (v View) Events(eventType EventType) []Event {
	var events []Event
	for _, e := range v.record.Events {
		if e.Type == eventType && !e.At.After(v.at) {
			events = append(events, e)
		}
	}
	return events
}
