apiVersion: simctl/v1
kind: Scenario
name: upgrade-capv-govmomi
description: >-
  CAPV in govmomi mode goes from v1.14.0 to the release under test, below a running cluster.
  No failure domain flaps, no Machine is replaced, and a new zone is followed and gets a Machine.
labels: [periodic, upgrades]
provider: capv-govmomi
startWith: {capv: v1.14.0}
steps:
  - addZones: {names: [upgrade-a, upgrade-b]}
  - addCluster:
      name: web
      selector: {}
      controlPlane: {replicas: 1}
      workers: [{name: a, replicas: 1, failureDomain: upgrade-b}, {name: new, replicas: 0, failureDomain: upgrade-c}]
  - expect: {cluster: web, machines: {count: 2, in: [upgrade-a, upgrade-b]}, within: 5m}
  - name: mark the Machines, so that a replacement would show
    patch: {object: {kind: Machine, labels: {}}, merge: {metadata: {annotations: {example.com/original: "true"}}}}
  - expect:
      object: {kind: Machine, where: "'example.com/original' in self.metadata.annotations"}
      count: 2
      cel: "!has(self.metadata.deletionTimestamp)"
      within: 10s
      always: true
  - restartManager: {name: capv}
  - name: restart Cluster API, which would go on watching v1beta1 while it reads v1beta2
    restartManager: {name: capi}
  - expect: {cluster: web, failureDomains: [upgrade-a, upgrade-b], holds: 5s}
  - addZones: {names: [upgrade-c]}
  - expect: {cluster: web, failureDomains: [upgrade-a, upgrade-b, upgrade-c], within: 60s}
  - scale: {cluster: web, pool: new, replicas: 1}
  - expect: {cluster: web, machines: {pool: new, zones: {upgrade-c: 1}}, within: 5m}
  - expect: {cluster: web, machines: {count: 3}, within: 5m, holds: 5s}
  - expect: {vms: {count: 3}, holds: 1s}
---
apiVersion: simctl/v1
kind: Scenario
name: upgrade-capv-supervisor
description: >-
  CAPV in supervisor mode goes from v1.14.0 to the release under test, below a running cluster.
  No failure domain flaps, no Machine is replaced, and a new zone is followed and gets a Machine.
labels: [periodic, upgrades]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
startWith: {capv: v1.14.0}
steps:
  - addZones: {names: [zone-1, zone-2]}
  - addCluster:
      name: web
      controlPlane: {replicas: 1}
      workers: [{name: a, replicas: 1, failureDomain: zone-2}, {name: new, replicas: 0, failureDomain: zone-3}]
  - expect: {cluster: web, machines: {count: 2, in: [zone-1, zone-2]}, within: 5m}
  - name: mark the Machines, so that a replacement would show
    patch: {object: {kind: Machine, labels: {}}, merge: {metadata: {annotations: {example.com/original: "true"}}}}
  - expect:
      object: {kind: Machine, where: "'example.com/original' in self.metadata.annotations"}
      count: 2
      cel: "!has(self.metadata.deletionTimestamp)"
      within: 10s
      always: true
  - restartManager: {name: capv}
  - name: restart Cluster API, which would go on watching v1beta1 while it reads v1beta2
    restartManager: {name: capi}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], holds: 5s}
  - addZones: {names: [zone-3]}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2, zone-3], within: 60s}
  - scale: {cluster: web, pool: new, replicas: 1}
  - expect: {cluster: web, machines: {pool: new, zones: {zone-3: 1}}, within: 5m}
  - expect: {cluster: web, machines: {count: 3}, within: 5m, holds: 5s}
  - expect: {vms: {count: 3}, holds: 1s}
---
apiVersion: simctl/v1
kind: Scenario
name: upgrade-capi
description: >-
  Cluster API goes from the release under test to v1.14.2, below a running cluster.
  No failure domain flaps, no Machine is replaced, and a new zone is followed and gets a Machine.
labels: [periodic, upgrades]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-1, zone-2]}
  - addCluster:
      name: web
      controlPlane: {replicas: 1}
      workers: [{name: a, replicas: 1, failureDomain: zone-2}, {name: new, replicas: 0, failureDomain: zone-3}]
  - expect: {cluster: web, machines: {count: 2, in: [zone-1, zone-2]}, within: 5m}
  - name: mark the Machines, so that a replacement would show
    patch: {object: {kind: Machine, labels: {}}, merge: {metadata: {annotations: {example.com/original: "true"}}}}
  - expect:
      object: {kind: Machine, where: "'example.com/original' in self.metadata.annotations"}
      count: 2
      cel: "!has(self.metadata.deletionTimestamp)"
      within: 10s
      always: true
  - restartManager: {name: capi, version: v1.14.2}
  - restartManager: {name: kubeadm-bootstrap, version: v1.14.2}
  - restartManager: {name: kubeadm-control-plane, version: v1.14.2}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], holds: 5s}
  - addZones: {names: [zone-3]}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2, zone-3], within: 60s}
  - scale: {cluster: web, pool: new, replicas: 1}
  - expect: {cluster: web, machines: {pool: new, zones: {zone-3: 1}}, within: 5m}
  - expect: {cluster: web, machines: {count: 3}, within: 5m, holds: 5s}
  - expect: {vms: {count: 3}, holds: 1s}
