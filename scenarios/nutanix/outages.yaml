apiVersion: simctl/v1
kind: Scenario
name: outage-quorum-lost
description: >-
  Two of three zones go down, and etcd loses its quorum. Cluster API cannot see the Nodes and replaces nothing, so the
  same Machines run again when the zones return.
labels: [periodic, outages]
provider: capx
steps:
  - addZones: {names: [zone-1, zone-2, zone-3]}
  - addCluster: {name: web, controlPlane: {replicas: 3}, healthCheck: 5s}
  - expect: {cluster: web, machines: {zones: {zone-1: 1, zone-2: 1, zone-3: 1}}, within: 5m}
  - expect: {noCalls: [{method: CreateVM}, {method: DeleteVM}], always: true}
  - fault: {outage: {zones: [zone-2, zone-3]}}
  - expect: {object: {kind: Node, cluster: web, where: "self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'Unknown')"}, count: 2, cel: "true", within: 60s}
  - expect:
      object: {kind: Cluster, name: web}
      cel: self.status.conditions.exists(c, c.type == 'RemoteConnectionProbe' && c.status == 'False')
      within: 4m
  - clearFaults: {}
  - expect: {cluster: web, machines: {zones: {zone-1: 1, zone-2: 1, zone-3: 1}}, within: 60s}
  - expect:
      object: {kind: Machine, labels: {}}
      count: 3
      cel: self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
      within: 4m
---
apiVersion: simctl/v1
kind: Scenario
name: worker-lost
description: >-
  A worker is replaced in its zone when its Node reports that it is not Ready, when its VM is powered off, and when
  its VM is destroyed.
labels: [periodic, outages]
provider: capx
steps:
  - addZones: {names: [zone-1, zone-2]}
  - addCluster:
      name: web
      zones: [zone-1]
      controlPlane: {replicas: 1}
      workers: [{name: a, replicas: 1, failureDomain: zone-2}]
      healthCheck: 5s
      patches:
        # The pool would wait 15 seconds for its control plane to be stable.
        MachineDeployment:
          metadata: {annotations: {machineset.cluster.x-k8s.io/skip-preflight-checks: ControlPlaneIsStable}}
  - expect: {cluster: web, machines: {zones: {zone-1: 1, zone-2: 1}}, within: 5m}
  - expect: {noCalls: [{method: DeleteVM, zone: zone-1}], always: true}
  - patch:
      object: &node
        kind: Node
        cluster: web
        from: {object: {kind: Machine, where: self.spec.failureDomain == 'zone-2'}, path: status.nodeRef}
      merge: {status: {conditions: [{type: Ready, status: "False", lastTransitionTime: "2020-01-01T00:00:00Z"}]}}
  - expect: &replaced {cluster: web, machines: {pool: a, zones: {zone-2: 1}, replaced: true}, within: 5m}
  - patch:
      object: {kind: CloudVM, from: {object: {kind: Machine, pick: newest}, path: spec.providerID}}
      merge: {poweredOn: false}
  - expect: {object: *node, cel: "self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'Unknown')", within: 60s}
  - expect: *replaced
  - delete: {object: {kind: CloudVM, where: self.zone == 'zone-2'}}
  - expect: *replaced
  - expect: {vms: {zones: {zone-1: 1, zone-2: 1}}, holds: 1s}
