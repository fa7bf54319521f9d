apiVersion: simctl/v1
kind: Scenario
name: vcenter-failing-tasks
description: A Machine reaches its zone, in one VM, though vCenter refuses the first clones and power-ons.
labels: [periodic, faults]
provider: capv-govmomi
steps:
  - addZones: {names: [retry-a]}
  - fault: {vcenter: {fail: CloneVM_Task, times: 2}}
  - fault: {vcenter: {fail: PowerOnVM_Task, times: 2}}
  - addCluster: {name: web, selector: {}, controlPlane: {replicas: 1}}
  - expect: {cluster: web, machines: {zones: {retry-a: 1}}, within: 4m}
  - expect: {vms: {zones: {retry-a: 1}}, holds: 2s}
  - expect:
      calls:
        - {method: CloneVM_Task, refused: true}
        - {method: CloneVM_Task, refused: true}
        - {method: CloneVM_Task}
        - {method: PowerOnVM_Task, refused: true}
        - {method: PowerOnVM_Task, refused: true}
        - {method: PowerOnVM_Task}
      within: 4m
