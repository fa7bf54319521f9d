apiVersion: simctl/v1
kind: Scenario
name: supervisor-placement
description: >-
  VMs and their volumes go to the Zones of their Machines, which report them, even one that named none.
  Deleting the cluster leaves nothing.
labels: [pr, placement]
provider: capv-supervisor
# It shares the environment of class-cross-namespace, so that no other needs the kubeadm managers.
featureGates: {ClusterTopology: true, NamespaceScopedZones: true, RuntimeSDK: true}
steps:
  - addZones: {names: [zone-1, zone-2]}
  - addCluster:
      name: web
      controlPlane: {replicas: 1}
      workers:
        - {name: a, replicas: 1, failureDomain: zone-2}
        - {name: anywhere, replicas: 1}
        - {name: empty, replicas: 0, failureDomain: zone-1}
      patches:
        # A pool would wait 15 seconds for its control plane to be stable.
        MachineDeployment:
          metadata: {annotations: {machineset.cluster.x-k8s.io/skip-preflight-checks: ControlPlaneIsStable}}
        VSphereMachineTemplate:
          spec: {template: {spec: {volumes: [{name: data, capacity: {storage: 1Gi}}]}}}
  - expect: {object: {kind: MachineSet, labels: {cluster.x-k8s.io/deployment-name: web-empty}}, cel: self.spec.template.spec.failureDomain == 'zone-1', within: 60s}
  - patch: {object: {kind: MachineDeployment, name: web-empty}, merge: {spec: {template: {spec: {failureDomain: zone-2}}}}}
    immediately: true
  - name: a pool that is given another zone gets a new MachineSet
    expect:
      object: {kind: MachineDeployment, name: web-empty}
      cel: self.metadata.annotations['machinedeployment.clusters.x-k8s.io/revision'] == '2'
      within: 60s
  - expect: {cluster: web, machines: {role: controlPlane, spread: [1], in: [zone-1, zone-2]}, within: 2m}
  - expect: {cluster: web, machines: {pool: a, zones: {zone-2: 1}}, within: 3m}
  - name: VM Operator's stand-in picks the first Zone
    expect: {cluster: web, machines: {pool: anywhere, zones: {zone-1: 1}}, within: 3m}
  - name: each Machine reports its zone
    requires: [{kind: VSphereMachine, field: status.failureDomain}]
    expect:
      object: {kind: Machine, labels: {}}
      count: 3
      cel: "self.status.failureDomain == (self.metadata.name.startsWith('web-anywhere-') ? 'zone-1' : self.spec.failureDomain)"
      within: 3m
  - name: a volume asks for its Machine's zone, if that names one
    expect:
      object: {kind: PersistentVolumeClaim, labels: {}}
      count: 3
      cel: >-
        self.metadata.name.startsWith('web-anywhere-') ? !has(self.metadata.annotations) :
        self.metadata.annotations['csi.vsphere.volume-requested-topology'] in
        (self.metadata.name.startsWith('web-a-') ? ['zone-2'] : ['zone-1', 'zone-2']).map(z, '[{"topology.kubernetes.io/zone":"' + z + '"}]')
      within: 3m
  - {delete: {object: {kind: Cluster, name: web}}, immediately: true}
  - expect: {object: {kind: Cluster, name: web}, absent: true, within: 2m}
  - expect: {object: {kind: VSphereCluster, name: web}, absent: true, within: 2m}
  - expect: {object: {kind: Machine, labels: {}}, absent: true, within: 2m}
  - expect: {vms: {count: 0}, within: 2m}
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
description: With a single Zone, volumes ask for none. Deleting the cluster leaves no VM behind.
labels: [periodic, placement]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-1]}
  - addCluster:
      name: web
      controlPlane: {replicas: 1}
      workers: [{name: a, replicas: 1}]
      patches: {VSphereMachineTemplate: {spec: {template: {spec: {volumes: [{name: data, capacity: {storage: 1Gi}}]}}}}}
  - expect: {cluster: web, machines: {zones: {zone-1: 2}}, within: 5m}
  - expect: {object: {kind: PersistentVolumeClaim, labels: {}}, count: 2, cel: "!has(self.metadata.annotations)", holds: 1s}
  - delete: {object: {kind: Cluster, name: web}}
  - expect: {object: {kind: Cluster, name: web}, absent: true, within: 5m}
  - expect: {vms: {count: 0}, holds: 1s}
