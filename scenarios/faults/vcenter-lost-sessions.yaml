apiVersion: simctl/v1
kind: Scenario
name: vcenter-lost-sessions
description: CAPV logs in again when vCenter has forgotten its sessions.
labels: [periodic, faults]
provider: capv-govmomi
steps:
  - addZones: {names: [session-a]}
  - addCluster: {name: web, selector: {}}
  - expect: {cluster: web, failureDomains: [session-a], within: 60s}
  - vcenter: {dropSessions: true}
  - addZones: {names: [session-b]}
  - expect: {object: {kind: VSphereDeploymentZone, name: session-b}, cel: self.status.ready}
  - name: CAPV did run into its dead sessions
    expect: {calls: [{method: POST cis/session get, refused: true}, {method: Logout, refused: true}]}
  - expect: {cluster: web, failureDomains: [session-a, session-b], within: 30s, holds: 2s}
