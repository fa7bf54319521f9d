apiVersion: simctl/v1
kind: Scenario
name: vcenter-datacenters
description: One cluster spans two datacenters, and each VM is in the one that its zone names.
labels: [periodic, faults]
provider: capv-govmomi
steps:
  - addZones: {names: [dc-east], vcenter: {datacenter: east}}
  - addZones: {names: [dc-west], vcenter: {datacenter: west}, patches: {VSphereDeploymentZone: {spec: {controlPlane: false}}}}
  - addCluster:
      name: web
      selector: {}
      controlPlane: {replicas: 1}
      workers: [{name: far, replicas: 1, failureDomain: dc-west}]
  - expect: {cluster: web, failureDomains: [dc-east, dc-west], within: 60s}
  - expect: {cluster: web, machines: {role: controlPlane, zones: {dc-east: 1}}, within: 4m}
  - expect: {cluster: web, machines: {pool: far, zones: {dc-west: 1}}, within: 4m}
