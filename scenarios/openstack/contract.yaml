apiVersion: simctl/v1
kind: Scenario
name: contract-capo
description: CAPO does what simctl explain says it will, for each kind of verdict.
labels: [periodic, contract]
provider: capo
steps:
  - addZones: {names: [east, west]}
  - addZones: {names: [closed], patches: {CloudZone: {spec: {available: false}}}}
  - addCluster: {name: plain}
  - addCluster: {name: named, zones: [east, closed, late]}
  - addCluster: {name: omit, patches: &omit {OpenStackCluster: {spec: {controlPlaneOmitAvailabilityZone: true}}}}
  - addCluster: {name: both, zones: [west], patches: *omit}
  - expect: {contract: {}, within: 60s, holds: 2s}
  - addZones: {names: [late]}
  - {deleteZones: {names: [west]}, immediately: true}
  - {patch: {object: {kind: OpenStackCluster, labels: {}}, merge: {metadata: {annotations: {look-again: "1"}}}}, immediately: true}
  - expect: {contract: {}, within: 15s, holds: 2s}
