package vsphere

import (
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

var generators = []cloud.Generator{{
	Kind: supervisorKind, SharedName: "availability-zone",
	AddShared: func(names []string) scenario.Step {
		return scenario.NewStep(availabilityZones.Verb.Name, &AddAvailabilityZones{Names: names})
	},
}, {
	Kind: govmomiKind, Choice: "failureDomainSelector",
	Misconfigurations: []cloud.Misconfiguration{
		{Name: cloud.Broken, Field: "placementConstraint", Bad: scenario.Object{"folder": "missing"}, Good: scenario.Object{"folder": nil}},
		// CAPV deletes a VSphereFailureDomain along with a zone that names it, if it has seen that zone.
		{Name: cloud.Dangling, Field: "failureDomain", Bad: "missing", Good: "${NAME}"},
		{Name: "workers-only", Field: "controlPlane", Bad: false, Good: true},
		// The same simulator, spelt another way.
		{Name: "other-server", Field: "server", Bad: "https://${VSPHERE_SERVER}/sdk", Good: "${VSPHERE_SERVER}"},
	},
	CloudFaults: []cloud.NamedFault{
		{Name: "outage", Slot: scenario.Faults, Key: "vcenter", Value: &VCenterFault{Outage: true}},
		{Name: "lost-sessions", Slot: scenario.Verbs, Key: "vcenter", Value: &VCenter{DropSessions: true}},
	},
}}
