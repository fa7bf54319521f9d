apiVersion: simctl/v1
kind: Scenario
name: api-fail-writes
description: Cluster API keeps trying to copy the list while its writes to the Cluster fail.
labels: [periodic, faults]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-1, zone-2]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], within: 60s}
  - fault: {api: {manager: capi, kind: Cluster, failWrites: true}}
  - addZones: {names: [zone-3]}
  - deleteZones: {names: [zone-1]}
  - expect:
      object: {kind: VSphereCluster, name: web}
      cel: self.status.failureDomains.map(d, d.name) == ['zone-2', 'zone-3']
      within: 10s
  - expect:
      object: {kind: Cluster, name: web}
      cel: self.status.failureDomains.map(d, d.name) == ['zone-1', 'zone-2']
      holds: 3s
  - clearFaults: {}
  - expect: {cluster: web, failureDomains: [zone-2, zone-3], within: 60s}
