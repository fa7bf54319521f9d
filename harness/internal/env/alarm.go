package env

import (
	"context"
	"slices"
	"sync"
	"time"
)

// alarm spreads the news that a process has broken.
type alarm struct {
	mu        sync.Mutex
	failures  []failure
	listeners map[*listener]struct{}
	silent    bool
}

type failure struct {
	// manager is empty for the control plane, which everything depends on.
	manager string
	err     error
}

type listener struct {
	managers []string
	cancel   context.CancelCauseFunc
}

func (l *listener) tell(f failure) {
	if f.manager == "" || slices.Contains(l.managers, f.manager) {
		l.cancel(f.err)
	}
}

func (a *alarm) raise(manager string, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.silent || slices.ContainsFunc(a.failures, func(f failure) bool { return f.manager == manager }) {
		return
	}
	f := failure{manager, err}
	a.failures = append(a.failures, f)
	for l := range a.listeners {
		l.tell(f)
	}
}

// clear forgets the failure of a manager that is about to be replaced.
func (a *alarm) clear(manager string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.failures = slices.DeleteFunc(a.failures, func(f failure) bool { return f.manager == manager })
}

func (a *alarm) silence() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.silent = true
}

// Watch returns a context that ends, with the cause, as soon as the control
// plane or one of the named managers breaks.
func (e *Environment) Watch(ctx context.Context, managers []string) (context.Context, context.CancelFunc) {
	a := &e.alarm
	ctx, cancel := context.WithCancelCause(ctx)
	l := &listener{managers: managers, cancel: cancel}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, f := range a.failures {
		l.tell(f)
	}
	if a.listeners == nil {
		a.listeners = map[*listener]struct{}{}
	}
	a.listeners[l] = struct{}{}
	return ctx, func() {
		cancel(nil)
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.listeners, l)
	}
}

// Broken returns why the control plane has stopped working, or nil.
func (e *Environment) Broken() error { return e.alarm.of("") }

// RootCause is Broken, for one who has just met an error. The news of a process's end can trail the errors that it
// causes, so it is awaited unless a read shows that the API server and etcd are both alive.
func (e *Environment) RootCause() error {
	const trail = 5 * time.Second
	ctx, stop := e.Watch(context.Background(), nil)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, trail)
	defer cancel()
	if e.Client != nil && !e.alarm.silenced() && !e.Client.Alive(ctx) {
		<-ctx.Done()
	}
	return e.Broken()
}

func (a *alarm) silenced() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.silent
}

func (a *alarm) of(manager string) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, f := range a.failures {
		if f.manager == manager {
			return f.err
		}
	}
	return nil
}
