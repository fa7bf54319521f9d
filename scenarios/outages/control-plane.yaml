apiVersion: simctl/v1
kind: Scenario
name: outage-control-plane
description: >-
  A zone is withdrawn and goes down. Its control-plane Machine is replaced in another zone, and does not move back
  when the zone returns.
labels: [periodic, outages]
provider: capv-govmomi
steps:
  - addZones: {names: [outage-a, outage-b, outage-c]}
  - addCluster: {name: web, selector: {}, controlPlane: {replicas: 3}, healthCheck: 5s}
  - expect: {cluster: web, machines: {zones: {outage-a: 1, outage-b: 1, outage-c: 1}}, within: 5m}
  - expect: {cluster: web, machines: {atLeast: 2}, always: true}
  - patch: {object: {kind: VSphereDeploymentZone, name: outage-b}, merge: {spec: {controlPlane: false}}}
  - fault: {outage: {zones: [outage-b]}}
  - expect: {cluster: web, machines: {spread: [2, 1], in: [outage-a, outage-c]}, within: 5m}
  - clearFaults: {}
  - patch: {object: {kind: VSphereDeploymentZone, name: outage-b}, merge: {spec: {controlPlane: true}}}
  - name: KubeadmControlPlane does not rebalance
    expect: {cluster: web, machines: {spread: [2, 1], in: [outage-a, outage-c]}, holds: 5s}
  - expect: {vms: {count: 3}, holds: 1s}
---
apiVersion: simctl/v1
kind: Scenario
name: outage-control-plane-still-listed
description: >-
  Today, while a zone that is down is still a failure domain, KubeadmControlPlane puts the replacement in it. The
  control plane stays at two members until the zone returns.
labels: [periodic, outages]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-1, zone-2, zone-3]}
  - addCluster: {name: web, controlPlane: {replicas: 3}, healthCheck: 5s}
  - expect: {cluster: web, machines: {zones: {zone-1: 1, zone-2: 1, zone-3: 1}}, within: 5m}
  - expect: {cluster: web, machines: {atLeast: 2}, always: true}
  - fault: {outage: {zones: [zone-2]}}
  - name: the replacement waits in the zone that is down
    expect:
      object: {kind: Machine, pick: newest}
      cel: self.spec.failureDomain == 'zone-2' && !has(self.spec.providerID)
      within: 5m
      holds: 5s
  - expect: {vms: {zones: {zone-1: 1, zone-3: 1}}, holds: 1s}
  - clearFaults: {}
  - expect: {cluster: web, machines: {zones: {zone-1: 1, zone-2: 1, zone-3: 1}}, within: 5m}
