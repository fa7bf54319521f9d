apiVersion: simctl/v1
kind: Scenario
name: capv-zone-released-early
description: A deployment zone should stay until its Machines are gone, because CAPV cannot delete their VMs without it.
labels: [periodic, placement, known-bug]
provider: capv-govmomi
steps:
  - addZones: {names: [released-a]}
  - addCluster: {name: web, selector: {}, controlPlane: {replicas: 1}}
  - expect: {cluster: web, machines: {zones: {released-a: 1}}, within: 5m}
  - name: make the Machine slow to delete
    patch:
      object: {kind: Machine, labels: {}}
      merge: {metadata: {annotations: {pre-terminate.delete.hook.machine.cluster.x-k8s.io/slow: ""}}}
  - delete: {object: {kind: Cluster, name: web}}
  - expect: {object: {kind: Machine, labels: {}}, cel: has(self.metadata.deletionTimestamp), within: 2m, holds: 2s}
  - delete: {object: {kind: VSphereDeploymentZone, name: released-a}}
  - expect:
      object: {kind: VSphereDeploymentZone, name: released-a}
      cel: has(self.metadata.deletionTimestamp)
      holds: 30s
      knownBug: CAPV does not count Machines that are being deleted, so the zone goes first, and their VMs and cluster are never deleted.
      instead: {absent: true}
  - patch:
      object: {kind: Machine, labels: {}}
      merge: {metadata: {annotations: {pre-terminate.delete.hook.machine.cluster.x-k8s.io/slow: null}}}
  - expect: {object: {kind: VSphereDeploymentZone, name: released-a}, absent: true, within: 3m}
  - expect:
      vms: {count: 0}
      holds: 1s
      knownBug: Without its zone, the VM is left.
      instead: {vms: {count: 1}}
  - name: creating the zone again is the cure
    addZones: {names: [released-a]}
  - expect: {vms: {count: 0}, within: 3m}
