apiVersion: simctl/v1
kind: Scenario
name: zone-gate-off
description: Without NamespaceScopedZones, which is the default, a cluster gets every AvailabilityZone.
labels: [pr, zones]
provider: capv-supervisor
steps:
  # A small cache lists some rotation of the order of creation, and none of this one is sorted.
  - addAvailabilityZones: {names: [zone-3, zone-2, zone-1]}
  - addZones: {names: [zone-2, zone-3]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2, zone-3], within: 60s}
  - expect:
      object: {kind: VSphereCluster, name: web}
      cel: &sorted >-
        self.status.failureDomains.map(d, d.name) == ['zone-1', 'zone-2', 'zone-3'] &&
        self.status.failureDomains.all(d, d.controlPlane)
      holds: 1s
  - expect: {object: {kind: Cluster, name: web}, cel: *sorted, holds: 1s}
