apiVersion: simctl/v1
kind: Scenario
name: selector-relabel
description: A running cluster follows deployment zones into and out of its selector.
labels: [pr, selectors]
provider: capv-govmomi
steps:
  - addZones: {names: [relabel-a], labels: {tier: gold}}
  - addZones: {names: [relabel-b], labels: {tier: silver}}
  - addCluster: {name: web, selector: {matchLabels: {tier: gold}}}
  - expect: {cluster: web, failureDomains: [relabel-a], within: 60s}
  - patch:
      object: {kind: VSphereDeploymentZone, name: relabel-b}
      merge: {metadata: {labels: {tier: gold}}}
  - expect: {cluster: web, failureDomains: [relabel-a, relabel-b], within: 10s}
  - patch:
      object: {kind: VSphereDeploymentZone, name: relabel-a}
      merge: {metadata: {labels: {tier: null}}}
  - expect: {cluster: web, failureDomains: [relabel-b], within: 10s}
