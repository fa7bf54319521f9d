apiVersion: simctl/v1
kind: Scenario
name: supervisor-auto-placement
description: >-
  Volumes ask for no zone where there is only one. Once NodeAutoPlacement is turned on, a pool that is running keeps its
  zone as it grows, and new pools are placed apart from it and from one another.
labels: [pr, placement]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
requires: [{kind: VirtualMachineGroup}, {gate: NodeAutoPlacement}]
steps:
  - addZones: {names: [zone-2]}
  - addCluster:
      name: web
      controlPlane: {replicas: 1}
      workers:
        - {name: old, replicas: 1}
        - {name: a, replicas: 0}
        - {name: b, replicas: 0}
        - {name: pinned, replicas: 0, failureDomain: zone-4}
        - {name: late, replicas: 0}
      patches:
        # A pool would wait 15 seconds for its control plane to be stable.
        MachineDeployment:
          metadata: {annotations: {machineset.cluster.x-k8s.io/skip-preflight-checks: ControlPlaneIsStable}}
        VSphereMachineTemplate: {spec: {template: {spec: {volumes: [{name: data, capacity: {storage: 1Gi}}]}}}}
  - expect: {cluster: web, machines: {zones: {zone-2: 2}}, within: 3m}
  - name: with a single Zone, volumes ask for none
    expect: {object: {kind: PersistentVolumeClaim, labels: {}}, count: 2, cel: "!has(self.metadata.annotations)", within: 3m}
  - {addZones: {names: [zone-1, zone-3, zone-4]}, immediately: true}
  - name: ask for the new pools' Machines, and hold them back until the gate is on
    patch:
      object: &new {kind: MachineDeployment, where: "self.metadata.name in ['web-a', 'web-b']"}
      merge: {spec: {replicas: 1, template: {metadata: {annotations: {cluster.x-k8s.io/paused: ""}}}}}
    immediately: true
  - name: leave the old pool a Machine too many, as in a rollout
    patch: {object: &old {kind: MachineDeployment, name: web-old}, merge: {metadata: {annotations: {cluster.x-k8s.io/paused: ""}}, spec: {replicas: 0}}}
    immediately: true
  # A MachineSet that lost CAPV's webhooks halfway through making a Machine would leave a VSphereMachine over.
  - expect: {object: {kind: Machine, labels: {}}, count: 4, cel: has(self.spec.infrastructureRef), within: 60s}
  - restartManager: {featureGates: {NodeAutoPlacement: true}}
  - name: the group has every worker, the one too many included
    expect: {object: &group {kind: VirtualMachineGroup, name: web}, cel: "size(self.spec.bootOrder[0].members) == 3", within: 60s}
  - {patch: {object: *new, merge: {spec: {template: {metadata: {annotations: null}}}}}, immediately: true}
  - name: the old VM joins the group, and gets no affinity rules
    expect:
      object: {kind: VirtualMachine, labels: {cluster.x-k8s.io/deployment-name: web-old}}
      cel: self.spec.groupName == 'web' && !has(self.spec.affinity)
      within: 60s
  - name: the pools are apart
    expect: {cluster: web, machines: {role: worker, zones: {zone-1: 1, zone-2: 1, zone-3: 1}}, within: 3m}
  - name: a new VM must be with its pool, and would rather be apart from its pool's hosts and from the pools that name no zone
    expect:
      object: {kind: VirtualMachine, labels: {cluster.x-k8s.io/deployment-name: web-b}}
      cel: >-
        self.spec.affinity.vmAffinity.requiredDuringSchedulingPreferredDuringExecution.map(t,
        t.topologyKey + ' ' + t.labelSelector.matchLabels['cluster.x-k8s.io/deployment-name']) == ['topology.kubernetes.io/zone web-b'] &&
        [self.spec.affinity.vmAntiAffinity.preferredDuringSchedulingPreferredDuringExecution].all(terms,
        terms.exists(t, t.topologyKey == 'kubernetes.io/hostname' && t.labelSelector.matchLabels['cluster.x-k8s.io/deployment-name'] == 'web-b') &&
        terms.exists(t, t.topologyKey == 'topology.kubernetes.io/zone' && t.labelSelector.matchExpressions[0].values == ['web-a', 'web-late', 'web-old']))
      within: 3m
  - name: the group notes the zone that each pool was in, was given or names
    expect:
      object: *group
      cel: >-
        ['old', 'a', 'b', 'pinned'].map(pool, self.metadata.annotations['zone.vmware.infrastructure.cluster.x-k8s.io/web-' + pool]) ==
        ['zone-2', 'zone-1', 'zone-3', 'zone-4'] && !('zone.vmware.infrastructure.cluster.x-k8s.io/web-late' in self.metadata.annotations)
      within: 3m
  - {patch: {object: *old, merge: {metadata: {annotations: {cluster.x-k8s.io/paused: null}}, spec: {replicas: 2}}}, immediately: true}
  - name: the old pool grows in its zone
    expect: {cluster: web, machines: {pool: old, zones: {zone-2: 2}}, within: 3m}
  - name: CAPV named that zone, so the group did not have to place the new VM
    expect:
      object: *group
      cel: self.status.members.filter(m, m.name.startsWith('web-old-')).map(m, has(m.placement)) == [false, false]
      within: 3m
  - {deleteZones: {names: [zone-1, zone-3, zone-4]}, immediately: true}
  - expect: {cluster: web, failureDomains: [zone-2], within: 30s}
  - name: with a single Zone, a pool that was never placed gets that one, and the others keep theirs
    expect:
      object: *group
      cel: "['late', 'b'].map(pool, self.metadata.annotations['zone.vmware.infrastructure.cluster.x-k8s.io/web-' + pool]) == ['zone-2', 'zone-3']"
      within: 30s
  - name: put the Zones back, so that the cluster's deletion is judged
    addZones: {names: [zone-1, zone-3, zone-4]}
    immediately: true
  - expect: {cluster: web, failureDomains: [zone-1, zone-2, zone-3, zone-4], within: 30s}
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
