apiVersion: simctl/v1
kind: Scenario
name: zone-lifecycle
description: A cluster follows the Zones of its namespace.
labels: [pr, zones]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-2, zone-3]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [zone-2, zone-3], within: 60s}
  # Once writes have stopped, only CAPV's watch of Zones can bring the next change.
  - expect: {object: {kind: Cluster, name: web}, quiet: true, within: 30s, holds: 2s}
  - expect: {object: {kind: VSphereCluster, name: web}, quiet: true, within: 30s, holds: 2s}
  - addZones: {names: [zone-1]}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2, zone-3], within: 10s}
  - expect: {object: {kind: Cluster, name: web}, quiet: true, within: 30s, holds: 2s}
  - expect: {object: {kind: VSphereCluster, name: web}, quiet: true, within: 30s, holds: 2s}
  - deleteZones: {names: [zone-3]}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], within: 10s, holds: 2s}
