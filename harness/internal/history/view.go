package history

import (
	"slices"
	"time"
)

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
	versions := v.versions(key)
	if len(versions) == 0 {
		return nil
	}
	return versions[len(versions)-1].Object
}

func (v View) versions(key Key) []Version { return upTo(v.record.Of(key), v.at, versionTime) }

// List returns the objects of a scope that exist, by name.
func (v View) List(scope Scope) []Object {
	return v.existing(v.record.Keys(scope))
}

// All returns every object that exists, by kind, namespace and name.
func (v View) All() []Object { return v.existing(v.record.AllKeys()) }

// Written returns when an object of a scope was last written or deleted, or the zero time.
func (v View) Written(scope Scope) (last time.Time) {
	for _, key := range v.record.Keys(scope) {
		if versions := v.versions(key); len(versions) > 0 {
			last = Latest(last, versions[len(versions)-1].At)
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

// Events returns the events of some types so far, in order.
func (v View) Events(types ...EventType) []Event {
	var events []Event
	for i := range v.record.Events {
		if e := &v.record.Events[i]; slices.Contains(types, e.Type) && !e.At.After(v.at) {
			events = append(events, *e)
		}
	}
	return events
}

// Past returns the versions so far of the objects of a scope, even those that
// are gone, by name and then oldest first. Deletions are left out.
func (v View) Past(scope Scope) []Version {
	var past []Version
	for _, key := range v.record.Keys(scope) {
		for _, version := range v.versions(key) {
			if version.Object != nil {
				past = append(past, version)
			}
		}
	}
	return past
}

// Last returns an object as it is or, if it is gone, as it last was. It is nil if there never was one.
func (v View) Last(key Key) Object {
	for _, version := range slices.Backward(v.versions(key)) {
		if version.Object != nil {
			return version.Object
		}
	}
	return nil
}

// Born returns the world as it was when an object first appeared, or this one if it has not.
func (v View) Born(key Key) View {
	if versions := v.versions(key); len(versions) > 0 {
		v.at = versions[0].At
	}
	return v
}
