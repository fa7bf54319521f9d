apiVersion: simctl/v1
kind: Scenario
name: prism-element-removed
description: A failure domain goes when its Prism Element is unregistered, and comes back with it.
labels: [periodic, faults]
provider: capx
steps:
  - addZones: {names: [pe-1, pe-2]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [pe-1, pe-2], within: 60s}
  - prism: {removeElement: pe-2}
  # CAPX cannot watch Prism Central, and would look again only at its resync.
  - patch: {object: {kind: NutanixCluster, name: web}, merge: {metadata: {annotations: {nudge: "1"}}}}
  - expect: {cluster: web, failureDomains: [pe-1], within: 10s}
  - prism: {addElement: pe-2}
  - patch: {object: {kind: NutanixCluster, name: web}, merge: {metadata: {annotations: {nudge: "2"}}}}
  - expect: {cluster: web, failureDomains: [pe-1, pe-2], within: 10s}
