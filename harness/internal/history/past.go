package history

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
