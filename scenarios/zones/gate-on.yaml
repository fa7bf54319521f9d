apiVersion: simctl/v1
kind: Scenario
name: zone-gate-on
description: With NamespaceScopedZones, a cluster gets its namespace's Zones and never falls back to AvailabilityZones.
labels: [pr, zones]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addAvailabilityZones: {names: [zone-1, zone-2, zone-3]}
  - addZones: {names: [zone-2, zone-3]}
  - addCluster: {name: web}
  - addCluster: {name: web, namespace: no-zones}
  - expect: {cluster: web, failureDomains: [zone-2, zone-3], within: 60s}
  - expect: {cluster: web, namespace: no-zones, failureDomains: [], within: 60s, holds: 1s}
