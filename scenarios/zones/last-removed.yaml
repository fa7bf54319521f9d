apiVersion: simctl/v1
kind: Scenario
name: zone-last-removed
description: Removing the last Zone empties the list, and a new Zone fills it again.
labels: [pr, zones]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-1]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [zone-1], within: 60s}
  - deleteZones: {names: [zone-1]}
  - expect: {cluster: web, failureDomains: [], within: 10s, holds: 2s}
  - addZones: {names: [zone-2]}
  - expect: {cluster: web, failureDomains: [zone-2], within: 10s}
