apiVersion: simctl/v1
kind: Scenario
name: manager-restart-version
description: A cluster keeps following its Zones when Cluster API goes to an earlier patch release and back.
labels: [periodic, faults]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-1, zone-2]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], within: 60s}
  - restartManager: {name: capi, version: v1.13.1}
  - addZones: {names: [zone-3]}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2, zone-3], within: 60s}
  - restartManager: {name: capi}
  - deleteZones: {names: [zone-1]}
  - expect: {cluster: web, failureDomains: [zone-2, zone-3], within: 60s}
