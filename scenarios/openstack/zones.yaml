apiVersion: simctl/v1
kind: Scenario
name: capo-availability-zones
description: >-
  A cluster has the available zones of Nova as they come and go, and offers its control plane those that its spec
  allows.
labels: [pr, zones]
provider: capo
steps:
  # Both names mean something to Nova by default, but an operator may give them to zones.
  - addZones: {names: [internal, nova]}
  - addZones: {names: [az-3], patches: {CloudZone: {spec: {available: false}}}}
  - addCluster: {name: web}
  - addCluster: {name: external, patches: {OpenStackCluster: {metadata: {annotations: {cluster.x-k8s.io/managed-by: other}}}}}
  - expect: {cluster: web, failureDomains: [internal, nova], within: 60s}
  - expect: {object: &cluster {kind: Cluster, name: web}, cel: "self.status.failureDomains.all(d, d.controlPlane)"}
  # Nothing tells CAPO of a change in Nova. It looks at each write to the OpenStackCluster.
  - {patch: {object: {kind: CloudZone, name: az-3}, merge: {spec: {available: true}}}, immediately: true}
  - {patch: {object: {kind: CloudZone, name: internal}, merge: {spec: {available: false}}}, immediately: true}
  - {addZones: {names: [az-4]}, immediately: true}
  - patch: {object: &web {kind: OpenStackCluster, name: web}, merge: {spec: {controlPlaneOmitAvailabilityZone: true}}}
  - expect: {cluster: web, failureDomains: [nova, az-3, az-4], within: 10s}
  - expect: {object: *cluster, cel: "!self.status.failureDomains.exists(d, has(d.controlPlane) && d.controlPlane)", within: 10s}
  - patch: {object: *web, merge: {spec: {controlPlaneOmitAvailabilityZone: false, controlPlaneAvailabilityZones: [internal, az-3, az-4]}}}
  - expect:
      object: *cluster
      cel: self.status.failureDomains.filter(d, has(d.controlPlane) && d.controlPlane).map(d, d.name) == ['az-3', 'az-4']
      within: 10s
  - patch: {object: *web, merge: {spec: {controlPlaneOmitAvailabilityZone: null, controlPlaneAvailabilityZones: null}}}
  - expect: {object: *cluster, cel: "self.status.failureDomains.all(d, d.controlPlane)", within: 10s}
  - name: CAPO leaves alone a cluster that something else manages
    expect: {object: {kind: OpenStackCluster, name: external}, cel: "!has(self.status) && !has(self.metadata.finalizers)"}
  - {delete: {object: {kind: Cluster, name: external}}, immediately: true}
  - patch: {object: *cluster, merge: {spec: {paused: true}}}
  - deleteZones: {names: [az-4]}
  - {patch: {object: *web, merge: {metadata: {annotations: {look-again: paused}}}}, immediately: true}
  - expect: {cluster: web, failureDomains: [nova, az-3, az-4], holds: 1s}
  - patch: {object: *cluster, merge: {spec: {paused: false}}}
  - name: only a watch on Clusters can tell CAPO
    expect: {cluster: web, failureDomains: [nova, az-3], within: 10s}
  - deleteZones: {names: [nova, az-3]}
  - {patch: {object: *web, merge: {metadata: {annotations: {look-again: none}}}}, immediately: true}
  - expect: {cluster: web, failureDomains: [], within: 10s}
---
apiVersion: simctl/v1
kind: Scenario
name: capo-nova-errors
description: A cluster keeps its failure domains while Nova cannot list its zones, and CAPO tries again unasked.
labels: [pr, faults]
provider: capo
steps:
  - addZones: {names: [az-1]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [az-1], within: 60s}
  - fault: {openstack: {route: ListAvailabilityZones, status: 503, times: 3}}
  - {addZones: {names: [az-2]}, immediately: true}
  - patch: {object: {kind: OpenStackCluster, name: web}, merge: {metadata: {annotations: {look-again: "1"}}}}
  - name: the rule domains-stay sees to it that az-1 never leaves
    expect: {cluster: web, failureDomains: [az-1, az-2], within: 15s}
