apiVersion: simctl/v1
kind: Scenario
name: supervisor-placement
description: A control-plane VM and a worker run in the resource pools of their Zones.
labels: [pr, placement]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-1, zone-2]}
  - addCluster:
      name: web
      controlPlane: {replicas: 1}
      workers: [{name: a, replicas: 1, failureDomain: zone-2}]
      patches:
        # The pool would wait 15 seconds for its control plane to be stable.
        MachineDeployment:
          metadata: {annotations: {machineset.cluster.x-k8s.io/skip-preflight-checks: ControlPlaneIsStable}}
  - expect: {cluster: web, machines: {role: controlPlane, spread: [1]}, within: 3m}
  - expect: {cluster: web, machines: {pool: a, zones: {zone-2: 1}}, within: 3m}
---
apiVersion: simctl/v1
kind: Scenario
name: supervisor-namespace-zones-placement
description: >-
  A namespace has two of three AvailabilityZones as its Zones. The control plane splits two and one between them,
  each worker pool lands in the Zone that it names, and nothing lands in the third.
labels: [periodic, placement]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addAvailabilityZones: {names: [zone-1, zone-2, zone-3]}
  - addZones: {names: [zone-2, zone-3]}
  - addCluster:
      name: web
      controlPlane: {replicas: 3}
      workers:
        - {name: a, replicas: 1, failureDomain: zone-2}
        - {name: b, replicas: 2, failureDomain: zone-3}
  - expect: {cluster: web, failureDomains: [zone-2, zone-3], within: 60s}
  - expect: {cluster: web, machines: {role: controlPlane, spread: [2, 1], in: [zone-2, zone-3]}, within: 5m}
  - expect: {cluster: web, machines: {pool: a, zones: {zone-2: 1}}, within: 5m}
  - expect: {cluster: web, machines: {pool: b, zones: {zone-3: 2}}, within: 5m}
  - expect: {cluster: web, machines: {count: 6, onlyEverIn: [zone-2, zone-3]}, holds: 1s}
  - expect: {vms: {count: 6}, holds: 1s}
---
apiVersion: simctl/v1
kind: Scenario
name: supervisor-availability-zones-placement
description: Without NamespaceScopedZones, the control plane has one VM in each AvailabilityZone.
labels: [periodic, placement]
provider: capv-supervisor
steps:
  - addAvailabilityZones: {names: [zone-1, zone-2, zone-3]}
  - addCluster: {name: web, controlPlane: {replicas: 3}}
  - expect: {cluster: web, machines: {zones: {zone-1: 1, zone-2: 1, zone-3: 1}}, within: 5m}
---
apiVersion: simctl/v1
kind: Scenario
name: supervisor-machines-avoid-deleted-zone
description: >-
  New Machines avoid a Zone that is marked for deletion, though it is the emptiest.
  A rollout moves the control plane out of one that it is already in.
labels: [periodic, placement]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-1]}
  - addCluster: {name: web, controlPlane: {replicas: 1}}
  - expect: {cluster: web, machines: {zones: {zone-1: 1}}, within: 3m}
  - addZones: {names: [zone-2, zone-3]}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2, zone-3], within: 10s}
  - deleteZones: {names: [zone-3], hold: true}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], within: 10s}
  - scale: {cluster: web, replicas: 3}
  - expect: {cluster: web, machines: {spread: [2, 1], onlyEverIn: [zone-1, zone-2]}, within: 5m}
  - deleteZones: {names: [zone-1], hold: true}
  - expect: {cluster: web, failureDomains: [zone-2], within: 10s}
  - rollout: {cluster: web}
  - expect: {cluster: web, machines: {zones: {zone-2: 3}, replaced: true, onlyEverIn: [zone-1, zone-2]}, within: 8m}
  - expect: {vms: {zones: {zone-2: 3}}, holds: 1s}
---
apiVersion: simctl/v1
kind: Scenario
name: supervisor-cluster-deletion
description: Deleting a cluster leaves no VM behind.
labels: [periodic, placement]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-1]}
  - addCluster:
      name: web
      controlPlane: {replicas: 1}
      workers: [{name: a, replicas: 1}]
  - expect: {cluster: web, machines: {zones: {zone-1: 2}}, within: 5m}
  - delete: {object: {kind: Cluster, name: web}}
  - expect: {object: {kind: Cluster, name: web}, absent: true, within: 5m}
  - expect: {vms: {count: 0}, holds: 1s}
