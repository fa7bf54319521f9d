apiVersion: simctl/v1
kind: Scenario
name: api-break-watches
description: CAPV watches Zones again after its watches were broken.
labels: [periodic, faults]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-1, zone-2]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], within: 60s}
  - fault: {api: {manager: capv, kind: Zone, breakWatches: true}}
  - addZones: {names: [zone-3]}
  - deleteZones: {names: [zone-1]}
  - clearFaults: {}
  - expect: {cluster: web, failureDomains: [zone-2, zone-3], within: 60s}
  - addZones: {names: [zone-4]}
  - expect: {cluster: web, failureDomains: [zone-2, zone-3, zone-4], within: 60s}
