apiVersion: simctl/v1
kind: Scenario
name: capv-all-zones-unready
description: Today a cluster whose zones are all unready is Ready, with no failure domains and no warning.
labels: [periodic, known-bug]
provider: capv-govmomi
steps:
  - addZones: {names: [unready-a], vcenter: {untagged: true}}
  - expect: {object: {kind: VSphereDeploymentZone, name: unready-a}, cel: "!self.status.ready", within: 60s}
  - addCluster: {name: web, selector: {}}
  - expect: {cluster: web, failureDomains: [], within: 60s}
  - expect:
      object: {kind: VSphereCluster, name: web}
      cel: >-
        self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True') &&
        !self.status.conditions.exists(c, c.type == 'FailureDomainsReady' && c.status != 'True')
      within: 60s
      holds: 3s
