apiVersion: simctl/v1
kind: Scenario
name: capo-create-not-retried
description: One passing failure of Nova to create a server is final, and nothing of it shows on the OpenStackMachine.
labels: [periodic, known-bug]
provider: capo
steps:
  - addZones: {names: [az-1]}
  - fault: {openstack: {route: CreateServer, status: 503, times: 1}}
  - addCluster: {name: web, controlPlane: {replicas: 1}}
  - expect:
      object: {kind: OpenStackServer, labels: {}}
      cel: self.status.instanceState == 'ERROR' && self.status.conditions.exists(c, c.reason == 'InstanceCreateFailed')
      within: 2m
  - expect: {vms: {count: 0}, holds: 15s}
  - expect:
      object: {kind: OpenStackMachine, labels: {}}
      cel: "!has(self.status) || !has(self.status.failureMessage) && !(has(self.status.conditions) && self.status.conditions.exists(c, has(c.message) && c.message.contains('injected fault')))"
      holds: 1s
