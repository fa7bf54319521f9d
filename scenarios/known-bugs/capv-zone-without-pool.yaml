apiVersion: simctl/v1
kind: Scenario
name: capv-zone-without-pool
description: Today, if zones name no resource pool, Machines report different zones while all their VMs sit in the template's pool.
labels: [periodic, known-bug]
provider: capv-govmomi
steps:
  - addZones:
      names: [poolless-a, poolless-b, poolless-c]
      patches: {VSphereDeploymentZone: {spec: {placementConstraint: {resourcePool: null}}}}
  - addCluster: {name: web, selector: {}, controlPlane: {replicas: 3}}
  - expect: {cluster: web, failureDomains: [poolless-a, poolless-b, poolless-c], within: 60s}
  - expect:
      object: {kind: Machine, labels: {}}
      count: 3
      cel: self.status.phase == 'Running' && self.spec.failureDomain.startsWith('poolless-')
      within: 6m
  - name: every VM is in the compute cluster that is in no zone
    expect:
      object: {kind: CloudVM, labels: {}}
      count: 3
      cel: self.zone == '' && self.location == 'compute cluster default'
