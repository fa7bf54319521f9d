apiVersion: simctl/v1
kind: Scenario
name: capo-zone-arrives-at-resync
description: A change to the zones of Nova, which nothing tells CAPO of, reaches a cluster at the resync of every ten minutes.
labels: [periodic, production-times]
provider: capo
steps:
  - addZones: {names: [az-1]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [az-1], within: 60s}
  - addZones: {names: [az-2]}
  # controller-runtime adds up to a tenth to the period, and client-go leaves out a handler's first resync if that was added after the list.
  - expect: {cluster: web, failureDomains: [az-1, az-2], within: 23m}
