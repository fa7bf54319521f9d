apiVersion: simctl/v1
kind: Scenario
name: capx-machine-fails-on-passing-error
description: A Machine should come up after Prism Central has failed for a moment to list subnets, as it does when other calls fail.
labels: [periodic, known-bug]
provider: capx
steps:
  - addZones: {names: [pe-1, pe-2]}
  - addCluster: {name: web, zones: [pe-1], controlPlane: {replicas: 1}, workers: [{name: a, replicas: 0, failureDomain: pe-2}]}
  - expect: {cluster: web, machines: {zones: {pe-1: 1}}, within: 4m}
  - fault: {prism: {route: ListSubnets, status: 500, times: 1}}
  - patch: {object: {kind: MachineDeployment, labels: {}}, merge: {spec: {replicas: 1}}}
  - expect: {calls: [{method: ListSubnets, refused: true}], within: 3m}
  # A reconcile that was already queued may still make the VM, from a cache that has not seen the failure.
  - expect:
      object: {kind: NutanixMachine, where: "self.metadata.name.startsWith('web-a-')"}
      cel: has(self.status.ready) && self.status.ready && !has(self.status.failureReason)
      within: 60s
      knownBug: getOrCreateVM makes any error in checking the failure domain final, where its later calls ask isRetryableAPIError.
      instead: {cel: has(self.status.failureReason)}
