package steps

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/objects"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// powerField is the one field of a VM that a step can patch.
const powerField = "poweredOn"

// simulated reports whether a reference chooses objects of the cloud, or inside a workload cluster. The API server has none of those.
func simulated(ref *scenario.ObjectRef, cloudKinds []string) bool {
	return ref.Cluster != "" || ref.Kind == history.VMKind || ofCloud(ref, cloudKinds)
}

// ofCloud reports whether a reference chooses objects of the cloud other than VMs.
func ofCloud(ref *scenario.ObjectRef, cloudKinds []string) bool {
	return ref.Cluster == "" && ref.Kind != history.VMKind && slices.Contains(cloudKinds, ref.Kind)
}

// writeSimulated patches the chosen objects of a simulator or, with no patch, deletes them.
func (c *Context) writeSimulated(ctx context.Context, ref *scenario.ObjectRef, merge scenario.Object) error {
	chosen, err := c.Objects.Chosen(ctx, ref)
	if err != nil {
		return err
	}
	if ofCloud(ref, c.Objects.Definition.Plugin.Kinds) {
		var names []string
		for _, object := range chosen {
			names = append(names, object.Name())
		}
		return c.writeCloud(ref.Kind, names, merge)
	}
	if ref.Cluster == "" {
		return c.writeVMs(chosen, merge)
	}
	// The management cluster has the same built-in kinds.
	resource, err := c.Objects.Resolve(ctx, "", ref.Kind)
	if err == nil && merge != nil {
		err = c.Objects.CheckFields(ctx, resource, merge)
	}
	if err != nil {
		return err
	}
	client, err := c.Objects.WorkloadClient(ctx, ref)
	if err != nil {
		return err
	}
	defer client.Close()
	for _, object := range chosen {
		t, done := objects.Target{Resource: resource, Namespace: object.Key().Namespace, Name: object.Name()}, "patched"
		if merge == nil {
			done, err = "deleted", client.For(resource, t.Namespace).Delete(ctx, t.Name, metav1.DeleteOptions{})
		} else {
			_, err = objects.SendPatch(ctx, client, t, merge)
		}
		if err != nil {
			return fmt.Errorf("writing to %s's %s: %w", ref.Cluster, t, err)
		}
		c.History.Changef("%s's %s %s", ref.Cluster, t, done)
	}
	return nil
}

func (c *Context) writeVMs(vms []history.Object, merge scenario.Object) error {
	api := c.Cloud.VMs()
	write, done := api.DestroyVM, "destroyed"
	switch merge[powerField] {
	case true:
		write, done = api.PowerOnVM, "powered on"
	case false:
		write, done = api.PowerOffVM, "powered off"
	}
	for _, vm := range vms {
		if err := write(vm.Name()); err != nil {
			return result.Blamed(result.BlameInput, fmt.Errorf("%s cannot be %s: %w", vm.Title(), done, err))
		}
		c.cloudChanged(vm.Title() + " " + done)
	}
	return nil
}
