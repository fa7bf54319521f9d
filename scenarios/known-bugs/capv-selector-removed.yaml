apiVersion: simctl/v1
kind: Scenario
name: capv-selector-removed
description: Removing the selector should empty the list, since no selector selects nothing, and a broken zone should no longer count.
labels: [periodic, known-bug]
provider: capv-govmomi
steps:
  - addZones: {names: [deselect-a]}
  - addCluster: {name: web, selector: {}}
  - expect: {cluster: web, failureDomains: [deselect-a], within: 60s}
  - addZones: {names: [deselect-broken], vcenter: {untagged: true}}
  - expect:
      object: &web {kind: VSphereCluster, name: web}
      cel: &unready self.status.conditions.exists(c, c.type == 'FailureDomainsReady' && c.status == 'False')
      within: 60s
  - patch:
      object: *web
      merge: {spec: {failureDomainSelector: null}}
  - expect:
      cluster: web
      failureDomains: []
      within: 10s
      knownBug: CAPV keeps the old list when the selector is removed.
      instead: {failureDomains: [deselect-a]}
  - expect:
      object: *web
      cel: >-
        self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True') &&
        !self.status.conditions.exists(c, c.type == 'FailureDomainsReady' && c.status != 'True')
      within: 15s
      knownBug: CAPV leaves FailureDomainsReady, and so Ready, False when the selector is removed.
      instead: {cel: *unready}
  - expect:
      object: {kind: VSphereCluster, name: web}
      cel: "!self.status.deprecated.v1beta1.conditions.exists(c, c.type in ['FailureDomainsAvailable', 'Ready'] && c.status != 'True')"
      holds: 1s
      knownBug: It leaves the older condition, FailureDomainsAvailable, too.
      instead: {cel: "self.status.deprecated.v1beta1.conditions.exists(c, c.type == 'FailureDomainsAvailable' && c.status == 'False')"}
