apiVersion: simctl/v1
kind: Scenario
name: prism-errors
description: CAPX tries again when Prism Central fails to create a category or a VM, and makes one VM.
labels: [periodic, faults]
provider: capx
steps:
  - addZones: {names: [pe-1]}
  - fault: {prism: {route: CreateCategory, status: 500, times: 2}}
  - fault: {prism: {route: CreateVM, status: 500, times: 2}}
  - addCluster: {name: web, controlPlane: {replicas: 1}}
  - expect: {cluster: web, failureDomains: [pe-1], within: 60s}
  - expect: {cluster: web, machines: {zones: {pe-1: 1}}, within: 4m}
  - expect:
      within: 4m
      calls:
        - {method: CreateCategory, refused: true}
        - {method: CreateVM, refused: true}
        - {method: CreateVM, refused: true}
        - {method: CreateVM, target: web}
  - expect: {vms: {count: 1}, holds: 2s}
