// Package sim is how a simulated cloud joins simctl. A [Plugin] opens one [Cloud] for each scenario, and serves its API
// through the scenario's [Session]. Most clouds embed a [Region], which holds the zones and the VMs, and add only routes.
// docs/adding-a-cloud.md goes through a whole one.
package sim

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-sim/simctl/sim/rest"
)

// Plugin describes a cloud. Give it to harness.Register, or to cli.Main.
type Plugin struct {
	// Name is what a provider definition says under cloud, and the key of the cloud's faults in a scenario.
	Name string
	// Title names the cloud in sentences. The default is Name.
	Title string
	// Routes are those that its API will have, so that scenarios can be checked before they run. Their handlers are not called.
	Routes []rest.Route
	// Kinds are those under which scenarios see what it holds: VMKind if it has VMs, ZoneKind if providers ask it for
	// their zones, and the Kind of each Resource.
	Kinds []string
	// Hosts, if set, are the host names at which the provider's manager calls it, whichever cluster it works on.
	// Its scenarios then take turns in an environment. Leave it out if each cluster can be given an address.
	Hosts []string
	// Open starts the cloud of one scenario. The context bounds the call, and not the life of the cloud.
	Open func(context.Context, *Session) (Cloud, error)
	// Eligible, if set, says what the provider should make of a zone for an infrastructure cluster. With it, every
	// version of every list of failure domains is judged, and explore works. It must depend on its arguments alone, and not change them.
	Eligible func(cluster *unstructured.Unstructured, zone Zone) Eligibility
}

// The kinds that simctl gives a meaning.
const (
	// VMKind is that of a cloud's VMs. With it, the Cloud must implement VMs.
	VMKind = "CloudVM"
	// ZoneKind is that of zones for which no Kubernetes object stands. With it, the Cloud must implement Zones.
	ZoneKind = "CloudZone"
)

// Eligibility is whether a zone should be a failure domain of a cluster.
type Eligibility int

const (
	// Ineligible zones are left out.
	Ineligible Eligibility = iota
	// WorkersOnly zones are listed with controlPlane: false.
	WorkersOnly
	// Eligible zones are listed with controlPlane: true.
	Eligible
)

// Variables are the values of ${NAME} in a definition's templates and in scenarios. Each is anything that JSON can hold.
type Variables = map[string]any

// Cloud is one scenario's cloud. It may also implement [VMs], [Zones], [Inventory], [Destroyer] and io.Closer.
// Its methods may be called while a route is being answered.
type Cloud interface {
	// Variables tell the provider's objects how to reach it. They are read once.
	Variables() Variables
	// AddZone makes a zone, unless it exists, and returns more variables for the definition's zone objects.
	AddZone(ctx context.Context, name string) (Variables, error)
}

// Zones is a Cloud that providers ask for their zones.
type Zones interface {
	// Zones returns every zone.
	Zones() []Zone
	// SetZoneAvailable is a step's patch of a CloudZone. Its VMs run on.
	SetZoneAvailable(name string, available bool) error
	// RemoveZone is a step's deletion of one.
	RemoveZone(name string) error
}

// Zone is a place that can be a failure domain.
type Zone struct {
	Name string
	// Available is false if an operator has closed it to new VMs. An outage does not change it.
	Available bool
	// Down is set during an outage. Plugin.Eligible is told of it only if zones are the cloud's own.
	Down bool
	// Object is set only for Plugin.Eligible, and only if zones are Kubernetes objects. It is the last of the definition's zone objects.
	Object *unstructured.Unstructured
}

// Inventory is a Cloud that holds more than zones and VMs.
type Inventory interface {
	Resources() []Resource
}

// Destroyer is an Inventory from which a step can delete a Resource, behind the provider's back.
type Destroyer interface {
	// DestroyResource fails if the cloud would refuse, as for one that is in use.
	DestroyResource(kind, name string) error
}

// Resource is something that a cloud holds, such as a port or a volume. None that a provider has made may outlive its clusters.
type Resource struct {
	// Kind is one of Plugin.Kinds, such as "CloudVolume". Two of one kind and name are both shown.
	Kind, Name string
	// Zone is empty if it is in none.
	Zone string
	// Preexisting is set if no provider made it, so that it may stay.
	Preexisting bool
	// Fields are more for scenarios to read, beside zone and preexisting. Each is anything that JSON can hold.
	Fields map[string]any
}
