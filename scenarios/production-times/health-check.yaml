apiVersion: simctl/v1
kind: Scenario
name: outage-five-minute-health-check
description: >-
  With the usual health check of five minutes, a worker whose zone is down for four is kept. In a longer outage it is
  replaced, in the same zone.
labels: [periodic, outages, production-times]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-1]}
  - addCluster:
      name: web
      controlPlane: {replicas: 1}
      workers: [{name: a, replicas: 0, failureDomain: zone-2}]
      healthCheck: 5m
  - expect: {cluster: web, machines: {zones: {zone-1: 1}}, within: 3m}
  - addZones: {names: [zone-2]}
  - scale: {cluster: web, pool: a, replicas: 1}
  - expect: {cluster: web, machines: {pool: a, zones: {zone-2: 1}}, within: 3m}
  - fault: {outage: {zones: [zone-2]}}
  - name: the worker is kept for four minutes
    expect: &kept
      object: {kind: Machine, labels: {cluster.x-k8s.io/deployment-name: web-a}}
      count: 1
      cel: has(self.spec.providerID) && !has(self.metadata.deletionTimestamp)
      holds: 4m
  - clearFaults: {}
  - expect: {cluster: web, machines: {pool: a, zones: {zone-2: 1}}, within: 3m}
  - fault: {outage: {zones: [zone-2]}}
  - name: the five minutes count anew
    expect: *kept
  - name: its replacement waits in the zone that is down
    expect:
      object: {kind: Machine, labels: {cluster.x-k8s.io/deployment-name: web-a}}
      count: 1
      cel: self.spec.failureDomain == 'zone-2' && !has(self.spec.providerID) && !has(self.metadata.deletionTimestamp)
      within: 10m
  - clearFaults: {}
  - expect: {cluster: web, machines: {pool: a, zones: {zone-2: 1}}, within: 5m}
