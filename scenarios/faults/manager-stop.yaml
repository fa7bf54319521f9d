apiVersion: simctl/v1
kind: Scenario
name: manager-stop
description: Zones changed while CAPV is stopped reach the cluster once it starts.
labels: [periodic, faults]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-1, zone-2]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], within: 60s}
  - stopManager: {name: capv}
  - addZones: {names: [zone-3]}
  - deleteZones: {names: [zone-1]}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], holds: 2s}
  - startManager: {name: capv}
  - expect: {cluster: web, failureDomains: [zone-2, zone-3], within: 60s}
