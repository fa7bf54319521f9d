package nutanix

import (
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

var generators = []cloud.Generator{{
	Kind: nutanixKind, Choice: "controlPlaneFailureDomains", Fixed: true,
	Flaws:   []cloud.Flaw{{Name: cloud.Broken, Field: "prismElementCluster", Bad: scenario.Object{"name": "missing"}}},
	Mishaps: []cloud.Mishap{{Name: "prism-errors", Slot: scenario.Faults, Key: "prism", Value: &PrismFault{cloud.RouteFault{Route: "ListClusters", Status: 500}}}},
}}
