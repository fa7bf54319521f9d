apiVersion: simctl/v1
kind: Scenario
name: vcenter-latency
description: Zones are checked and offered through a slow vCenter.
labels: [periodic, faults]
provider: capv-govmomi
steps:
  - fault: {vcenter: {latency: 100ms}}
  - addZones: {names: [slow-a]}
  - addZones: {names: [slow-untagged], vcenter: {untagged: true}}
  - addCluster: {name: web, selector: {}}
  - expect: {cluster: web, failureDomains: [slow-a], within: 90s, holds: 2s}
