package toolbox

import "sync"

// memo makes each key's value once, and different keys' values side by side. It does not remember errors.
type memo[K comparable, V any] struct{ entries sync.Map }

type entry[V any] struct {
	mu    sync.Mutex
	value V
	made  bool
}

func (m *memo[K, V]) get(key K, create func() (V, error)) (_ V, err error) {
	stored, _ := m.entries.LoadOrStore(key, &entry[V]{})
	e := stored.(*entry[V])
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.made {
		e.value, err = create()
		e.made = err == nil
	}
	return e.value, err
}

// Err drops the result of a call that is made only to have it ready.
func Err[V any](_ V, err error) error { return err }
