// Package recorder feeds a history from watches, and can tell when it has caught up with the API server.
package recorder

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/history"
)

// Recorder records the objects of one scenario.
type Recorder struct {
	client  *kube.Client
	history *history.History
	broke   func(error)

	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	streams map[history.Scope]*stream
}

// Source is what to watch.
type Source struct {
	// Scope has no name, and is what the objects are recorded under.
	Scope    history.Scope
	Resource kube.Resource
	// Accept, if set, leaves out the objects of other scenarios by name.
	Accept func(name string) bool
}

// New returns a recorder that calls broke if a watch ends and cannot be resumed without a gap.
func New(client *kube.Client, h *history.History, broke func(error)) *Recorder {
	ctx, stop := context.WithCancel(context.Background())
	return &Recorder{client: client, history: h, broke: broke, ctx: ctx, stop: stop, streams: map[history.Scope]*stream{}}
}

// Close ends the watches.
func (r *Recorder) Close() {
	r.stop()
	r.running.Wait()
}

// Resume returns a recorder that goes on, at any API server, with what this closed one recorded. What that server lacks is recorded as gone.
func (r *Recorder) Resume(ctx context.Context, client *kube.Client) (*Recorder, error) {
	next := New(client, r.history, r.broke)
	for _, s := range r.streams {
		next.Watch(s.Source)
	}
	if err := next.Sync(ctx, slices.Collect(maps.Keys(r.streams))); err != nil {
		return next, err
	}
	for scope, s := range r.streams {
		for name, old := range s.seen {
			if old.object != nil && next.stream(scope).sightings(name) == nil {
				r.history.Put(history.Key{Kind: scope.Kind, Namespace: scope.Namespace, Name: name}, nil)
			}
		}
	}
	return next, nil
}

// Watch begins recording, unless it already has for the scope. It does not wait for the API server.
func (r *Recorder) Watch(source Source) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.streams[source.Scope] != nil {
		return
	}
	r.start(&stream{Source: source, seen: map[string]sighting{}, changed: make(chan struct{})})
}

func (r *Recorder) start(s *stream) {
	r.streams[s.Scope] = s
	r.running.Go(func() {
		if err := r.follow(s); r.ctx.Err() == nil {
			r.broke(fmt.Errorf("simctl's watch of %s broke: %w", s.Resource.Kind, err))
		}
	})
}

// stream is one watch, with what it has delivered.
type stream struct {
	Source
	// resume is the version to go on from. Any starting point will do at first, since Sync sees to freshness.
	resume int64
	// reopened is set if its CRD may have been replaced since then.
	reopened bool

	mu      sync.Mutex
	seen    map[string]sighting
	changed chan struct{}
}

type sighting struct {
	uid     types.UID
	version int64
	// object is nil once it is gone.
	object history.Object
}

func (s *stream) accepts(name string) bool { return s.Accept == nil || s.Accept(name) }

// follow returns only with an error. The API server may end a healthy watch, and then it resumes.
func (r *Recorder) follow(s *stream) error {
	const day = int64(24 * 3600)
	for {
		before, began := s.resume, time.Now()
		w, err := r.client.For(s.Resource, s.Scope.Namespace).Watch(r.ctx, metav1.ListOptions{
			ResourceVersion: strconv.FormatInt(s.resume, 10), AllowWatchBookmarks: true, TimeoutSeconds: new(day),
		})
		if err != nil {
			return err
		}
		err = r.consume(s, w)
		w.Stop()
		if err != nil {
			err = r.bridge(s, err)
		}
		if err != nil {
			return err
		}
		// Without a version there would be a gap, and a watch that ends at once with nothing would do so again.
		if s.resume == 0 || s.resume == before && time.Since(began) < time.Second {
			return errors.New("the API server closed it")
		}
	}
}

func (r *Recorder) consume(s *stream, w watch.Interface) error {
	for event := range w.ResultChan() {
		object, ok := event.Object.(*unstructured.Unstructured)
		if !ok || event.Type == watch.Error {
			return apierrors.FromObject(event.Object)
		}
		version := versionOf(object)
		s.resume = max(s.resume, version)
		if event.Type == watch.Bookmark || !s.accepts(object.GetName()) {
			continue
		}
		unstructured.RemoveNestedField(object.Object, "metadata", "managedFields")
		// Only this goroutine writes to seen.
		share(object.Object, map[string]any(s.seen[object.GetName()].object))
		recorded := history.Object(object.Object)
		if event.Type == watch.Deleted {
			recorded = nil
		}
		r.history.Put(history.Key{Kind: s.Scope.Kind, Namespace: s.Scope.Namespace, Name: object.GetName()}, recorded)

		s.mu.Lock()
		s.seen[object.GetName()] = sighting{uid: object.GetUID(), version: version, object: recorded}
		close(s.changed)
		s.changed = make(chan struct{})
		s.mu.Unlock()
	}
	return r.ctx.Err()
}

// versionOf reads a resourceVersion, which Kubernetes guarantees to be a growing number within one resource.
func versionOf(object metav1.Object) int64 {
	version, _ := strconv.ParseInt(object.GetResourceVersion(), 10, 64)
	return version
}

// Watches reports whether a scope is being recorded.
func (r *Recorder) Watches(scope history.Scope) bool { return r.stream(scope) != nil }

func (r *Recorder) stream(scope history.Scope) *stream {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.streams[history.Scope{Kind: scope.Kind, Namespace: scope.Namespace}]
}

// Scopes lists all that is being recorded.
func (r *Recorder) Scopes() []history.Scope {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.streams))
}
