package run

import (
	"context"
	"fmt"
	"time"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/capi/kubeadm"
	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/sim/workload"
)

// supplySecrets creates a cluster's CA and kubeconfig Secrets and opens the
// endpoint that its variables name. Called before the Cluster exists, it makes
// Cluster API's first connection succeed, which saves a wait of 30 seconds.
func (x *execution) supplySecrets(ctx context.Context, namespace, cluster string, variables cloud.Variables) error {
	guests := x.cloud.Guests()
	if guests == nil {
		return nil
	}
	host, _ := variables["ENDPOINT_HOST"].(string)
	port, _ := variables["ENDPOINT_PORT"].(int64)
	endpoint := workload.Endpoint{Host: host, Port: int(port)}
	ca, err := workload.NewAuthority()
	if err != nil {
		return err
	}
	if err := guests.Open(ctx, endpoint, ca); err != nil {
		return err
	}
	secrets, err := kubeadm.Secrets(cluster, endpoint, ca)
	if err != nil {
		return err
	}
	for _, secret := range secrets {
		// Those of an earlier cluster of this name may still be there.
		if err := x.applyObject(ctx, namespace, secret); err != nil {
			return err
		}
	}
	return nil
}

func (x *execution) scale(ctx context.Context, step *scenario.Scale) error {
	where, t, err := x.machineSource(ctx, step.Namespace, step.Cluster, step.Pool)
	if err == nil {
		err = x.mergePatch(ctx, t, where.Scale(step.Replicas))
	}
	if err == nil {
		x.changed("%s patched to %s", t, step.Summary())
	}
	return err
}

func (x *execution) rollout(ctx context.Context, step *scenario.Rollout) error {
	// Timestamps have whole seconds, and only Machines from before this one are replaced.
	second := time.Now().Truncate(time.Second).Add(time.Second)
	select {
	case <-time.After(time.Until(second)):
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	where, t, err := x.machineSource(ctx, step.Namespace, step.Cluster, step.Pool)
	if err == nil {
		err = x.mergePatch(ctx, t, where.Rollout(second))
	}
	if err == nil {
		x.changed("%s patched to roll out", t)
	}
	return err
}

// machineSource finds the object that says what Machines a pool, or the control plane, should have.
func (x *execution) machineSource(ctx context.Context, namespaceField, name, pool string) (kubeadm.Target, target, error) {
	namespace := x.namespaceOf(namespaceField)
	key := history.Key{Kind: capi.ClusterKind, Namespace: namespace, Name: name}
	scopes := []history.Scope{history.Scope(key), {Kind: "MachineDeployment", Namespace: namespace}}
	if err := x.catchUp(ctx, scopes); err != nil {
		return kubeadm.Target{}, target{}, err
	}
	record, _ := x.history.Snapshot(scopes...)
	cluster := record.Latest().Get(key)
	if cluster == nil {
		return kubeadm.Target{}, target{}, result.Blamed(result.BlameInput, fmt.Errorf("there is no cluster %q", name))
	}
	where, err := kubeadm.Find(cluster, record.Latest().List(scopes[1]), pool)
	if err != nil {
		return where, target{}, result.Blamed(result.BlameInput, err)
	}
	resource, err := x.resolve(ctx, "", where.Kind)
	return where, target{resource, namespace, where.Name}, err
}

func (x *execution) machines(_ context.Context, e *scenario.Expect) (check.Condition, error) {
	m := e.Machines
	return check.Machines{
		Namespace: x.namespaceOf(e.Namespace), Cluster: e.Cluster,
		ControlPlane: m.Role == scenario.RoleControlPlane, Workers: m.Role == scenario.RoleWorker, Pool: m.Pool,
		Count: m.Total(), Zones: m.Zones, Spread: m.Spread,
		In: m.In, OnlyEverIn: m.OnlyEverIn, MaxSkew: m.MaxSkew, Replaced: m.Replaced,
	}, nil
}

func (x *execution) vms(_ context.Context, e *scenario.Expect) (check.Condition, error) {
	return check.VMs{Count: e.VMs.Total(), Zones: e.VMs.Zones}, nil
}

// placements lists the Machines that exist, with where each claims to be and where it is.
func placements(view history.View) []result.Placement {
	var all []result.Placement
	vms := view.VMs()
	for _, object := range view.All() {
		if key := object.Key(); key.Kind == capi.MachineKind {
			p := check.Place(object, vms)
			all = append(all, result.Placement{
				Namespace: key.Namespace, Cluster: p.Cluster(), Machine: key.Name,
				ControlPlane: p.ControlPlane(), FailureDomain: p.Claim(), CloudZone: p.Zone(),
			})
		}
	}
	return all
}
