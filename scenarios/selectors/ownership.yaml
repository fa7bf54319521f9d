apiVersion: simctl/v1
kind: Scenario
name: selector-zone-ownership
description: >-
  Deployment zones own their VSphereFailureDomain, which cannot be changed, and goes with the last of them.
  A zone can be deleted without it.
labels: [pr, selectors]
provider: capv-govmomi
steps:
  - addZones: {names: [owner-a]}
  - addZones:
      names: [owner-bereft]
      patches: {VSphereFailureDomain: {metadata: {name: domain-of-owner}}, VSphereDeploymentZone: {spec: {failureDomain: domain-of-owner}}}
    immediately: true
  - addZones:
      names: [owner-b]
      patches: {VSphereDeploymentZone: {spec: {failureDomain: owner-a, placementConstraint: null}}}
  - expect:
      object: &shared {kind: VSphereFailureDomain, name: owner-a}
      cel: size(self.metadata.ownerReferences) == 2
      within: 60s
  - patch: {object: *shared, merge: {spec: {topology: {datastore: other}}}, rejected: immutable}
  - {patch: {object: *shared, merge: {spec: {topology: {datastore: null, networks: null}}}, rejected: immutable}, immediately: true}
  - {patch: {object: *shared, merge: {spec: {region: {name: other}, zone: {name: other}}}, rejected: immutable}, immediately: true}
  # This one has a single owner. Two overwrite each other's references, and need several rounds of reconciles.
  - expect:
      object: &single {kind: VSphereFailureDomain, name: domain-of-owner}
      cel: &owned has(self.metadata.ownerReferences) && size(self.metadata.ownerReferences) == 1
      within: 60s
  - patch: {object: *single, merge: {metadata: {ownerReferences: null}}}
  - name: only a watch on VSphereFailureDomains can tell CAPV
    expect: {object: *single, cel: *owned, within: 10s}
  - delete: {object: *single}
  - {delete: {object: {kind: VSphereDeploymentZone, name: owner-bereft}}, immediately: true}
  - {delete: {object: {kind: VSphereDeploymentZone, name: owner-a}}, immediately: true}
  - expect: {object: {kind: VSphereDeploymentZone, name: owner-bereft}, absent: true, within: 20s}
  - expect: {object: *shared, cel: "self.metadata.ownerReferences.map(o, o.name) == ['owner-b']", within: 20s, holds: 1s}
  - delete: {object: {kind: VSphereDeploymentZone, name: owner-b}}
  - expect: {object: *shared, absent: true, within: 20s}
  - expect: {object: {kind: VSphereDeploymentZone, name: owner-b}, absent: true, within: 20s}
