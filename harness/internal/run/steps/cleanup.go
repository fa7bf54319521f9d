package steps

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// cleanUpTimeout allows for the slowest deletion, that of Machines on a loaded computer.
const cleanUpTimeout = 5 * time.Minute

// CleanUp deletes what the scenario made, with its cloud still there for the
// managers to finish against. Emptying a namespace is the costliest thing that
// the API server does, so that is done only where a user will look.
func (x *Execution) CleanUp(ctx context.Context, namespacesToo bool) error {
	ctx, cancel := context.WithTimeout(ctx, cleanUpTimeout)
	defer cancel()
	if x.cloud != nil {
		x.cloud.Abandon()
	}
	if err := x.deleteClusters(ctx); err != nil {
		return err
	}
	for _, namespace := range x.namespaces {
		if err := x.awaitGone(ctx, target{resource: kube.Resource{Kind: capi.ClusterKind}, namespace: namespace}); err != nil {
			return err
		}
	}
	for _, t := range slices.Backward(x.created) {
		if t.resource.Namespaced && !namespacesToo {
			continue
		}
		var err error
		if x.hop(t.resource.Kind) == "zone" {
			err = x.setHold(ctx, t, false)
		}
		if err == nil && !t.resource.Namespaced {
			err = x.remove(ctx, t)
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	for _, t := range x.created {
		if !t.resource.Namespaced {
			if err := x.awaitGone(ctx, t); err != nil {
				return err
			}
		}
	}
	if !namespacesToo {
		return nil
	}
	resource, err := x.resolve(ctx, "v1", "Namespace")
	for _, name := range x.namespaces {
		if err == nil {
			err = x.remove(ctx, target{resource: resource, name: name})
		}
	}
	return err
}

func (x *Execution) deleteClusters(ctx context.Context) error {
	resource, err := x.resolve(ctx, "", capi.ClusterKind)
	if err != nil {
		return err
	}
	for _, namespace := range x.namespaces {
		clusters, err := x.Client.For(resource, namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, cluster := range clusters.Items {
			t := target{resource, namespace, cluster.GetName()}
			var err error
			if history.Object(cluster.Object).Bool("spec", "paused") {
				err = x.mergePatch(ctx, t, scenario.Object{"spec": scenario.Object{"paused": false}})
			}
			if err == nil {
				err = x.remove(ctx, t)
			}
			if err != nil && !apierrors.IsNotFound(err) {
				return err
			}
		}
	}
	return nil
}

// awaitGone waits until an object, or every object of a kind in a namespace if it has no name, is gone.
func (x *Execution) awaitGone(ctx context.Context, t target) error {
	scope, err := x.scope(ctx, "", t.resource.Kind, t.namespace)
	if err != nil {
		return err
	}
	scope.Name = t.name
	if err := x.recorder.Sync(ctx, []history.Scope{scope}); err != nil {
		return err
	}
	for {
		record, more := x.history.Snapshot(scope)
		if (check.Absent{Choice: check.Choice{Scope: scope}}).Eval(record.Latest()).OK {
			return nil
		}
		select {
		case <-more:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
