package cloud

import (
	"github.com/capi-sim/simctl/harness/internal/model"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// Generator is what explore can do to one provider, beyond what its definition shows.
type Generator struct {
	// Kind is that of the provider's infrastructure cluster.
	Kind model.Kind
	// Choice is the field of its spec that holds a selector or a list of zones, if one does.
	Choice string
	// ByName is set if that list holds names, and not references.
	ByName bool
	// AddShared, if set, returns a step of the plugin's SharedZone, which the provider reads when its gate is off.
	// SharedName is what findings call such a zone.
	AddShared  func(names []string) scenario.Step
	SharedName string
	// Options are other fields of its spec that bear on failure domains, and that can be changed.
	Options []Misconfiguration
	// Misconfigurations are the ways to set a zone up wrongly. With Fixed, they cannot be changed once it exists.
	Misconfigurations []Misconfiguration
	Fixed             bool
	// CloudFaults can be injected around a change.
	CloudFaults []NamedFault
}

// Misconfiguration sets a field of a spec to Bad, or back to Good, which may be "${NAME}" for the zone's.
type Misconfiguration struct {
	Name, Field string
	Bad, Good   any
}

// Unavailable closes a zone that exists only in its cloud.
var Unavailable = Misconfiguration{Name: "unavailable", Field: "available", Bad: false, Good: true}

// The names of misconfigurations that mean the same in every cloud.
const (
	// Broken is what the cloud finds fault with.
	Broken = "broken"
	// Dangling parts a zone from an object that would go with it, which may then stay behind.
	Dangling = "dangling"
)

// NamedFault is a word of the slot scenario.Faults or scenario.Verbs, under the name that findings give it.
type NamedFault struct {
	Name, Slot, Key string
	Value           scenario.Action
}
