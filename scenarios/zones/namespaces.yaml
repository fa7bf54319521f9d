apiVersion: simctl/v1
kind: Scenario
name: zone-namespaces
description: Every cluster of a namespace follows its Zones, and a cluster in another namespace does not move.
labels: [pr, zones]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-1]}
  - addZones: {names: [zone-1, zone-3], namespace: team-b}
  - addCluster: {name: web}
  - addCluster: {name: db, patches: {VSphereCluster: {metadata: {name: db-infra}}, Cluster: {spec: {infrastructureRef: {name: db-infra}}}}}
  - addCluster: {name: web, namespace: team-b}
  - expect: {cluster: web, failureDomains: [zone-1], within: 60s}
  - expect: {cluster: db, failureDomains: [zone-1], within: 60s}
  - expect: {cluster: web, namespace: team-b, failureDomains: [zone-1, zone-3], within: 60s}
  # One event must reach both clusters.
  - addZones: {names: [zone-2]}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], within: 10s}
  - expect: {cluster: db, failureDomains: [zone-1, zone-2], within: 10s}
  - deleteZones: {names: [zone-1]}
  - expect: {cluster: web, failureDomains: [zone-2], within: 10s}
  - expect: {cluster: db, failureDomains: [zone-2], within: 10s}
  - expect: {cluster: web, namespace: team-b, failureDomains: [zone-1, zone-3], holds: 2s}
