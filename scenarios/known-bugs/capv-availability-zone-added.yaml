apiVersion: simctl/v1
kind: Scenario
name: capv-availability-zone-added
description: Without NamespaceScopedZones, a running cluster should follow the AvailabilityZones that come and go.
labels: [periodic, known-bug]
provider: capv-supervisor
steps:
  - addAvailabilityZones: {names: [zone-1]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [zone-1], within: 60s}
  - addAvailabilityZones: {names: [zone-2]}
  - expect:
      cluster: web
      failureDomains: [zone-1, zone-2]
      within: 10s
      knownBug: CAPV does not watch AvailabilityZones.
      instead: {failureDomains: [zone-1]}
  - name: any write to the VSphereCluster cures it, so the cause is a missing watch
    patch:
      object: {kind: VSphereCluster, name: web}
      merge: {metadata: {annotations: {nudge: "1"}}}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], within: 10s}
  - delete: {object: {kind: AvailabilityZone, name: zone-1}}
  - expect:
      cluster: web
      failureDomains: [zone-2]
      within: 10s
      knownBug: Nor does it see one go.
      instead: {failureDomains: [zone-1, zone-2]}
  - patch: {object: {kind: VSphereCluster, name: web}, merge: {metadata: {annotations: {nudge: "2"}}}}
  - expect: {cluster: web, failureDomains: [zone-2], within: 10s}
