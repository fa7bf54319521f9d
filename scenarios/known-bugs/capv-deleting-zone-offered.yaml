apiVersion: simctl/v1
kind: Scenario
name: capv-deleting-zone-offered
description: Today a deployment zone that is marked for deletion is still offered, unlike a supervisor Zone.
labels: [periodic, known-bug]
provider: capv-govmomi
steps:
  - addZones: {names: [held-a, held-b]}
  - addCluster: {name: web, selector: {}}
  - expect: {cluster: web, failureDomains: [held-a, held-b], within: 60s}
  - deleteZones: {names: [held-b], hold: true}
  - name: CAPV has seen the deletion
    expect:
      object: {kind: VSphereDeploymentZone, name: held-b}
      cel: self.status.conditions.exists(c, c.reason == 'Deleting')
  - expect: {cluster: web, failureDomains: [held-a, held-b], holds: 5s}
  - releaseZones: {names: [held-b]}
  - expect: {cluster: web, failureDomains: [held-a], within: 10s}
