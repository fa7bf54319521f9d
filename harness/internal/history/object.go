package history

// Object is a Kubernetes object of any kind, as decoded JSON. Its accessors
// return the zero value for a field that is missing or of another type.
type Object map[string]any

// Field returns the value at a path.
func (o Object) Field(path ...string) any {
	var value any = map[string]any(o)
	for _, name := range path {
		parent, _ := value.(map[string]any)
		value = parent[name]
	}
	return value
}

// Text returns the string at a path.
func (o Object) Text(path ...string) string {
	s, _ := o.Field(path...).(string)
	return s
}

// Bool reports whether the value at a path is true.
func (o Object) Bool(path ...string) bool {
	b, _ := o.Field(path...).(bool)
	return b
}

// Map returns the mapping at a path.
func (o Object) Map(path ...string) Object {
	m, _ := o.Field(path...).(map[string]any)
	return m
}

// Items returns the mappings in the list at a path.
func (o Object) Items(path ...string) []Object {
	list, _ := o.Field(path...).([]any)
	var items []Object
	for _, item := range list {
		if m, ok := item.(map[string]any); ok {
			items = append(items, m)
		}
	}
	return items
}

// Texts returns the strings in the list at a path.
func (o Object) Texts(path ...string) []string {
	list, _ := o.Field(path...).([]any)
	var texts []string
	for _, item := range list {
		if s, ok := item.(string); ok {
			texts = append(texts, s)
		}
	}
	return texts
}

// Name returns metadata.name.
func (o Object) Name() string { return o.Text("metadata", "name") }

// Key returns the object's kind, namespace and name.
func (o Object) Key() Key {
	return Key{Kind: o.Text("kind"), Namespace: o.Text("metadata", "namespace"), Name: o.Name()}
}

// Label returns the value of a label, and whether it is set.
func (o Object) Label(name string) (string, bool) {
	value, ok := o.Field("metadata", "labels", name).(string)
	return value, ok
}

// Deleting reports whether the object is marked for deletion.
func (o Object) Deleting() bool { return o.Field("metadata", "deletionTimestamp") != nil }

// Condition returns the status condition of a type, or nil.
func (o Object) Condition(conditionType string) Object {
	for _, c := range o.Items("status", "conditions") {
		if c.Text("type") == conditionType {
			return c
		}
	}
	return nil
}
