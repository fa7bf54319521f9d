apiVersion: simctl/v1
kind: Scenario
name: supervisor-auto-placement
description: >-
  With NodeAutoPlacement, pools that name no zone are placed as a group: apart from one another, and each in one zone
  that it keeps as it grows.
labels: [periodic, placement]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true, NodeAutoPlacement: true}
requires: [{kind: VirtualMachineGroup}]
steps:
  - addZones: {names: [zone-1, zone-2]}
  - addCluster:
      name: web
      controlPlane: {replicas: 1}
      workers: [{name: a, replicas: 1}, {name: b, replicas: 1}]
      patches:
        # The pool would wait 15 seconds for its control plane to be stable.
        MachineDeployment:
          metadata: {annotations: {machineset.cluster.x-k8s.io/skip-preflight-checks: ControlPlaneIsStable}}
  - expect: {cluster: web, machines: {role: worker, spread: [1, 1]}, within: 5m}
  - scale: {cluster: web, pool: b, replicas: 2}
  - expect: {cluster: web, machines: {pool: b, spread: [2]}, within: 5m}
  - expect: {cluster: web, machines: {role: worker, spread: [2, 1]}, holds: 1s}
---
apiVersion: simctl/v1
kind: Scenario
name: supervisor-zone-of-other-namespace
description: >-
  Today, without NamespaceScopedZones, an AvailabilityZone that lists only other namespaces is offered. Its VM is
  refused until the namespace is listed.
labels: [periodic, placement]
provider: capv-supervisor
steps:
  - addAvailabilityZones: {names: [zone-1]}
  - patch: {object: {kind: AvailabilityZone, name: zone-1}, merge: {spec: {namespaces: {"${NAMESPACE}": null, someone-else: {}}}}}
  - addCluster: {name: web, controlPlane: {replicas: 1}}
  - expect: {cluster: web, failureDomains: [zone-1], within: 60s}
  - expect:
      object: {kind: VirtualMachine, labels: {}}
      cel: self.status.conditions.exists(c, c.status == 'False' && c.message.contains('does not list the namespace'))
      within: 3m
  - expect: {vms: {count: 0}, holds: 1s}
  - delete: {object: {kind: AvailabilityZone, name: zone-1}}
  - addAvailabilityZones: {names: [zone-1]}
  - expect: {cluster: web, machines: {zones: {zone-1: 1}}, within: 3m}
