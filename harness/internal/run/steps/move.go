package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/env"
	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/env/process"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/objects"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

const (
	// clusterctlLabel is what clusterctl init puts on a provider's CRDs, and clusterctl move looks for.
	clusterctlLabel = "clusterctl.cluster.x-k8s.io"
	// restoreWithin is how long the managers have to find the moved clusters' infrastructure and Nodes again.
	restoreWithin = 3 * time.Minute
)

// Move takes the scenario's clusters to a new management cluster, in which the later steps run.
type Move struct {
	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (*Move) Summary() string { return "move" }

// Validate implements scenario.Action.
func (m *Move) Validate(v *scenario.Validator) {
	if !v.Needs.Kubeadm && !v.Unsure {
		v.Addf(m.At, "clusterctl moves only a cluster that runs; add one with a controlPlane before this step")
	}
	v.Needs.Clusterctl, v.Needs.Sibling, v.Needs.Disposable = true, true, true
}

// Traits implements Verb.
func (*Move) Traits() Traits { return Traits{} }

// Run records nothing of the API servers meanwhile. A move drops every status, so the history would show
// each cluster lose its failure domains and Machines. The cloud is recorded throughout.
func (*Move) Run(ctx context.Context, c *Context) error {
	next, err := c.Managers.Sibling(ctx)
	if err != nil {
		return err
	}
	moving, cancel := next.Watch(ctx, c.Managers.Names)
	defer cancel()
	if err := cmp.Or(c.copyClusterScopedObjects(moving, next), c.labelCRDs(moving), c.Objects.CatchUp(moving, c.Objects.Defaults)); err != nil {
		return cmp.Or(context.Cause(moving), err)
	}
	before := c.History.Record().Latest()
	err = c.Objects.MoveTo(ctx, func() (*kube.Client, error) {
		for _, namespace := range c.Objects.Namespaces {
			if before.List(history.Scope{Kind: capi.ClusterKind, Namespace: namespace}) == nil {
				continue
			}
			_, err := c.runClusterctl(moving, c.Managers.Env.Dir, "move", "--namespace", namespace, "--to-kubeconfig", next.Kubeconfig)
			if failed, ok := errors.AsType[*process.Error](err); ok {
				err = blameMove(failed)
			}
			if err != nil {
				return c.Objects.Client, err
			}
		}
		c.Managers.MoveTo(next)
		return next.Client, awaitRestored(moving, next.Client)
	})
	if err = cmp.Or(context.Cause(moving), err); err == nil {
		c.History.Changef("clusters moved to %s", next.Name)
	}
	return err
}

func blameMove(failed *process.Error) error {
	if strings.Contains(failed.Output, "cannot start") {
		return result.Blamed(result.BlameInput, fmt.Errorf("a cluster is paused or still starting; expect its Machines first: %w", failed))
	}
	return result.Blamed(result.BlameProvider, failed)
}

// copyClusterScopedObjects gives the new management cluster what its operator would have to: the scenario's namespaces and
// cluster-scoped objects, such as deployment zones. All that has a namespace is left to clusterctl.
func (c *Context) copyClusterScopedObjects(ctx context.Context, next *env.Environment) error {
	namespaces, err := c.Objects.Resolve(ctx, "v1", "Namespace")
	if err != nil {
		return err
	}
	var targets []objects.Target
	for _, name := range c.Objects.Namespaces {
		targets = append(targets, objects.Target{Resource: namespaces, Name: name})
	}
	for _, t := range append(targets, slices.DeleteFunc(slices.Clone(c.Objects.Created), func(t objects.Target) bool { return t.Resource.Namespaced })...) {
		old, err := c.Objects.Client.For(t.Resource, "").Get(ctx, t.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || err == nil && old.GetDeletionTimestamp() != nil {
			continue
		} else if err != nil {
			return err
		}
		object := &unstructured.Unstructured{Object: old.DeepCopy().Object}
		delete(object.Object, "status")
		object.Object["metadata"] = scenario.Object{"name": t.Name}
		object.SetLabels(old.GetLabels())
		object.SetAnnotations(old.GetAnnotations())
		if _, err := next.Client.For(t.Resource, "").Create(ctx, object, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			return objects.Failed("copying", t, err)
		}
	}
	return nil
}

func (c *Context) labelCRDs(ctx context.Context) error {
	resource, err := c.Objects.Resolve(ctx, "", build.CRDKind)
	if err != nil {
		return err
	}
	crds, err := c.Objects.Client.Metadata.Resource(resource.GroupVersionResource).List(ctx, metav1.ListOptions{LabelSelector: "!" + clusterctlLabel})
	if err != nil {
		return err
	}
	for _, crd := range crds.Items {
		err := c.Objects.PatchUnrecorded(ctx, objects.Target{Resource: resource, Name: crd.Name}, scenario.Object{"metadata": scenario.Object{"labels": scenario.Object{clusterctlLabel: ""}}})
		// An existing cluster's own CRDs are no provider's.
		if err != nil && !errors.Is(err, env.ErrPreexisting) {
			return err
		}
	}
	return nil
}

// awaitRestored waits for what clusterctl saw to be true before it began: each Cluster is provisioned, and each Machine has a Node.
func awaitRestored(ctx context.Context, client *kube.Client) error {
	restored := map[string]func(history.Object) bool{
		capi.ClusterKind: capi.Provisioned,
		capi.MachineKind: func(machine history.Object) bool { return machine.Text("status", "nodeRef", "name") != "" },
	}
	var behind history.Key
	err := wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, restoreWithin, false, func(context.Context) (bool, error) {
		for _, kind := range []string{capi.ClusterKind, capi.MachineKind} {
			resource, err := client.Resolve(ctx, "", kind)
			if err != nil {
				return false, err
			}
			// The scenario has the environment to itself.
			list, err := client.For(resource, metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
			if err != nil {
				return false, err
			}
			for _, item := range list.Items {
				if behind = history.Object(item.Object).Key(); !restored[kind](item.Object) {
					return false, nil
				}
			}
		}
		return true, nil
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		return result.Blamed(result.BlameProvider, fmt.Errorf("%s after the move, %s still lacks its infrastructure or its Node", restoreWithin, behind))
	}
	return err
}
