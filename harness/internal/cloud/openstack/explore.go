package openstack

import (
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

var generators = []cloud.Generator{{
	Kind: clusterKind, Choice: namedField, ByName: true,
	Options:           []cloud.Misconfiguration{{Name: "omit", Field: omitField, Bad: true, Good: false}},
	Misconfigurations: []cloud.Misconfiguration{{Name: "unavailable", Field: "available", Bad: false, Good: true}},
	CloudFaults: []cloud.NamedFault{
		{Name: "nova-errors", Slot: scenario.Faults, Key: source, Value: &Fault{cloud.RouteFault{Route: "ListAvailabilityZones", Status: 500}}},
		{Name: "neutron-errors", Slot: scenario.Faults, Key: source, Value: &Fault{cloud.RouteFault{Route: "ListSubnets", Status: 503}}},
	},
}}
