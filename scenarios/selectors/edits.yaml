apiVersion: simctl/v1
kind: Scenario
name: selector-edits
description: A running cluster follows edits to its selector, and to each field of a deployment zone.
labels: [pr, selectors]
provider: capv-govmomi
steps:
  - addZones: {names: [edit-server, edit-pool, edit-folder, edit-domain], labels: {tier: gold}}
  - {addZones: {names: [edit-role], labels: {tier: silver}, patches: {VSphereDeploymentZone: {spec: {controlPlane: false}}}}, immediately: true}
  - name: add a cluster whose VSphereCluster has another name, and no selector yet
    addCluster: {name: web, patches: {VSphereCluster: {metadata: {name: infra}}, Cluster: {spec: {infrastructureRef: {name: infra}}}}}
  - expect: {cluster: web, failureDomains: [], within: 60s}
  - patch: {object: &infra {kind: VSphereCluster, name: infra}, merge: {spec: {failureDomainSelector: {matchLabels: {tier: silver}}}}}
  - name: the selector is set
    expect: {cluster: web, failureDomains: [edit-role], within: 20s}
  - {patch: {object: {kind: VSphereDeploymentZone, name: edit-role}, merge: {spec: {controlPlane: null}}}, immediately: true}
  - name: controlPlane is true again once it is removed
    expect: {object: {kind: Cluster, name: web}, cel: "self.status.failureDomains.map(d, d.controlPlane) == [true]", within: 20s}
  - {patch: {object: *infra, merge: {spec: {failureDomainSelector: {matchLabels: {tier: gold}}}}}, immediately: true}
  - name: the selector is changed
    expect: {cluster: web, failureDomains: [edit-domain, edit-folder, edit-pool, edit-server], within: 20s}
  - patch: {object: &server {kind: VSphereDeploymentZone, name: edit-server}, merge: {spec: {server: null}}}
  - name: a zone that loses its server leaves that server's clusters
    expect: {cluster: web, failureDomains: [edit-domain, edit-folder, edit-pool], within: 20s}
  - {patch: {object: &pool {kind: VSphereDeploymentZone, name: edit-pool}, merge: {spec: {placementConstraint: {resourcePool: nowhere}}}}, immediately: true}
  - {patch: {object: &folder {kind: VSphereDeploymentZone, name: edit-folder}, merge: {spec: {placementConstraint: {folder: nowhere}}}}, immediately: true}
  - {patch: {object: &domain {kind: VSphereDeploymentZone, name: edit-domain}, merge: {spec: {failureDomain: edit-role}}}, immediately: true}
  - name: a zone is checked again when its pool, folder or failure domain is changed
    expect: {cluster: web, failureDomains: [], within: 20s}
  - {patch: {object: *server, merge: {spec: {server: "${VSPHERE_SERVER}"}}}, immediately: true}
  - {patch: {object: *pool, merge: {spec: {placementConstraint: {resourcePool: null}}}}, immediately: true}
  - {patch: {object: *folder, merge: {spec: {placementConstraint: null}}}, immediately: true}
  - {patch: {object: *domain, merge: {spec: {failureDomain: edit-domain}}}, immediately: true}
  - name: and when they are mended or removed
    expect: {cluster: web, failureDomains: [edit-domain, edit-folder, edit-pool, edit-server], within: 30s}
  - {patch: {object: *infra, merge: {spec: {failureDomainSelector: {matchLabels: null}}}}, immediately: true}
  - name: a selector that is emptied selects everything
    expect: {cluster: web, failureDomains: [edit-domain, edit-folder, edit-pool, edit-role, edit-server], within: 20s}
