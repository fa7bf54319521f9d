package steps

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

const (
	// inFlight is how long a write may take to reach a manager that is answering, and to start a reconcile.
	inFlight = 300 * time.Millisecond
	// lull is a time without writes after which reconciles that go on, such as retries, are taken to lead nowhere.
	// It is also all that there is to go by with a manager that does not log its reconciles.
	lull = 2 * time.Second
)

// patience is how long to wait for managers that stay at work. With Machines they may for minutes, with nothing wrong.
func (x *Execution) patience() time.Duration {
	if x.Scenario.Needs.Kubeadm {
		return 10 * time.Second
	}
	return 30 * time.Second
}

// activity is what the managers do about the scenario's own objects, though they serve others too.
type activity struct {
	own history.Work
	// others holds other scenarios' slow reconciles, which may have kept this one's waiting for a worker.
	others history.Work
	// names holds the scenario's namespace, and its cluster-scoped objects, quoted.
	names sync.Map
}

func (x *Execution) observe(run history.Reconcile) {
	own := false
	for name := range x.activity.names.Range {
		own = own || strings.Contains(run.Subject, name.(string))
	}
	if own {
		x.activity.own.Note(run)
	} else if run.Ended.Sub(run.Began) > history.Pace {
		x.activity.others.Note(run)
	}
}

func (x *Execution) managers() []string { return x.Definition.Managers(x.Scenario.Needs.Kubeadm) }

// settle waits until the managers have dealt with all that has happened to the scenario's objects, or until the limit.
// Time in which they or the API server did not answer counts for neither.
func (x *Execution) settle(ctx context.Context, limit time.Duration) (idle bool, err error) {
	for began := time.Now(); ; {
		if x.idle() {
			if err := x.Answering(ctx, x.managers()); err != nil || x.idle() {
				return err == nil, err
			}
		}
		if x.answeredSince(began) >= limit || time.Since(began) > limit+x.patience() {
			return false, x.Answering(ctx, x.managers())
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
	}
}

func (x *Execution) idle() bool {
	running, due, ended := x.activity.own.State(time.Now())
	changed, ended := history.Latest(x.history.Written(), x.last.accepted), history.Latest(ended, x.began.Add(-time.Second))
	// A manager has nothing to log before there is a cluster.
	observed := x.Observed(x.managers()) || !slices.ContainsFunc(x.created, func(t target) bool { return t.resource.Kind == capi.ClusterKind })
	quiet := x.answeredSince(history.Latest(changed, x.crashes.last()))
	// A second after the last reconcile, the rate limit no longer delays the next, and so adds nothing to a convergence time.
	return !running && (quiet >= lull || observed && !due && quiet >= inFlight && x.answeredSince(ended) >= time.Second)
}

// answeredSince returns the time since a moment, less that in which a manager or the API server did not answer.
func (x *Execution) answeredSince(from time.Time) time.Duration {
	now := time.Now()
	return now.Sub(from) - x.Stalls(from, x.managers()).Between(from, now)
}

// needsNoRest marks the verbs that only bring a new cluster, or what one needs. No queued reconcile could stand in for a watch.
type needsNoRest interface{ startsAfresh() bool }

func (*AddCluster) startsAfresh() bool   { return true }
func (*AddExtension) startsAfresh() bool { return true }
func (t *Template) startsAfresh() bool   { return t.Cluster != "" }

// rest waits for the managers before a change, so that a reconcile that was queued anyway cannot stand in for a watch.
func (x *Execution) rest(ctx context.Context, step *scenario.Step) error {
	if verb, ok := step.Action().(needsNoRest); step.Immediately || !x.last.made || ok && verb.startsAfresh() {
		return nil
	}
	idle, err := x.settle(ctx, x.patience())
	if !idle && err == nil && !x.Scenario.Needs.Kubeadm {
		x.warn("the managers were still at work after %s, so %q went ahead, and tests no watch", x.patience(), step.Action().Summary())
	}
	return err
}
