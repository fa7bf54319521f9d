apiVersion: simctl/v1
kind: Scenario
name: capv-rate-limiting-gate
description: With ReconcilerRateLimiting off, CAPV should follow changes faster than once a second.
labels: [periodic, known-bug]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true, ReconcilerRateLimiting: false}
requires: [{gate: ReconcilerRateLimiting}]
steps:
  - addZones: {names: [zone-0]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [zone-0], within: 60s}
  # A Zone in another namespace is the stopwatch: it is created now, and deleted after eight
  # round trips. At one reconcile a second those take at least seven seconds on any machine.
  - addZones: {names: [stopwatch], namespace: clock}
  - {addZones: {names: [zone-1]}, immediately: true}
  - expect: {object: {kind: VSphereCluster, name: web}, cel: size(self.status.failureDomains) == 2}
  - {addZones: {names: [zone-2]}, immediately: true}
  - expect: {object: {kind: VSphereCluster, name: web}, cel: size(self.status.failureDomains) == 3}
  - {addZones: {names: [zone-3]}, immediately: true}
  - expect: {object: {kind: VSphereCluster, name: web}, cel: size(self.status.failureDomains) == 4}
  - {addZones: {names: [zone-4]}, immediately: true}
  - expect: {object: {kind: VSphereCluster, name: web}, cel: size(self.status.failureDomains) == 5}
  - {addZones: {names: [zone-5]}, immediately: true}
  - expect: {object: {kind: VSphereCluster, name: web}, cel: size(self.status.failureDomains) == 6}
  - {addZones: {names: [zone-6]}, immediately: true}
  - expect: {object: {kind: VSphereCluster, name: web}, cel: size(self.status.failureDomains) == 7}
  - {addZones: {names: [zone-7]}, immediately: true}
  - expect: {object: {kind: VSphereCluster, name: web}, cel: size(self.status.failureDomains) == 8}
  - {addZones: {names: [zone-8]}, immediately: true}
  - expect: {object: {kind: VSphereCluster, name: web}, cel: size(self.status.failureDomains) == 9}
  - {deleteZones: {names: [stopwatch], namespace: clock, hold: true}, immediately: true}
  - expect:
      object: {kind: Zone, name: stopwatch, namespace: clock}
      cel: timestamp(self.metadata.deletionTimestamp) - timestamp(self.metadata.creationTimestamp) < duration('5s')
      within: 2s
      knownBug: CAPV accepts ReconcilerRateLimiting=false, and still reconciles each object once a second.
      instead: {cel: "timestamp(self.metadata.deletionTimestamp) - timestamp(self.metadata.creationTimestamp) >= duration('6s')"}
