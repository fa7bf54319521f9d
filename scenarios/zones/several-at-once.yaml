apiVersion: simctl/v1
kind: Scenario
name: zone-several-at-once
description: After a burst of changes the list is complete, sorted and open to the control plane, and writes stop.
labels: [pr, zones]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-5, zone-1, zone-3]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [zone-1, zone-3, zone-5], within: 60s}
  # What remains was created as 3, 2, 6, so no rotation of that order passes for sorted.
  - addZones: {names: [zone-2, zone-4, zone-6]}
  - deleteZones: {names: [zone-1, zone-4]}
  - deleteZones: {names: [zone-5], hold: true}
  - expect: {cluster: web, failureDomains: [zone-2, zone-3, zone-6], within: 10s}
  - expect:
      object: {kind: VSphereCluster, name: web}
      cel: &sorted >-
        self.status.failureDomains.map(d, d.name) == ['zone-2', 'zone-3', 'zone-6'] &&
        self.status.failureDomains.all(d, d.controlPlane)
      holds: 1s
  - expect: {object: {kind: Cluster, name: web}, cel: *sorted, holds: 1s}
