package recorder

import (
	"context"
	"fmt"
	"maps"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-sim/simctl/harness/internal/history"
)

// patience is how long a watch may lag before the environment counts as broken.
const patience = time.Minute

// Sync returns once the history of the scopes has every write that the API
// server had accepted when it was called. Each scope must be watched.
func (r *Recorder) Sync(ctx context.Context, scopes []history.Scope) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	syncs, ctx := errgroup.WithContext(ctx)
	for _, scope := range scopes {
		syncs.Go(func() error {
			if err := r.sync(ctx, scope); err != nil {
				return fmt.Errorf("catching up with %s: %w", scope.Kind, err)
			}
			return nil
		})
	}
	return syncs.Wait()
}

func (r *Recorder) sync(ctx context.Context, scope history.Scope) error {
	s := r.stream(scope)
	if s == nil {
		return fmt.Errorf("it is not watched in namespace %q", scope.Namespace)
	}
	before := s.sightings(scope.Name)
	current, err := r.read(ctx, s, scope)
	if err != nil {
		return err
	}
	for {
		s.mu.Lock()
		done, changed := s.caughtUp(before, current), s.changed
		s.mu.Unlock()
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (s *stream) sightings(name string) map[string]sighting {
	s.mu.Lock()
	defer s.mu.Unlock()
	if name == "" {
		return maps.Clone(s.seen)
	}
	if seen, ok := s.seen[name]; ok {
		return map[string]sighting{name: seen}
	}
	return nil
}

// read returns the version of each object of a scope, by a consistent read.
func (r *Recorder) read(ctx context.Context, s *stream, scope history.Scope) (map[string]int64, error) {
	client := r.client.Metadata.Resource(s.Resource.GroupVersionResource).Namespace(scope.Namespace)
	var objects []metav1.PartialObjectMetadata
	if scope.Name == "" {
		list, err := client.List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		objects = list.Items
	} else if object, err := client.Get(ctx, scope.Name, metav1.GetOptions{}); err == nil {
		objects = append(objects, *object)
	} else if !apierrors.IsNotFound(err) {
		return nil, err
	}
	versions := map[string]int64{}
	for i := range objects {
		if s.accepts(objects[i].Name) {
			versions[objects[i].Name] = versionOf(&objects[i])
		}
	}
	return versions, nil
}

// caughtUp reports whether the stream has delivered the current versions, and the deletion of all that has gone.
func (s *stream) caughtUp(before map[string]sighting, current map[string]int64) bool {
	for name, version := range current {
		if s.seen[name].version < version {
			return false
		}
	}
	for name, old := range before {
		if _, exists := current[name]; !exists && s.seen[name].object != nil && s.seen[name].uid == old.uid {
			return false
		}
	}
	return true
}
