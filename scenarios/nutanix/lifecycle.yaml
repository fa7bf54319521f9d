apiVersion: simctl/v1
kind: Scenario
name: capx-failure-domains
description: A cluster follows the failure domains that it names, as they are added and removed.
labels: [pr, zones]
provider: capx
steps:
  - addZones: {names: [pe-1, pe-2]}
  - addCluster: {name: web, zones: [pe-1, pe-3]}
  - name: pe-2 is not named, and pe-3 does not exist yet
    expect: {cluster: web, failureDomains: [pe-1], within: 60s}
  - addZones: {names: [pe-3]}
  - expect: {cluster: web, failureDomains: [pe-1, pe-3], within: 10s}
  - patch:
      object: {kind: NutanixCluster, name: web}
      merge: {spec: {controlPlaneFailureDomains: [{name: pe-2}, {name: pe-3}]}}
  - expect: {cluster: web, failureDomains: [pe-2, pe-3], within: 10s}
  - deleteZones: {names: [pe-3]}
  - expect: {cluster: web, failureDomains: [pe-2], within: 10s, holds: 1s}
