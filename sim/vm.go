package sim

// VMs is a Cloud that has VMs, which steps can stop behind the provider's back. None of its methods is a call that faults or observers see.
type VMs interface {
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
}

// Placement is where a VM is, as its cloud has it. What a cloud does not model is empty.
type Placement struct {
	// ID is what the VM's provider ID ends with.
	ID, Name  string
	Zone      string
	PoweredOn bool
	// Location names its place in the cloud's own words, such as "compute cluster a", for messages.
	Location string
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
	// Settings are what else the VM was given, such as its size or its annotation, under the cloud's own names.
	// Reports show them, so leave out its user data.
	Settings map[string]string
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
