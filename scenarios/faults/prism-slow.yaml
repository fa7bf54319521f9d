apiVersion: simctl/v1
kind: Scenario
name: prism-slow
description: CAPX waits for a slow task in Prism Central, and makes one VM.
labels: [periodic, faults]
provider: capx
steps:
  - addZones: {names: [pe-1]}
  - fault: {prism: {route: CreateVM, pending: 15s}}
  - fault: {prism: {route: ListClusters, latency: 300ms}}
  - addCluster: {name: web, controlPlane: {replicas: 1}}
  - expect: {calls: [{method: CreateVM, target: web}], within: 3m}
  - expect: {vms: {count: 0}, holds: 3s}
  - expect: {cluster: web, machines: {zones: {pe-1: 1}}, within: 4m}
  - expect: {vms: {count: 1}, holds: 2s}
