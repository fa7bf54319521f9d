package history

// ZoneKind is what a cloud's zones are recorded as, if providers learn of them from
// the cloud and no Kubernetes object stands for them.
const ZoneKind = "CloudZone"

// Preexisting is the field that is true in a cloud's object if no provider made that.
const Preexisting = "preexisting"

// CloudZone returns the form in which such a zone is recorded. One that is not available is listed, but takes no new VMs.
func CloudZone(name string, available bool) Object {
	return Object{"apiVersion": "simctl/v1", "kind": ZoneKind, "metadata": map[string]any{"name": name}, "spec": map[string]any{"available": available}}
}
