apiVersion: simctl/v1
kind: Scenario
name: control-plane-zones
description: >-
  KubeadmControlPlane gives each Machine the emptiest zone. In a rollout it prefers another zone than the old Machine's,
  and removes that Machine even from a zone that is no longer listed.
labels: [pr, placement]
# Any provider would do, and this one's VMs are the quickest.
provider: capx
steps:
  - addZones: {names: [pe-1, pe-2, pe-3]}
  - addCluster: {name: spread, controlPlane: {replicas: 3}}
  - {addCluster: {name: rolled, zones: [pe-1], controlPlane: {replicas: 1}}, immediately: true}
  - {addCluster: {name: moved, zones: [pe-1], controlPlane: {replicas: 1}}, immediately: true}
  - expect: {cluster: rolled, machines: {zones: {pe-1: 1}}, within: 2m}
  - expect: {cluster: moved, machines: {zones: {pe-1: 1}}, within: 2m}
  - {patch: {object: {kind: NutanixCluster, name: rolled}, merge: {spec: {controlPlaneFailureDomains: [{name: pe-1}, {name: pe-2}]}}}, immediately: true}
  - {patch: {object: {kind: NutanixCluster, name: moved}, merge: {spec: {controlPlaneFailureDomains: [{name: pe-3}]}}}, immediately: true}
  - expect: {cluster: rolled, failureDomains: [pe-1, pe-2], within: 30s}
  - expect: {cluster: moved, failureDomains: [pe-3], within: 30s}
  - {rollout: {cluster: rolled}, immediately: true}
  - {rollout: {cluster: moved}, immediately: true}
  - expect: {cluster: rolled, machines: {zones: {pe-2: 1}}, within: 150s}
  - expect: {cluster: moved, machines: {zones: {pe-3: 1}}, within: 150s}
  - expect: {cluster: spread, machines: {zones: {pe-1: 1, pe-2: 1, pe-3: 1}}, within: 150s}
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
