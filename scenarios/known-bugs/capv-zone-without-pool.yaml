apiVersion: simctl/v1
kind: Scenario
name: capv-zone-without-pool
description: Today, if zones name no resource pool, Machines report three zones while all their VMs sit in one compute cluster.
labels: [periodic, known-bug]
provider: capv-govmomi
steps:
  - addZones:
      names: [poolless-a]
      patches: {VSphereDeploymentZone: {spec: {placementConstraint: {resourcePool: null}}}}
  - addZones:
      names: [poolless-b, poolless-c]
      patches: {VSphereDeploymentZone: {spec: {controlPlane: false, placementConstraint: {resourcePool: null}}}}
  - addCluster:
      name: web
      selector: {}
      controlPlane: {replicas: 1}
      workers:
        - {name: b, replicas: 1, failureDomain: poolless-b}
        - {name: c, replicas: 1, failureDomain: poolless-c}
  - expect: {cluster: web, failureDomains: [poolless-a, poolless-b, poolless-c], within: 60s}
  - name: the three Machines run, each in a zone of its own
    expect:
      object: {kind: Machine, labels: {}}
      count: 3
      cel: >-
        self.status.phase == 'Running' && self.spec.failureDomain == (
          self.metadata.name.startsWith('web-b-') ? 'poolless-b' :
          self.metadata.name.startsWith('web-c-') ? 'poolless-c' : 'poolless-a')
      within: 5m
  - name: every VM is in the compute cluster that is in no zone
    expect:
      object: {kind: CloudVM, labels: {}}
      count: 3
      cel: self.zone == '' && self.location == 'compute cluster default'
      holds: 1s
