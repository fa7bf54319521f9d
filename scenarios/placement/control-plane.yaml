apiVersion: simctl/v1
kind: Scenario
name: control-plane-zones
description: >-
  KubeadmControlPlane shrinks by the Machines that are annotated for deletion, beginning in the fullest zone. It grows into
  the emptiest zones, and leaves none empty in a rollout.
labels: [pr, placement]
# Any provider would do, and this one's VMs are the quickest.
provider: capx
steps:
  # The order of the names makes a wrong choice unlikely to be right by luck: see docs/gate.md.
  - addZones: {names: [pe-1, pe-2, pe-3]}
  - addCluster: {name: web, zones: [pe-2], controlPlane: {replicas: 1}}
  - expect: {cluster: web, machines: {zones: {pe-2: 1}}, within: 2m}
  - {setZones: {cluster: web, zones: [pe-1]}, immediately: true}
  - expect: {cluster: web, failureDomains: [pe-1], within: 30s}
  - scale: {cluster: web, replicas: 3}
  - name: a Machine stays in a zone that is no longer listed, and new ones keep out of it
    expect: {cluster: web, machines: {zones: {pe-1: 2, pe-2: 1}}, within: 3m}
  - {setZones: {cluster: web, zones: [pe-1, pe-2]}, immediately: true}
  - {patch: {object: {kind: Machine, pick: oldest}, merge: &doomed {metadata: {annotations: {cluster.x-k8s.io/delete-machine: ""}}}}, immediately: true}
  - {patch: {object: {kind: Machine, pick: newest}, merge: *doomed}, immediately: true}
  - expect: {cluster: web, failureDomains: [pe-1, pe-2], within: 30s}
  - scale: {cluster: web, replicas: 1}
  - name: it shrinks first in the fuller zone, though the oldest Machine is in the other
    expect: {calls: [{method: DeleteVM, zone: pe-1}, {method: DeleteVM, zone: pe-2}], within: 3m}
  - name: the Machine that is left is the one that was not annotated
    expect: {object: {kind: Machine, labels: {}}, count: 1, cel: "!('cluster.x-k8s.io/delete-machine' in self.metadata.annotations)", within: 3m}
  - {setZones: {cluster: web}, immediately: true}
  - expect: {cluster: web, failureDomains: [pe-1, pe-2, pe-3], within: 30s}
  - scale: {cluster: web, replicas: 3}
  - name: it grows into the empty zones
    expect: {cluster: web, machines: {zones: {pe-1: 1, pe-2: 1, pe-3: 1}}, within: 3m}
  - name: no zone is ever empty while another has two
    expect: {cluster: web, machines: {atLeast: 3, maxSkew: 1}, always: true}
  - {rollout: {cluster: web}, immediately: true}
  - expect: {cluster: web, machines: {count: 3, maxSkew: 0, replaced: true}, within: 6m}
---
apiVersion: simctl/v1
kind: Scenario
name: control-plane-rollout-zones
description: >-
  In a rollout, KubeadmControlPlane picks the zone with the fewest new Machines, and of those the one with the fewest in all.
  It first removes a Machine whose components are failing, and then one whose zone is no longer listed.
labels: [pr, placement]
provider: capx
steps:
  # The order of the names makes a wrong choice unlikely to be right by luck: see docs/gate.md.
  - addZones: {names: [pe-1, pe-2, pe-3]}
  - addCluster: {name: web, zones: [pe-1], controlPlane: {replicas: 3}}
  - expect: {cluster: web, machines: {zones: {pe-1: 3}}, within: 3m}
  - {setZones: {cluster: web, zones: [pe-1, pe-2]}, immediately: true}
  - expect: {cluster: web, failureDomains: [pe-1, pe-2], within: 30s}
  - rollout: {cluster: web}
  - name: the new Machines go to the empty zone, to the one with no new Machine, and to the emptier
    expect:
      calls:
        - &first {method: CreateVM, zone: pe-1}
        - *first
        - *first
        - &second {method: CreateVM, zone: pe-2}
        - *first
        - *second
      within: 6m
  - expect: {cluster: web, machines: {zones: {pe-1: 1, pe-2: 2}, replaced: true}, within: 6m}
  - {setZones: {cluster: web, zones: [pe-2, pe-3]}, immediately: true}
  - expect: {cluster: web, failureDomains: [pe-2, pe-3], within: 30s}
  - name: the newest Machine loses its scheduler
    delete: {object: {kind: Pod, cluster: web, labels: {component: kube-scheduler}, pick: newest}}
  - {scale: {cluster: web, replicas: 1}, immediately: true}
  - expect: {object: {kind: Machine, pick: newest}, cel: "self.status.conditions.exists(c, c.type == 'SchedulerPodHealthy' && c.status == 'False')", within: 60s}
  - {rollout: {cluster: web}, immediately: true}
  - name: the rollout gets past the failing Machine and the zone that is no longer listed, and ends in the empty one
    expect: {cluster: web, machines: {zones: {pe-3: 1}}, within: 6m}
---
apiVersion: simctl/v1
kind: Scenario
name: control-plane-rollout-order
description: >-
  A rollout removes each old Machine from the fullest zone, so that no zone is ever empty. A Machine in a zone that is
  no longer listed does not confuse the choice of the next ones.
labels: [periodic, placement]
provider: capx
steps:
  - addZones: {names: [pe-1, pe-2, pe-3]}
  - addCluster: {name: web, controlPlane: {replicas: 3}}
  - {addCluster: {name: grown, zones: [pe-1], controlPlane: {replicas: 1}}, immediately: true}
  - expect: {cluster: grown, machines: {zones: {pe-1: 1}}, within: 2m}
  - {patch: {object: {kind: NutanixCluster, name: grown}, merge: {spec: {controlPlaneFailureDomains: [{name: pe-2}]}}}, immediately: true}
  - expect: {cluster: grown, failureDomains: [pe-2], within: 30s}
  - {scale: {cluster: grown, replicas: 5}, immediately: true}
  - expect: {cluster: grown, machines: {zones: {pe-1: 1, pe-2: 4}}, within: 3m}
  - expect: {cluster: web, machines: {zones: {pe-1: 1, pe-2: 1, pe-3: 1}}, within: 3m}
  - expect: {cluster: web, machines: {atLeast: 3, maxSkew: 1}, always: true}
  - rollout: {cluster: web}
  - expect: {cluster: web, machines: {count: 3, maxSkew: 0, replaced: true}, within: 8m}
