package yamlfile

import (
	"encoding/json"
	"reflect"
)

// Key lets a mapping have a key that is no field of its struct.
type Key struct {
	// Slot is the JSON name of the struct's field, of type Added, that takes the value.
	Slot      string
	Name, Doc string
	// Type is a pointer to the value's type.
	Type reflect.Type
}

// Added holds the values of such keys, in the order of the file.
type Added []Entry

// Entry is the value of one Key.
type Entry struct {
	Key   string
	Value any
}

// Find returns the first value that is a T, or else the zero T.
func Find[T any](added Added) (found T) {
	for _, entry := range added {
		if value, ok := entry.Value.(T); ok {
			return value
		}
	}
	return found
}

// MarshalJSON writes the entries as a mapping.
func (a Added) MarshalJSON() ([]byte, error) {
	values := map[string]any{}
	for _, entry := range a {
		values[entry.Key] = entry.Value
	}
	return json.Marshal(values)
}
