package objects

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/internal/clock"
)

// CleanUp deletes what the scenario made, with its cloud still there for the
// managers to finish against. Emptying a namespace is the costliest thing that
// the API server does, so that is done only where a user will look.
func (s *Store) CleanUp(ctx context.Context, namespacesToo bool) error {
	hold := s.History.Clock.Hold()
	defer hold.Release()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer hold.AfterFunc(judge.MachinesGoWithin, func() { cancel(context.DeadlineExceeded) })()
	if s.Cloud != nil {
		s.Cloud.Abandon()
	}
	if err := s.deleteClusters(ctx); err != nil {
		return err
	}
	for _, namespace := range s.Namespaces {
		if err := s.awaitGone(ctx, hold, Target{Resource: kube.Resource{Kind: capi.ClusterKind}, Namespace: namespace}); err != nil {
			return err
		}
	}
	for _, t := range slices.Backward(s.Created) {
		if t.Resource.Namespaced && !namespacesToo {
			continue
		}
		var err error
		if s.held[t.Key()] {
			err = s.SetHold(ctx, t, false)
		}
		if err == nil && !t.Resource.Namespaced {
			err = s.Remove(ctx, t)
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	for _, t := range s.Created {
		if !t.Resource.Namespaced {
			if err := s.awaitGone(ctx, hold, t); err != nil {
				return err
			}
		}
	}
	if !namespacesToo {
		return nil
	}
	resource, err := s.Resolve(ctx, "v1", "Namespace")
	for _, name := range s.Namespaces {
		if err == nil {
			err = s.Remove(ctx, Target{Resource: resource, Name: name})
		}
	}
	return err
}

func (s *Store) deleteClusters(ctx context.Context) error {
	resource, err := s.Resolve(ctx, "", capi.ClusterKind)
	if err != nil {
		return err
	}
	for _, namespace := range s.Namespaces {
		clusters, err := s.Client.For(resource, namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, cluster := range clusters.Items {
			if err := s.Dispose(ctx, history.Object(cluster.Object)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Dispose deletes an object, and takes away a step's hold of it or, of a Cluster, its pause. It is no error if the object is gone.
func (s *Store) Dispose(ctx context.Context, object history.Object) error {
	key := object.Key()
	resource, err := s.Resolve(ctx, "", key.Kind)
	t := Target{resource, key.Namespace, key.Name}
	if err == nil && s.held[key] {
		err = s.SetHold(ctx, t, false)
	}
	if err == nil && key.Kind == capi.ClusterKind && object.Bool("spec", "paused") {
		err = s.PatchUnrecorded(ctx, t, scenario.Object{"spec": scenario.Object{"paused": false}})
	}
	if err == nil {
		err = s.Remove(ctx, t)
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// awaitGone waits until an object, or every object of a kind in a namespace if it has no name, is gone.
func (s *Store) awaitGone(ctx context.Context, hold *clock.Hold, t Target) error {
	scope, err := s.Scope(ctx, "", t.Resource.Kind, t.Namespace)
	if err != nil {
		return err
	}
	scope.Name = t.Name
	if err := s.recorder.Sync(ctx, []history.Scope{scope}); err != nil {
		return err
	}
	for {
		record, more := s.History.Snapshot()
		if record.Latest().List(scope) == nil {
			return nil
		}
		if hold.Wait(ctx, hold.Now().Add(judge.MachinesGoWithin), more); ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
}
