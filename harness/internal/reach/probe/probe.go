// Package probe is compiled into a checkout's manager, to note which of its changed statements run, and for which
// object. It must build with any release of Go that a provider uses, and import only the standard library.
package probe

import (
	"context"
	"fmt"
	"os"
	"reflect"
	"runtime/pprof"
	"sync"
	"time"
	"unsafe"
)

// Variable names the file that takes a line for each hit: the time, the object's namespace and name, and the site.
const Variable = "SIMCTL_HITS"

// A goroutine's profiler labels are the one thing that stays with it, and passes to those that it starts.
//
//go:linkname currentLabels runtime/pprof.runtime_getProfLabel
func currentLabels() unsafe.Pointer

type name struct{ namespace, name string }

// subject is an object that the manager works on.
type subject struct {
	name
	labels context.Context
	// noted holds the time at which each site was last written down.
	noted sync.Map
}

var (
	byName, byLabels sync.Map
	nobody           = &subject{labels: context.Background()}
	hits             *os.File
	open             sync.Once
)

func current() *subject {
	if s, ok := byLabels.Load(currentLabels()); ok {
		return s.(*subject)
	}
	return nobody
}

// Enter says that the goroutine works on a request, an event or an object, until the result is called.
func Enter(argument any) (leave func()) {
	n := nameOf(argument)
	if n.name == "" && n.namespace == "" {
		return func() {}
	}
	stored, ok := byName.Load(n)
	if !ok {
		stored, _ = byName.LoadOrStore(n, &subject{name: n, labels: pprof.WithLabels(context.Background(), pprof.Labels("simctl", n.name))})
	}
	before := current()
	pprof.SetGoroutineLabels(stored.(*subject).labels)
	byLabels.LoadOrStore(currentLabels(), stored)
	return func() { pprof.SetGoroutineLabels(before.labels) }
}

func nameOf(argument any) (n name) {
	// The argument may be a nil pointer, which is the provider's to find.
	defer func() { _ = recover() }()
	if object, ok := argument.(interface {
		GetNamespace() string
		GetName() string
	}); ok {
		return name{object.GetNamespace(), object.GetName()}
	}
	fields := reflect.ValueOf(argument)
	if namespace := fields.FieldByName("Namespace"); namespace.Kind() == reflect.String {
		return name{namespace.String(), fields.FieldByName("Name").String()}
	}
	if object := fields.FieldByName("ObjectNew"); object.IsValid() {
		return nameOf(object.Interface())
	}
	return nameOf(fields.FieldByName("Object").Interface())
}

// Hit notes that a site is reached. A name without a namespace can pass to another scenario, so its hits are noted each second.
func Hit(site string) {
	s := current()
	if last, ok := s.noted.Load(site); ok && (s.namespace != "" || s == nobody || time.Since(last.(time.Time)) < time.Second) {
		return
	}
	now := time.Now()
	s.noted.Store(site, now)
	open.Do(func() { hits, _ = os.OpenFile(os.Getenv(Variable), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600) })
	_, _ = fmt.Fprintf(hits, "%d %q %q %q\n", now.UnixNano(), s.namespace, s.name.name, site)
}
