apiVersion: simctl/v1
kind: Scenario
name: outage-workers
description: >-
  Today, a worker in a zone that is down is replaced in that same zone, whether it is still listed or withdrawn. The
  pool leaves only when its failure domain is changed.
labels: [periodic, outages]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-1]}
  - addCluster:
      name: web
      controlPlane: {replicas: 1}
      workers: [{name: a, replicas: 0, failureDomain: zone-2}]
      healthCheck: 5s
      patches:
        # The pool would wait 15 seconds for its control plane to be stable.
        MachineDeployment:
          metadata: {annotations: {machineset.cluster.x-k8s.io/skip-preflight-checks: ControlPlaneIsStable}}
  - expect: {cluster: web, machines: {zones: {zone-1: 1}}, within: 3m}
  - addZones: {names: [zone-2]}
  - scale: {cluster: web, pool: a, replicas: 1}
  - expect: {cluster: web, machines: {pool: a, zones: {zone-2: 1}}, within: 3m}
  - fault: {outage: {zones: [zone-2]}}
  - name: with the zone still listed, the replacement waits in it
    expect: &waiting
      object: {kind: Machine, labels: {cluster.x-k8s.io/deployment-name: web-a}}
      count: 1
      cel: self.spec.failureDomain == 'zone-2' && !has(self.spec.providerID) && !has(self.metadata.deletionTimestamp)
      within: 5m
      holds: 3s
  - deleteZones: {names: [zone-2], hold: true}
  - expect: {cluster: web, failureDomains: [zone-1], within: 30s}
  - scale: {cluster: web, pool: a, replicas: 2}
  - name: with the zone withdrawn, a new Machine goes to it too
    expect: {<<: *waiting, count: 2}
  - patch:
      object: {kind: MachineDeployment, name: web-a}
      merge: {spec: {replicas: 1, template: {spec: {failureDomain: zone-1}}}}
  - expect: {cluster: web, machines: {pool: a, zones: {zone-1: 1}}, within: 5m}
