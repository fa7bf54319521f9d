apiVersion: simctl/v1
kind: Scenario
name: selector-last-removed
description: When the last deployment zone goes, that one event empties the list of every cluster.
labels: [pr, selectors]
provider: capv-govmomi
steps:
  - addZones: {names: [last]}
  - addCluster: {name: web, selector: {}}
  - addCluster: {name: db, selector: {}, namespace: team-b}
  - expect: {cluster: web, failureDomains: [last], within: 60s}
  - expect: {cluster: db, namespace: team-b, failureDomains: [last], within: 60s}
  # A plain deletion also sends updates, which would hide a watch that ignores deletions.
  - deleteZones: {names: [last], hold: true}
  - expect: {object: {kind: VSphereDeploymentZone, name: last}, cel: size(self.metadata.finalizers) == 1}
  - releaseZones: {names: [last]}
  - expect: {cluster: web, failureDomains: [], within: 10s}
  - expect: {cluster: db, namespace: team-b, failureDomains: [], within: 10s}
  - name: the deprecated condition goes with the last zone
    requires: [{kind: VSphereCluster, field: status.conditions}]
    expect: {object: {kind: VSphereCluster, name: web}, cel: "!self.status.deprecated.v1beta1.conditions.exists(c, c.type == 'FailureDomainsAvailable')", within: 10s}
