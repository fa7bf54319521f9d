apiVersion: simctl/v1
kind: Scenario
name: capv-zone-label-overwritten
description: When a pool that NodeAutoPlacement has placed is given another zone, its old Machine should stay healthy until it is replaced.
labels: [periodic, placement, known-bug]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true, NodeAutoPlacement: true}
requires: [{kind: VirtualMachineGroup}]
steps:
  - addZones: {names: [zone-1, zone-2]}
  - addCluster: {name: web, controlPlane: {replicas: 1}, workers: [{name: a, replicas: 1}]}
  - expect: {cluster: web, machines: {pool: a, zones: {zone-1: 1}}, within: 5m}
  # The old Machine stays until it is deleted, as it would during a long rollout.
  - patch:
      object: {kind: MachineDeployment, name: web-a}
      merge: {spec: {rollout: {strategy: {type: OnDelete, rollingUpdate: null}}, template: {spec: {failureDomain: zone-2}}}}
  - name: have the group reconciled
    patch: {object: {kind: Cluster, name: web}, merge: {metadata: {annotations: {look-again: "1"}}}}
  - expect: {object: {kind: VirtualMachineGroup, name: web}, cel: "self.metadata.annotations['zone.vmware.infrastructure.cluster.x-k8s.io/web-a'] == 'zone-2'"}
  - name: have the old Machine reconciled
    patch:
      object: &old {kind: VSphereMachine, labels: {cluster.x-k8s.io/deployment-name: web-a}}
      merge: {metadata: {annotations: {look-again: "1"}}}
  - expect:
      object: *old
      cel: self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
      within: 10s
      holds: 5s
      knownBug: getVMLabels gives every VM of the pool the pool's present zone, and VM Operator refuses to change that label.
      instead: {cel: "self.status.conditions.exists(c, c.status == 'False' && c.message.contains('topology.kubernetes.io/zone is immutable'))"}
