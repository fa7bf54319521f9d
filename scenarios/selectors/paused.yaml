apiVersion: simctl/v1
kind: Scenario
name: selector-paused
description: >-
  A zone that has not been checked is listed, and keeps a new cluster waiting. A paused cluster catches up with its zones
  when it is unpaused.
labels: [pr, selectors]
provider: capv-govmomi
steps:
  - addZones:
      names: [paused-a]
      patches: {VSphereDeploymentZone: {metadata: {annotations: {cluster.x-k8s.io/paused: ""}}, spec: {controlPlane: false}}}
  - addCluster: {name: web, selector: {}}
  - expect:
      object: {kind: VSphereCluster, name: web}
      cel: >-
        !has(self.status.initialization) && self.status.failureDomains.exists_one(d, d.name == 'paused-a' && !d.controlPlane) &&
        self.status.conditions.exists(c, c.type == 'FailureDomainsReady' && c.status == 'False' && c.message.startsWith('Waiting')) &&
        self.status.deprecated.v1beta1.conditions.exists(c, c.reason == 'WaitingForFailureDomainStatus')
      within: 60s
      holds: 1s
  - patch: {object: {kind: VSphereDeploymentZone, name: paused-a}, merge: {metadata: {annotations: null}}}
  - expect: {cluster: web, failureDomains: [paused-a], within: 30s}
  - expect:
      object: {kind: VSphereCluster, name: web}
      cel: >-
        self.status.conditions.exists(c, c.type == 'FailureDomainsReady' && c.status == 'True') &&
        self.status.deprecated.v1beta1.conditions.exists(c, c.type == 'FailureDomainsAvailable' && c.status == 'True')
  - patch: {object: {kind: Cluster, name: web}, merge: {spec: {paused: true}}}
  - name: only a watch on Clusters can tell CAPV
    expect:
      object: {kind: VSphereCluster, name: web}
      cel: self.status.conditions.exists(c, c.type == 'Paused' && c.status == 'True')
      within: 10s
  - addZones: {names: [paused-b]}
  - expect: {object: {kind: VSphereDeploymentZone, name: paused-b}, cel: self.status.ready}
  - expect: {cluster: web, failureDomains: [paused-a], holds: 1s}
  - patch: {object: {kind: Cluster, name: web}, merge: {spec: {paused: false}}}
  - expect: {cluster: web, failureDomains: [paused-a, paused-b], within: 15s}
