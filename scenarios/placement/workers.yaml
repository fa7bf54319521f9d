apiVersion: simctl/v1
kind: Scenario
name: worker-zones
description: >-
  A MachineDeployment replaces its Machines when its failure domain is changed or removed. A MachineSet gives its own
  only to new Machines, and shrinks by one that is annotated for deletion.
labels: [pr, placement]
provider: capo
steps:
  - addZones: {names: [az-1, az-2, az-3]}
  - addCluster: {name: web}
  # With no control plane these Machines get no bootstrap data, and so cost no VMs.
  - apply:
      manifest: |
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: OpenStackMachineTemplate
        metadata: {name: worker}
        spec: {template: {spec: {flavor: "${OPENSTACK_FLAVOR}", image: {filter: {name: "${OPENSTACK_IMAGE_NAME}"}}}}}
        ---
        apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
        kind: KubeadmConfigTemplate
        metadata: {name: worker}
        ---
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: MachineDeployment
        metadata: {name: pool}
        spec:
          clusterName: web
          replicas: 1
          rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}}
          template:
            spec:
              clusterName: web
              failureDomain: az-2
              bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: worker}}
              infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenStackMachineTemplate, name: worker}
        ---
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: MachineSet
        metadata: {name: set}
        spec:
          clusterName: web
          replicas: 1
          deletion: {order: Newest}
          template:
            spec:
              clusterName: web
              failureDomain: az-2
              bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: worker}}
              infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenStackMachineTemplate, name: worker}
        ---
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: MachineSet
        metadata: {name: zoneless}
        spec:
          clusterName: web
          replicas: 1
          template:
            spec:
              clusterName: web
              bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: worker}}
              infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenStackMachineTemplate, name: worker}
    immediately: true
  - expect:
      object: {kind: Machine, labels: {}}
      count: 3
      cel: "self.metadata.name.startsWith('zoneless-') ? !has(self.spec.failureDomain) : self.spec.failureDomain == 'az-2'"
      within: 60s
  - patch: {object: &deployment {kind: MachineDeployment, name: pool}, merge: {spec: {template: {spec: {failureDomain: az-3}}}}}
  - name: the pool follows a change of its zone
    expect: {object: &pool {kind: Machine, labels: {cluster.x-k8s.io/deployment-name: pool}}, count: 1, cel: self.spec.failureDomain == 'az-3', within: 60s}
  - {patch: {object: *deployment, merge: {spec: {template: {spec: {failureDomain: null}}}}}, immediately: true}
  - name: the pool follows the removal of its zone
    expect: {object: *pool, count: 1, cel: "!has(self.spec.failureDomain)", within: 60s}
  - {patch: {object: &set {kind: MachineSet, name: set}, merge: {spec: {replicas: 2, template: {spec: {failureDomain: az-3}}}}}, immediately: true}
  - name: the set's new Machine gets its new zone
    expect: {object: &newest {kind: Machine, labels: &members {cluster.x-k8s.io/set-name: set}, pick: newest}, cel: self.spec.failureDomain == 'az-3', within: 60s}
  - name: its old Machine keeps the zone that it had
    expect: {object: &oldest {kind: Machine, labels: *members, pick: oldest}, cel: self.spec.failureDomain == 'az-2', holds: 2s}
  - patch: {object: *oldest, merge: {metadata: {annotations: {cluster.x-k8s.io/delete-machine: ""}}, spec: {failureDomain: null}}}
  - patch: {object: *newest, merge: {spec: {failureDomain: az-1}}}
  - patch: {object: *set, merge: {spec: {replicas: 1, template: {spec: {failureDomain: null}}}}}
  - name: the annotated Machine goes, and the other keeps a zone that it was given
    expect: {object: {kind: Machine, labels: *members}, count: 1, cel: self.spec.failureDomain == 'az-1', within: 60s, holds: 1s}
---
apiVersion: simctl/v1
kind: Scenario
name: worker-updated-in-place
description: A worker that a runtime extension updates in place follows its pool's failure domain, and keeps its VM.
labels: [pr, placement]
provider: capo
# It shares the environment of class-zones.
featureGates: {ClusterTopology: true, InPlaceUpdates: true, RuntimeSDK: true}
steps:
  - addZones: {names: [az-1, az-2]}
  - addExtension: {name: updater}
  - expect:
      object: {kind: ExtensionConfig, name: "${NAMESPACE}-updater"}
      cel: self.status.conditions.exists(c, c.type == 'Discovered' && c.status == 'True')
      within: 60s
  - addCluster:
      name: web
      zones: [az-1]
      controlPlane: {replicas: 1}
      workers: [{name: jobs, replicas: 1, failureDomain: az-2}]
      patches:
        MachineDeployment:
          # A pool would wait 15 seconds for its control plane to be stable.
          metadata: {annotations: {machineset.cluster.x-k8s.io/skip-preflight-checks: ControlPlaneIsStable}}
          spec: {rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}}}
  - expect: {cluster: web, machines: {zones: {az-1: 1, az-2: 1}}, within: 3m}
  - expect: {noCalls: [{method: CreateServer}, {method: DeleteServer}], always: true}
  # The extension moves no VM, so the pool only ever names the zone that it is in.
  - patch: {object: &pool {kind: MachineDeployment, name: web-jobs}, merge: {spec: {template: {spec: {failureDomain: null}}}}}
  - expect: {calls: [{method: UpdateMachine, target: "${NAMESPACE}/web-jobs-"}], within: 60s}
  - name: the Machine loses its zone with its pool
    expect: {object: &worker {kind: Machine, labels: {cluster.x-k8s.io/deployment-name: web-jobs}}, count: 1, cel: "!has(self.spec.failureDomain)", within: 60s}
  - patch: {object: *pool, merge: {spec: {template: {spec: {failureDomain: az-2}}}}}
  - name: the Machine gets its pool's zone
    expect: {object: *worker, count: 1, cel: self.spec.failureDomain == 'az-2', within: 60s}
