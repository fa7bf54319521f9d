apiVersion: simctl/v1
kind: Scenario
name: contract-capx
description: CAPX does what simctl explain says it will, for each kind of verdict.
labels: [periodic, contract]
provider: capx
steps:
  - addZones: {names: [good, held, spare]}
  - addZones: {names: [bad], patches: {NutanixFailureDomain: {spec: {prismElementCluster: {name: missing}}}}}
  - addZones: {names: [far], namespace: other}
  - addCluster: {name: web, zones: [good, held, bad, far, late]}
  - addCluster: {name: bare, zones: []}
  - expect: {contract: {invalid: [bad]}, within: 60s, holds: 2s}
  - addZones: {names: [late]}
  - deleteZones: {names: [held], hold: true}
  - expect: {contract: {invalid: [bad]}, within: 15s, holds: 2s}
  - releaseZones: {names: [held]}
  - expect: {contract: {invalid: [bad]}, within: 15s, holds: 2s}
