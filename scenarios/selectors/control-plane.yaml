apiVersion: simctl/v1
kind: Scenario
name: selector-control-plane
description: The list is sorted, carries each zone's controlPlane value, and stops being written.
labels: [pr, selectors]
provider: capv-govmomi
steps:
  # With five zones, a list that is not sorted is unlikely to look it.
  - addZones: {names: [role-d], patches: {VSphereDeploymentZone: {spec: {controlPlane: false}}}}
  - addZones: {names: [role-b, role-e, role-a, role-c]}
  - addCluster: {name: web, selector: {}}
  - expect: {cluster: web, failureDomains: [role-a, role-b, role-c, role-d, role-e], within: 60s}
  - expect:
      object: {kind: VSphereCluster, name: web}
      cel: &roles >-
        self.status.failureDomains.map(d, d.name) == ['role-a', 'role-b', 'role-c', 'role-d', 'role-e'] &&
        self.status.failureDomains.map(d, d.controlPlane) == [true, true, true, false, true]
      holds: 1s
  - expect: {object: {kind: Cluster, name: web}, cel: *roles, holds: 1s}
  - patch:
      object: {kind: VSphereDeploymentZone, name: role-d}
      merge: {spec: {controlPlane: true}}
  - expect:
      object: {kind: Cluster, name: web}
      cel: self.status.failureDomains.map(d, d.controlPlane) == [true, true, true, true, true]
      within: 10s
