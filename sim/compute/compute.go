// Package compute is what every simulated cloud that has VMs offers alike: a view of where they
// are, and ways to lose a zone or a VM behind the provider's back.
package compute

import (
	"context"

	"github.com/capi-sim/simctl/sim/rest"
	"github.com/capi-sim/simctl/sim/workload"
)

// Hooks connect a cloud that has VMs to whoever runs it. All are required.
type Hooks struct {
	rest.Hooks
	// Guests runs the guest of each VM, as a workload.Simulator does. Closing the cloud leaves it open.
	Guests interface {
		Boot(context.Context, workload.Guest) (ip string, err error)
		Shutdown(providerID string)
	}
	// OnGuestError is told of a guest that could not boot, which the cloud does not notice. It must not call the cloud.
	OnGuestError func(error)
}

// Boot starts a guest, and returns its address. One that fails has none, like a real one.
func (h Hooks) Boot(ctx context.Context, guest workload.Guest) (ip string) {
	ip, err := h.Guests.Boot(ctx, guest)
	if err != nil && ctx.Err() == nil {
		h.OnGuestError(err)
	}
	return ip
}

// Cloud is a simulated cloud that has VMs. None of its methods is a call that faults or observers see.
type Cloud interface {
	// Placements returns every VM.
	Placements() []Placement
	// SetZoneState takes a zone down, which stops its VMs, or brings it up, which starts those again.
	SetZoneState(zone string, state ZoneState) error
	// PowerOffVM stops the VM with an ID, if it runs. It then stays off when its zone comes up.
	PowerOffVM(id string) error
	// PowerOnVM starts the VM with an ID, if it does not run. It fails in a zone that is not up.
	PowerOnVM(id string) error
	// DestroyVM stops and removes the VM with an ID.
	DestroyVM(id string) error
	// Close stops serving, and abandons unfinished work.
	Close() error
}

// Placement is where a VM is, as its cloud has it. What a cloud does not model is empty.
type Placement struct {
	// ID is what the VM's provider ID ends with.
	ID, Name  string
	Zone      string
	PoweredOn bool
	// Cluster is the name of its compute cluster or Prism Element, and Host that of its host.
	Cluster, Host string
	// ResourcePool, Folder, Datastores and Networks are as a provider's objects name them: inventory
	// paths in vCenter, and names of subnets in Prism Central. Networks are in the order of the VM's cards.
	// The first datastore holds the VM's configuration.
	ResourcePool, Folder string
	Datastores, Networks []string
	// Groups are the VM groups that hold it, and the host groups that hold its host.
	Groups []string
	// IDs holds the cloud's own ID of its Cluster and of each of its other places, under the name or path given here.
	IDs map[string]string
}

// ZoneState is how much of a zone works.
type ZoneState int

const (
	// Up is a zone that works.
	Up ZoneState = iota
	// Down is a zone in which no VM runs, starts or is created. A provider can still power off and delete its VMs.
	Down
	// Disconnected is Down, and it cannot do that either, as when the cloud cannot reach their hosts.
	Disconnected
)
