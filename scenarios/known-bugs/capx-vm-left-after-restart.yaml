apiVersion: simctl/v1
kind: Scenario
name: capx-vm-left-after-restart
description: A VM that was being made when CAPX died should be deleted with its Machine.
labels: [periodic, known-bug]
provider: capx
steps:
  - addZones: {names: [pe-1]}
  - fault: {prism: {route: CreateVM, pending: 15s}}
  - addCluster: {name: web, controlPlane: {replicas: 1}}
  - expect: {calls: [{method: CreateVM, target: web}], within: 3m}
  - {killManager: {name: capx}, immediately: true}
  - expect: {vms: {count: 1}, within: 60s}
  - delete: {object: {kind: Cluster, name: web}}
  - expect: {object: {kind: NutanixMachine, labels: {}}, cel: has(self.metadata.deletionTimestamp), within: 2m}
  - startManager: {name: capx}
  - expect: {object: {kind: Machine, labels: {}}, absent: true, within: 2m}
  - expect:
      vms: {count: 0}
      within: 10s
      knownBug: reconcileDelete looks for the VM only by the UUID in the status. It was made by name, and is found by name everywhere else.
      instead: {vms: {count: 1}}
