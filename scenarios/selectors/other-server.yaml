apiVersion: simctl/v1
kind: Scenario
name: selector-other-server
description: A ready zone is left out unless its server is the same string as the cluster's.
labels: [pr, selectors]
provider: capv-govmomi
steps:
  - addZones: {names: [server-same]}
  # Another spelling of the same vCenter, so that the zone is ready and only its server differs.
  - addZones:
      names: [server-other]
      patches: {VSphereDeploymentZone: {spec: {server: "https://${VSPHERE_SERVER}/sdk"}}}
  - {addZones: {names: [server-none], patches: {VSphereDeploymentZone: {spec: {server: null}}}}, immediately: true}
  - addCluster: {name: web, selector: {}}
  - expect: {object: {kind: VSphereDeploymentZone, name: server-other}, cel: self.status.ready, within: 60s}
  - expect: {cluster: web, failureDomains: [server-same], within: 60s, holds: 2s}
