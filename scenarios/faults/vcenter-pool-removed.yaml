apiVersion: simctl/v1
kind: Scenario
name: vcenter-pool-removed
description: A zone whose pool is removed drops out at its next check, and returns by itself once it is mended.
labels: [periodic, faults]
provider: capv-govmomi
steps:
  - addZones: {names: [pool-kept, pool-lost]}
  - addCluster: {name: web, selector: {}}
  - expect: {cluster: web, failureDomains: [pool-kept, pool-lost], within: 60s}
  - vcenter: {removePool: pool-lost}
  - name: nudge, since CAPV does not watch vCenter and checks a ready zone only at its resync
    patch:
      object: {kind: VSphereDeploymentZone, name: pool-lost}
      merge: {metadata: {annotations: {nudge: "1"}}}
  - expect: {cluster: web, failureDomains: [pool-kept], within: 10s}
  - expect:
      object: {kind: VSphereDeploymentZone, name: pool-lost}
      cel: self.status.conditions.exists(c, c.reason == 'ResourcePoolNotFound')
  - vcenter: {restorePool: pool-lost}
  - expect: {cluster: web, failureDomains: [pool-kept, pool-lost], within: 60s}
