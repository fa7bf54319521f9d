package openstack

import (
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

var generators = []cloud.Generator{{
	Kind: clusterKind, Choice: namedField, ByName: true,
	Options: []cloud.Flaw{{Name: "omit", Field: omitField, Bad: true, Good: false}},
	Flaws:   []cloud.Flaw{{Name: "unavailable", Field: "available", Bad: false, Good: true}},
	Mishaps: []cloud.Mishap{
		{Name: "nova-errors", Slot: scenario.Faults, Key: source, Value: &Fault{cloud.RouteFault{Route: "ListAvailabilityZones", Status: 500}}},
		{Name: "neutron-errors", Slot: scenario.Faults, Key: source, Value: &Fault{cloud.RouteFault{Route: "ListSubnets", Status: 503}}},
	},
}}
