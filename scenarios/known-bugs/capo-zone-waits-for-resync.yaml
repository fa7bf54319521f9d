apiVersion: simctl/v1
kind: Scenario
name: capo-zone-waits-for-resync
description: A change to the zones of Nova does not reach a running cluster until something writes to its OpenStackCluster.
labels: [periodic, known-bug]
provider: capo
steps:
  - addZones: {names: [az-1]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [az-1], within: 60s}
  - addZones: {names: [az-2]}
  - deleteZones: {names: [az-1]}
  - expect: {cluster: web, failureDomains: [az-1], holds: 20s}
  - patch: {object: {kind: OpenStackCluster, name: web}, merge: {metadata: {annotations: {look-again: "1"}}}}
  - expect: {cluster: web, failureDomains: [az-2], within: 10s}
