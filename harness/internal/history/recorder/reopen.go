package recorder

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/capi-sim/simctl/harness/internal/env/kube"
)

// Reopen returns a recorder that goes on where this closed one stopped, though CRDs have been replaced meanwhile.
// It gets every write since then. resource says in which version to record each source from here on.
func (r *Recorder) Reopen(ctx context.Context, resource func(Source) kube.Resource) (*Recorder, error) {
	next := New(r.client, r.history, r.broke)
	for _, old := range r.streams {
		s := &stream{Source: old.Source, resume: old.resume, seen: old.seen, changed: make(chan struct{}), reopened: true}
		s.Resource = resource(s.Source)
		next.start(s)
	}
	return next, next.Sync(ctx, slices.Collect(maps.Keys(r.streams)))
}

// tooOld is how the API server's cache refuses a watch, and names the version from which it has every write.
var tooOld = regexp.MustCompile(`too old resource version: \d+ \((\d+)\)`)

// bridge takes a stream to where the new cache of a replaced CRD begins, or returns the error that ended its watch.
// No manager can have acted on the kind before then, since its own watch needs that cache too.
func (r *Recorder) bridge(s *stream, ended error) error {
	match := tooOld.FindStringSubmatch(ended.Error())
	if !s.reopened || !apierrors.IsResourceExpired(ended) || match == nil {
		return ended
	}
	s.reopened = false
	list, err := r.client.For(s.Resource, s.Scope.Namespace).List(r.ctx, metav1.ListOptions{ResourceVersion: match[1], ResourceVersionMatch: metav1.ResourceVersionMatchExact})
	if err != nil {
		return err
	}
	gone := s.sightings("")
	events := watch.NewFakeWithChanSize(len(list.Items)+len(gone), false)
	for i := range list.Items {
		events.Modify(&list.Items[i])
		delete(gone, list.Items[i].GetName())
	}
	for name, old := range gone {
		if old.object != nil {
			object := &unstructured.Unstructured{}
			object.SetName(name)
			object.SetUID(old.uid)
			object.SetResourceVersion(match[1])
			events.Delete(object)
		}
	}
	events.Stop()
	s.resume, _ = strconv.ParseInt(match[1], 10, 64)
	return r.consume(s, events)
}
