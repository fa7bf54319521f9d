apiVersion: simctl/v1
kind: Scenario
name: capv-selector-removed
description: Removing the selector should empty the list, since no selector selects nothing.
labels: [periodic, known-bug]
provider: capv-govmomi
steps:
  - addZones: {names: [deselect-a]}
  - addCluster: {name: web, selector: {}}
  - expect: {cluster: web, failureDomains: [deselect-a], within: 60s}
  - patch:
      object: {kind: VSphereCluster, name: web}
      merge: {spec: {failureDomainSelector: null}}
  - expect:
      cluster: web
      failureDomains: []
      within: 10s
      knownBug: CAPV keeps the old list when the selector is removed.
      instead: {failureDomains: [deselect-a]}
