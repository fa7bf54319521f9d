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
	// Options are other fields of its spec that bear on failure domains, and that can be changed.
	Options []Flaw
	// Flaws are the ways to spoil a zone. With Fixed, they cannot be changed once it exists.
	Flaws []Flaw
	Fixed bool
	// Mishaps are what can befall the cloud around a change.
	Mishaps []Mishap
}

// Flaw sets a field of a spec to Bad, or back to Good, which may be "${NAME}" for the zone's.
type Flaw struct {
	Name, Field string
	Bad, Good   any
}

// The names of flaws that mean the same in every cloud.
const (
	// Broken is what the cloud finds fault with.
	Broken = "broken"
	// Dangling parts a zone from an object that would go with it, which may then stay behind.
	Dangling = "dangling"
)

// Mishap is a word of the slot scenario.Faults or scenario.Verbs, under the name that findings give it.
type Mishap struct {
	Name, Slot, Key string
	Value           scenario.Action
}
