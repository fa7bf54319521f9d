package history

import (
	"slices"
	"time"

	"github.com/capi-sim/simctl/harness/internal/result"
)

// Header is what is known of a scenario apart from what happened in it.
type Header struct {
	Began time.Time `json:"began"`
	// Scenario is its outcome before any step has run.
	Scenario result.Scenario `json:"scenario"`
	Provider Provider        `json:"provider"`
	// Waive holds the reason for each standing rule that does not apply.
	Waive map[string]string `json:"waive,omitempty"`
	// Fixed says that the provider no longer has the scenario's known bugs.
	Fixed bool `json:"fixed,omitempty"`
	// Cured are the IDs of the known defects that it no longer has, in any scenario.
	Cured []string `json:"cured,omitempty"`
	// Acceptable says that a repository's config could accept the scenario's failure.
	Acceptable bool `json:"acceptable,omitempty"`
	// BuiltIn says that the scenario is of the catalogue, and Supplied that the user replaced the provider or Cluster API.
	BuiltIn  bool `json:"builtIn,omitempty"`
	Supplied bool `json:"supplied,omitempty"`
	// Skipped is how much of the record's time the clock skipped.
	Skipped time.Duration `json:"skipped,omitempty"`
	// Status is the one that the run gave it, and Redacted says that credentials were left out. Only a saved record has them.
	Status   result.Status `json:"status,omitempty"`
	Redacted bool          `json:"-"`
}

// Provider is what a verdict needs of a provider's definition.
type Provider struct {
	// Manager names its manager, and Cloud its simulator, if it has one.
	Manager string `json:"manager"`
	Cloud   string `json:"cloud,omitempty"`
	// InfrastructureGroup and InfrastructureKind are those of its infrastructure clusters. Modelled says that simctl's model applies to them.
	InfrastructureGroup string `json:"infrastructureGroup"`
	InfrastructureKind  string `json:"infrastructureKind"`
	Modelled            bool   `json:"modelled,omitempty"`
	// ZoneKinds make up a zone. OfferKinds are those of them that offer it to clusters, and refer to the others.
	ZoneKinds  []string `json:"zoneKinds,omitempty"`
	OfferKinds []string `json:"offerKinds,omitempty"`
	// ZoneGroup is the API group of the first of those, and ZonesClusterScoped says that it has no namespace.
	ZoneGroup          string `json:"zoneGroup,omitempty"`
	ZonesClusterScoped bool   `json:"zonesClusterScoped,omitempty"`
	// CloudKinds are recorded from the simulator, and not from the API server.
	CloudKinds []string `json:"cloudKinds,omitempty"`
	// DeletesWithin is set if its own delays make the deletion of a cluster take minutes.
	DeletesWithin time.Duration `json:"deletesWithin,omitempty"`
}

// Role is the place of a kind on the way that a change travels.
type Role string

// The roles of kinds. Any other kind has none.
const (
	ZoneRole           Role = "zone"
	InfrastructureRole Role = "infrastructure"
	ClusterRole        Role = "cluster"
	MachineRole        Role = "machine"
	CloudRole          Role = "cloud"
)

// Role returns that of a kind.
func (p Provider) Role(kind string) Role {
	switch {
	case slices.Contains(p.ZoneKinds, kind):
		return ZoneRole
	case kind == p.InfrastructureKind:
		return InfrastructureRole
	case kind == "Cluster":
		return ClusterRole
	case kind == "Machine":
		return MachineRole
	case slices.Contains(p.CloudKinds, kind):
		return CloudRole
	}
	return ""
}
