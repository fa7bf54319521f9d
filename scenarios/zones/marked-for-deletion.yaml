apiVersion: simctl/v1
kind: Scenario
name: zone-marked-for-deletion
description: A Zone stops being offered once it is marked for deletion, and is offered again when created again.
labels: [pr, zones]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-1, zone-2]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], within: 60s}
  - deleteZones: {names: [zone-2], hold: true}
  - expect: {cluster: web, failureDomains: [zone-1], within: 10s}
  - expect: {object: {kind: Zone, name: zone-2}, cel: has(self.metadata.deletionTimestamp)}
  - releaseZones: {names: [zone-2]}
  - expect: {object: {kind: Zone, name: zone-2}, absent: true, within: 10s}
  - expect: {cluster: web, failureDomains: [zone-1], holds: 2s}
  - addZones: {names: [zone-2]}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], within: 10s}
