apiVersion: simctl/v1
kind: Scenario
name: example-zones
description: A cluster of the example provider follows its zones.
provider: example
steps:
  - addZones: {names: [east, west]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [east, west], within: 60s}
  - expect: {object: {kind: Cluster, name: web}, quiet: true, within: 30s, holds: 2s}
  - expect: {object: {kind: VSphereCluster, name: web}, quiet: true, within: 30s, holds: 2s}
  - deleteZones: {names: [west]}
  - expect: {cluster: web, failureDomains: [east], within: 10s}
