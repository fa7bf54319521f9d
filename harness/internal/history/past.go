package history

import "slices"

// Past returns the versions so far of the objects of a scope, even those that
// are gone, by name and then oldest first. Deletions are left out.
func (v View) Past(scope Scope) []Version {
	var past []Version
	for _, key := range v.record.Keys(scope) {
		for _, version := range v.record.versions[key] {
			if version.Object != nil && !version.At.After(v.at) {
				past = append(past, version)
			}
		}
	}
	return past
}

// Last returns an object as it is or, if it is gone, as it last was. It is nil if there never was one.
func (v View) Last(key Key) Object {
	for _, version := range slices.Backward(v.record.versions[key]) {
		if version.Object != nil && !version.At.After(v.at) {
			return version.Object
		}
	}
	return nil
}

// Born returns the world as it was when an object first appeared, or this one if it has not.
func (v View) Born(key Key) View {
	if versions := v.record.versions[key]; len(versions) > 0 && versions[0].At.Before(v.at) {
		v.at = versions[0].At
	}
	return v
}
