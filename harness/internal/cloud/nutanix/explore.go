package nutanix

import (
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

var generators = []cloud.Generator{{
	Kind: nutanixKind, Choice: "controlPlaneFailureDomains", Fixed: true,
	Misconfigurations: []cloud.Misconfiguration{{Name: cloud.Broken, Field: "prismElementCluster", Bad: scenario.Object{"name": "missing"}}},
	CloudFaults:       []cloud.NamedFault{{Name: "prism-errors", Slot: scenario.Faults, Key: "prism", Value: &cloud.RouteFault{Route: "ListClusters", Status: 500}}},
}}
