apiVersion: simctl/v1
kind: Scenario
name: contract-govmomi
description: CAPV in govmomi mode does what simctl explain says it will, for each kind of verdict.
labels: [periodic, contract]
provider: capv-govmomi
steps:
  - addZones: {names: [contract-good, contract-held], labels: {site: east}}
  - addZones: {names: [contract-west], labels: {site: west}}
  - addZones: {names: [contract-untagged], labels: {site: east}, vcenter: {untagged: true}}
  - addZones: {names: [contract-misplaced], patches: {VSphereFailureDomain: {metadata: {labels: {site: east}}}}}
  - addZones: {names: [contract-workers], labels: {site: east}, patches: {VSphereDeploymentZone: {spec: {controlPlane: false}}}}
  - addZones: {names: [contract-no-pool], labels: {site: east}, patches: {VSphereDeploymentZone: {spec: {placementConstraint: {resourcePool: null}}}}}
  - addZones: {names: [contract-near-miss], labels: {site: east}, patches: {VSphereDeploymentZone: {spec: {server: "https://${VSPHERE_SERVER}/sdk"}}}}
  - addZones: {names: [contract-dangling], labels: {site: north}, patches: {VSphereDeploymentZone: {spec: {failureDomain: missing}}}}
  - addCluster: {name: no-selector}
  - addCluster: {name: no-match, selector: {matchLabels: {site: south}}}
  - addCluster: {name: east, selector: {matchLabels: {site: east}}}
  - addCluster: {name: blocked, selector: {}}
  - expect: {contract: {invalid: [contract-untagged]}, within: 60s, holds: 2s}
  - deleteZones: {names: [contract-held], hold: true}
  - expect: {contract: {invalid: [contract-untagged]}, within: 15s, holds: 2s}
  - releaseZones: {names: [contract-held]}
  - deleteZones: {names: [contract-dangling, contract-untagged]}
  - expect: {contract: {}, within: 60s, holds: 2s}
