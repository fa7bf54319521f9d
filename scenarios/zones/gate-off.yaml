apiVersion: simctl/v1
kind: Scenario
name: zone-gate-off
description: Without NamespaceScopedZones, which is the default, a cluster gets every AvailabilityZone.
labels: [pr, zones]
provider: capv-supervisor
steps:
  # CAPV's cache is filled by a sorted list when first used. Up to eight entries would mostly keep that order by luck.
  - addAvailabilityZones: {names: &all [zone-1, zone-2, zone-3, zone-4, zone-5, zone-6, zone-7, zone-8, zone-9]}
  - addZones: {names: [zone-2, zone-3]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: *all, within: 60s}
  - expect:
      object: {kind: VSphereCluster, name: web}
      cel: &sorted >-
        self.status.failureDomains.map(d, d.name) == ['1', '2', '3', '4', '5', '6', '7', '8', '9'].map(n, 'zone-' + n) &&
        self.status.failureDomains.all(d, d.controlPlane)
      holds: 1s
  - expect: {object: {kind: Cluster, name: web}, cel: *sorted, holds: 1s}
