package explore

import (
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// property is something that can be set on a zone or a cluster.
type property string

const (
	site                 property = "site"
	broken               property = cloud.Broken
	dangling             property = cloud.Dangling
	selector             property = "selector"
	zoneList             property = "zones"
	paused               property = "paused"
	pausedInfrastructure property = "paused-infrastructure"
)

const on = "on"

// values are what each property can be set to, besides its default. Repeats are likelier.
var values = map[property][]string{
	site:     {"east", "west"},
	selector: {"all", "all", "all", "east", "not-east", "labelled"},
	zoneList: {"1", "12", "123", "23", "1234"},
}

type fault string

const (
	noFault      fault = ""
	killProvider fault = "kill-provider"
	killCore     fault = "kill-core"
	dropEvents   fault = "drop-events"
	breakWatches fault = "break-watches"
	failWrites   fault = "fail-writes"
)

// managerFaults cost an environment each, so few sequences have one.
var managerFaults = []fault{killProvider, killCore, dropEvents, breakWatches, failWrites}

// mode is what can be done to one provider.
type mode struct {
	cloud.Generator
	scenario.Provider
	// zoneKind and infrastructureKind are those that operations change, and gate the one that chooses zones over shared zones.
	zoneKind, infrastructureKind, gate string
	// withMachines chooses the operations and checks of machines.go.
	withMachines bool
	// initial properties can be given to a new target, and editable ones changed later.
	initial, editable map[class][]property
}

// modeOf returns nil for a definition without zones, or whose cloud has no generator for its infrastructure cluster.
func modeOf(d *cloud.Definition) *mode {
	generator := d.Generator()
	if generator == nil {
		return nil
	}
	m := &mode{Generator: *generator, Provider: d.Describe(nil), infrastructureKind: d.InfrastructureKind(), gate: d.Model[0].Gate,
		initial:  map[class][]property{zone: {site}},
		editable: map[class][]property{zone: {site}, cluster: {paused, paused, pausedInfrastructure}},
	}
	m.zoneKind = m.ZoneKind()
	if m.InCloud(m.zoneKind) {
		m.initial[zone], m.editable[zone] = nil, nil
	}
	for _, wrong := range m.Misconfigurations {
		m.initial[zone] = append(m.initial[zone], property(wrong.Name))
	}
	if !m.Fixed {
		m.editable[zone] = m.initial[zone]
	}
	if choice := selector; m.Choice != "" && (m.Selector || m.ZoneList) {
		if !m.Selector {
			choice = zoneList
		}
		m.initial[cluster], m.editable[cluster] = []property{choice}, []property{choice, choice, paused, pausedInfrastructure}
	}
	for _, option := range m.Options {
		m.editable[cluster] = append(m.editable[cluster], property(option.Name))
	}
	return m
}
