apiVersion: simctl/v1
kind: Scenario
name: selector-zone-lifecycle
description: A running cluster follows deployment zones as they are added and deleted.
labels: [pr, selectors]
provider: capv-govmomi
steps:
  - addZones: {names: [life-b, life-c]}
  - addCluster: {name: web, selector: {}}
  - expect: {cluster: web, failureDomains: [life-b, life-c], within: 60s}
  - addZones: {names: [life-a]}
  - expect: {cluster: web, failureDomains: [life-a, life-b, life-c], within: 10s}
  - name: a zone is listed before it is checked, so see that it passes
    expect: {object: {kind: VSphereDeploymentZone, name: life-a}, cel: self.status.ready}
  - deleteZones: {names: [life-c]}
  - expect: {cluster: web, failureDomains: [life-a, life-b], within: 10s}
