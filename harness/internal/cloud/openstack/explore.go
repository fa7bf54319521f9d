package openstack

import (
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

var generators = []cloud.Generator{{
	Kind: clusterKind, Choice: namedField, ByName: true,
	Options:           []cloud.Misconfiguration{{Name: "omit", Field: omitField, Bad: true, Good: false}},
	Misconfigurations: []cloud.Misconfiguration{cloud.Unavailable},
	CloudFaults: []cloud.NamedFault{
		{Name: "nova-errors", Slot: scenario.Faults, Key: name, Value: &cloud.RouteFault{Route: "ListAvailabilityZones", Status: 500}},
		{Name: "neutron-errors", Slot: scenario.Faults, Key: name, Value: &cloud.RouteFault{Route: "ListSubnets", Status: 503}},
	},
}}
