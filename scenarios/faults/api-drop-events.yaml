apiVersion: simctl/v1
kind: Scenario
name: api-drop-events
description: CAPV misses Zone changes while their events are dropped, and catches up when it lists again.
labels: [periodic, faults]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-1, zone-2]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], within: 60s}
  - fault: {api: {manager: capv, kind: Zone, dropEvents: true}}
  - addZones: {names: [zone-3]}
  - deleteZones: {names: [zone-1]}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], holds: 3s}
  - clearFaults: {}
  - expect: {cluster: web, failureDomains: [zone-2, zone-3], within: 60s}
