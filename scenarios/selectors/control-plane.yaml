apiVersion: simctl/v1
kind: Scenario
name: selector-control-plane
description: The list is sorted, carries each zone's controlPlane value, and stops being written.
labels: [pr, selectors]
provider: capv-govmomi
steps:
  - addZones: {names: [role-workers], patches: {VSphereDeploymentZone: {spec: {controlPlane: false}}}}
  - addZones: {names: [role-any]}
  - addCluster: {name: web, selector: {}}
  - expect: {cluster: web, failureDomains: [role-any, role-workers], within: 60s}
  - expect:
      object: {kind: VSphereCluster, name: web}
      cel: &roles >-
        self.status.failureDomains.map(d, d.name) == ['role-any', 'role-workers'] &&
        self.status.failureDomains.map(d, d.controlPlane) == [true, false]
      holds: 1s
  - expect: {object: {kind: Cluster, name: web}, cel: *roles, holds: 1s}
  - expect: {object: {kind: VSphereCluster, name: web}, quiet: true, within: 30s, holds: 2s}
  - patch:
      object: {kind: VSphereDeploymentZone, name: role-workers}
      merge: {spec: {controlPlane: true}}
  - expect:
      object: {kind: Cluster, name: web}
      cel: self.status.failureDomains.map(d, d.controlPlane) == [true, true]
      within: 10s
