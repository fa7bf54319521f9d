package cloud

import (
	"cmp"
	"context"
	"fmt"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim/compute"
	"github.com/capi-sim/simctl/sim/rest"
	"github.com/capi-sim/simctl/sim/workload"
)

// VMProvider is a Cloud that has VMs, which steps can stop behind the provider's back.
type VMProvider interface {
	Compute() compute.Cloud
}

// VMCloud is what the Clouds that have VMs share. Each embeds it, and calls Connect.
type VMCloud struct {
	Recorder
	// Simulator is set by the Cloud, once it has started.
	Simulator compute.Cloud

	guests *workload.Simulator
}

// Connect sets the Recorder up, and returns the hooks with which to start the simulator.
func (c *VMCloud) Connect(session Session, source, title string, objects func() []history.Object) compute.Hooks {
	c.Recorder = Recorder{Session: session, Source: source, Title: title, IsLookup: IsRead, Faults: &rest.Faults{}, Objects: objects}
	c.guests = workload.New(session.History.Clock, c.kubeletVersion)
	return compute.Hooks{Hooks: rest.Hooks{Clock: session.History.Clock, Faults: c.Faults, OnCall: c.Call, OnChange: c.Sync}, Guests: c.guests, OnGuestError: c.Warn}
}

// kubeletVersion gives the image of each VM the Kubernetes version of its Machine.
func (c *VMCloud) kubeletVersion(guest workload.Guest) string {
	record, _ := c.Session.History.Snapshot()
	for _, object := range record.Latest().All() {
		if object.Text("kind") == capi.MachineKind && object.Name() == guest.Name {
			return object.Text("spec", "version")
		}
	}
	return ""
}

// Compute implements VMProvider.
func (c *VMCloud) Compute() compute.Cloud { return c.Simulator }

// Guests implements Cloud.
func (c *VMCloud) Guests() *workload.Simulator { return c.guests }

// AddCluster reserves the cluster's endpoint.
func (c *VMCloud) AddCluster(context.Context, string, yamlfile.Added) (Variables, error) {
	endpoint, err := c.guests.Reserve()
	return Variables{"ENDPOINT_HOST": endpoint.Host, "ENDPOINT_PORT": int64(endpoint.Port)}, err
}

// Close implements Cloud.
func (c *VMCloud) Close() error {
	defer c.guests.Close()
	return c.Simulator.Close()
}

// VMs returns a cloud's VMs as they are recorded. clusterKind is its word for a Placement's Cluster.
func VMs(placements []compute.Placement, clusterKind string) []history.Object {
	objects := make([]history.Object, len(placements))
	for i, p := range placements {
		objects[i] = history.VM{
			ID: p.ID, Name: p.Name, Zone: p.Zone, Location: clusterKind + " " + p.Cluster, PoweredOn: p.PoweredOn,
			Cluster: p.Cluster, Host: p.Host, ResourcePool: p.ResourcePool, Folder: p.Folder, Datastore: cmp.Or(p.Datastores...),
			Networks: p.Networks, Groups: p.Groups, IDs: p.IDs,
		}.Object()
	}
	return objects
}

// Named returns a cloud's objects of which only the names are recorded. One whose name is taken gets a number, so that a double shows.
func Named(kind string, names []string) []history.Object {
	objects, seen := make([]history.Object, len(names)), map[string]int{}
	for i, name := range names {
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprintf("%s#%d", name, seen[name])
		}
		objects[i] = history.Object{"kind": kind, "metadata": map[string]any{"name": name}}
	}
	return objects
}
