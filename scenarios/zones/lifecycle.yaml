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
  - addZones: {names: [zone-1]}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2, zone-3], within: 10s}
  - deleteZones: {names: [zone-3]}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], within: 10s, holds: 2s}
