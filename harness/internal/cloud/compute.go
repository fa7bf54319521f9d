package cloud

import (
	"cmp"
	"fmt"
	"time"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/sim/compute"
	"github.com/capi-sim/simctl/sim/workload"
)

// VMProvider is a Cloud that has VMs, which steps can stop behind the provider's back.
type VMProvider interface {
	Compute() compute.Cloud
}

// nodeGrace is how long a Node outlives its guest. A real one does for 50 seconds, which would only be waited out.
const nodeGrace = time.Second

// NewGuests returns the guests of a cloud's VMs. The image of each has the Kubernetes version of its Machine.
func NewGuests(h *history.History) *workload.Simulator {
	return workload.NewWithOptions(workload.Options{Outages: true, Addons: true, NodeGrace: nodeGrace, KubeletVersion: func(guest workload.Guest) string {
		record, _ := h.Snapshot()
		for _, object := range record.Latest().All() {
			if object.Text("kind") == capi.MachineKind && object.Name() == guest.Name {
				return object.Text("spec", "version")
			}
		}
		return ""
	}})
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
