apiVersion: simctl/v1
kind: Scenario
name: vcenter-failing-method
description: A zone whose tags cannot be read is left out until they can.
labels: [periodic, faults]
provider: capv-govmomi
steps:
  - fault: {vcenter: {fail: POST cis/tagging/tag-association list-attached-tags}}
  - addZones: {names: [unreadable]}
  - addCluster: {name: web, selector: {}}
  - expect: {object: {kind: VSphereDeploymentZone, name: unreadable}, cel: "!self.status.ready", within: 60s}
  - expect: {cluster: web, failureDomains: [], within: 60s, holds: 2s}
  - clearFaults: {}
  - expect: {cluster: web, failureDomains: [unreadable], within: 60s}
