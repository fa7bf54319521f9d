apiVersion: simctl/v1
kind: Scenario
name: vcenter-outage-of-an-hour
description: vCenter is down for an hour, through several resyncs. Once it is back, every zone is offered, even one added meanwhile.
labels: [periodic, faults, production-times]
provider: capv-govmomi
steps:
  - addZones: {names: [hour-a]}
  - addCluster: {name: web, selector: {}}
  - expect: {cluster: web, failureDomains: [hour-a], within: 60s}
  - fault: {vcenter: {outage: true}}
  - addZones: {names: [hour-b]}
  - clearFaults: {after: 1h}
  # By now a retry backs off for 1000 seconds, which is controller-runtime's longest.
  - expect: {cluster: web, failureDomains: [hour-a, hour-b], within: 18m}
