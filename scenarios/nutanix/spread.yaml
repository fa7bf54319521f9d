apiVersion: simctl/v1
kind: Scenario
name: capx-control-plane-spread
description: Control-plane VMs are spread over the Prism Elements, a worker goes to its own, and deletion leaves no VM.
labels: [periodic, placement]
provider: capx
steps:
  - addZones: {names: [pe-1, pe-2, pe-3]}
  - addCluster:
      name: web
      controlPlane: {replicas: 3}
      workers: [{name: pinned, replicas: 1, failureDomain: pe-2}]
  - expect: {cluster: web, failureDomains: [pe-1, pe-2, pe-3], within: 60s}
  - expect: {cluster: web, machines: {role: controlPlane, zones: {pe-1: 1, pe-2: 1, pe-3: 1}}, within: 6m}
  - expect: {cluster: web, machines: {pool: pinned, zones: {pe-2: 1}}, within: 6m}
  - expect: {vms: {zones: {pe-1: 1, pe-2: 2, pe-3: 1}}, holds: 1s}
  - delete: {object: {kind: Cluster, name: web}}
  - expect: {object: {kind: Cluster, name: web}, absent: true, within: 5m}
  - expect: {vms: {count: 0}, holds: 1s}
