apiVersion: simctl/v1
kind: Scenario
name: api-delay-events
description: Zone changes whose events come late still reach the cluster.
labels: [periodic, faults]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-1, zone-2]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], within: 60s}
  - fault: {api: {manager: capv, kind: Zone, delayEvents: 8s}}
  - addZones: {names: [zone-3]}
  - deleteZones: {names: [zone-1]}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], holds: 2s}
  - expect: {cluster: web, failureDomains: [zone-2, zone-3], within: 30s}
