apiVersion: simctl/v1
kind: Scenario
name: manager-restart-gates
description: Restarting CAPV with NamespaceScopedZones moves a running cluster from AvailabilityZones to Zones, and back.
labels: [periodic, faults]
provider: capv-supervisor
steps:
  - addAvailabilityZones: {names: [zone-1, zone-2, zone-3]}
  - addZones: {names: [zone-2]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2, zone-3], within: 60s}
  - restartManager: {name: capv, featureGates: {NamespaceScopedZones: true}}
  - expect: {cluster: web, failureDomains: [zone-2], within: 60s}
  - restartManager: {name: capv, featureGates: {NamespaceScopedZones: false}}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2, zone-3], within: 60s}
