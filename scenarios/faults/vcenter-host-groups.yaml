apiVersion: simctl/v1
kind: Scenario
name: vcenter-host-groups
description: In zones that are host groups of one compute cluster, a VM joins its group before it is powered on.
labels: [periodic, faults]
provider: capv-govmomi
steps:
  - addZones: {names: [rack-a], vcenter: {hostGroup: true}, patches: {VSphereDeploymentZone: {spec: {controlPlane: false}}}}
  - addZones: {names: [rack-b], vcenter: {hostGroup: true}}
  - addCluster: {name: web, selector: {}, controlPlane: {replicas: 1}}
  - expect: {cluster: web, failureDomains: [rack-a, rack-b], within: 60s}
  - expect: {cluster: web, machines: {zones: {rack-b: 1}}, within: 4m}
  # There is one VM, so these calls can only be about it.
  - expect:
      calls:
        - {method: CloneVM_Task, target: web}
        - {method: ReconfigureComputeResource_Task, target: stretched}
        - {method: PowerOnVM_Task, target: web}
      within: 4m
