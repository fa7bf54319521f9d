apiVersion: simctl/v1
kind: Scenario
name: capv-machine-before-zone
description: A Machine that was asked for before its deployment zone existed should get a VM in that zone.
labels: [periodic, placement, known-bug]
provider: capv-govmomi
waive: {vms-placed: The last expectation judges the placement.}
steps:
  - addZones: {names: [early]}
  - addCluster:
      name: web
      selector: {}
      controlPlane: {replicas: 1}
      workers: [{name: a, replicas: 1, failureDomain: late}]
  - expect: {cluster: web, machines: {role: controlPlane, zones: {early: 1}}, within: 5m}
  - name: the pool's Machine has all that it needs but its zone
    expect:
      object: {kind: Machine, where: self.spec.failureDomain == 'late'}
      cel: has(self.spec.bootstrap.dataSecretName)
      within: 3m
      holds: 3s
  - addZones: {names: [late]}
  - expect: {vms: {count: 2}, within: 3m}
  - expect:
      object: {kind: CloudVM, where: self.name.startsWith('web-a-')}
      cel: >-
        self.zone == 'late' && self.resourcePool.endsWith('/Resources/late') && self.folder.endsWith('/vm/late-machines') &&
        self.datastore.endsWith('/late-datastore') && self.networks[0].endsWith('/late-network')
      holds: 1s
      knownBug: generateOverrideFunc passes over a zone that it cannot get, so the VSphereVM has the template's placement, which cannot be changed.
      instead: {cel: self.location == 'compute cluster default'}
