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
      patches:
        # A pool would wait 15 seconds for its control plane to be stable.
        MachineDeployment:
          metadata: {annotations: {machineset.cluster.x-k8s.io/skip-preflight-checks: ControlPlaneIsStable}}
        VSphereMachineTemplate:
          spec: {template: {spec: {volumes: [{name: data, capacity: {storage: 1Gi}}, {name: logs, capacity: {storage: 1Gi}, storageClass: zonal}]}}}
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
      object: &volumes {kind: PersistentVolumeClaim, labels: {}}
      count: 6
      cel: >-
        self.metadata.name.startsWith('web-anywhere-') ? !has(self.metadata.annotations) :
        self.metadata.annotations['csi.vsphere.volume-requested-topology'] in
        (self.metadata.name.startsWith('web-a-') ? ['zone-2'] : ['zone-1', 'zone-2']).map(z, '[{"topology.kubernetes.io/zone":"' + z + '"}]')
      within: 3m
  - name: a volume has its own storage class, or else its Machine's
    expect:
      object: *volumes
      cel: "self.spec.storageClassName == (self.metadata.name.endsWith('-logs') ? 'zonal' : '${VSPHERE_STORAGE_CLASS}')"
      within: 3m
  - name: the control plane's VMs are kept apart by one cluster module, and the workers' by another
    expect:
      object: {kind: VirtualMachine, labels: {}}
      count: 3
      cel: >-
        self.spec.reserved.resourcePolicyName == 'web' && self.metadata.annotations['vsphere-cluster-module-group'] ==
        (self.metadata.labels['capv.vmware.com/cluster.role'] == 'controlplane' ? 'control-plane-group' : 'web-workers-0')
      within: 3m
  - expect:
      object: {kind: VirtualMachineSetResourcePolicy, name: web}
      cel: self.spec.clusterModuleGroups == ['control-plane-group', 'web-workers-0']
      within: 3m
  - {patch: {object: &oldest {kind: VSphereMachine, pick: oldest}, merge: {spec: {storageClass: other}}, rejected: cannot be modified}, immediately: true}
  - {patch: {object: *oldest, merge: {spec: {storageClass: null}}, rejected: cannot be modified}, immediately: true}
  - {delete: {object: {kind: Cluster, name: web}}, immediately: true}
  - expect: {object: {kind: Cluster, name: web}, absent: true, within: 2m}
  - expect: {object: {kind: VSphereCluster, name: web}, absent: true, within: 2m}
  - expect: {object: {kind: Machine, labels: {}}, absent: true, within: 2m}
  - expect: {object: {kind: VirtualMachineSetResourcePolicy, labels: {}}, absent: true, within: 2m}
  - expect: {vms: {count: 0}, within: 2m}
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
