apiVersion: simctl/v1
kind: Scenario
name: contract-supervisor
description: CAPV in supervisor mode does what simctl explain says it will.
labels: [periodic, contract]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [kept, held]}
  - addZones: {names: [kept, far], namespace: other}
  - addCluster: {name: web}
  - addCluster: {name: web, namespace: other}
  - addCluster: {name: bare, namespace: empty}
  - expect: {contract: {}, within: 60s, holds: 2s}
  - deleteZones: {names: [held], hold: true}
  - deleteZones: {names: [kept], namespace: other}
  - expect: {contract: {}, within: 15s, holds: 2s}
  - releaseZones: {names: [held]}
  - delete: {object: {kind: Cluster, name: bare, namespace: empty}}
  - expect: {contract: {}, within: 60s, holds: 2s}
---
apiVersion: simctl/v1
kind: Scenario
name: contract-supervisor-gate-off
description: With NamespaceScopedZones off, CAPV does what simctl explain says it will.
labels: [periodic, contract]
provider: capv-supervisor
steps:
  - addAvailabilityZones: {names: [contract-a, contract-b]}
  - addZones: {names: [ignored]}
  - addCluster: {name: web}
  - expect: {contract: {}, within: 60s, holds: 2s}
