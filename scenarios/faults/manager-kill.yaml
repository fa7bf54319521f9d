apiVersion: simctl/v1
kind: Scenario
name: manager-kill
description: CAPV, killed as soon as a zone is created, finishes checking it when it is back.
labels: [periodic, faults]
provider: capv-govmomi
steps:
  - addZones: {names: [kill-a, kill-b]}
  - addCluster: {name: web, selector: {}}
  - expect: {cluster: web, failureDomains: [kill-a, kill-b], within: 60s}
  - addZones: {names: [kill-c]}
  - killManager: {name: capv}
  - vcenter: {detachTag: kill-a}
  - startManager: {name: capv}
  - expect: {object: {kind: VSphereDeploymentZone, name: kill-c}, cel: self.status.ready, within: 60s}
  - name: a new process checks every zone again
    expect: {cluster: web, failureDomains: [kill-b, kill-c], within: 60s, holds: 2s}
