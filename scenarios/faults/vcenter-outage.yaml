apiVersion: simctl/v1
kind: Scenario
name: vcenter-outage
description: A zone added while vCenter is down is left out, and offered once vCenter is back.
labels: [periodic, faults]
provider: capv-govmomi
steps:
  - addZones: {names: [outage-a]}
  - addCluster: {name: web, selector: {}}
  - expect: {cluster: web, failureDomains: [outage-a], within: 60s}
  - fault: {vcenter: {outage: true}}
  - addZones: {names: [outage-b]}
  - expect:
      object: {kind: VSphereDeploymentZone, name: outage-b}
      cel: self.status.conditions.exists(c, c.type == 'VCenterAvailable' && c.status == 'False')
  - expect: {cluster: web, failureDomains: [outage-a], within: 30s, holds: 2s}
  - clearFaults: {}
  - expect: {cluster: web, failureDomains: [outage-a, outage-b], within: 60s}
  - expect:
      object: {kind: VSphereCluster, name: web}
      cel: self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
      within: 60s
