apiVersion: simctl/v1
kind: Scenario
name: zonal-flavor
description: The zonal flavor keeps a cluster to the zones of its tier.
provider: capv-govmomi
steps:
  - addZones: {names: [flavor-gold], labels: {tier: gold}}
  - addZones: {names: [flavor-bronze], labels: {tier: bronze}}
  - generate: {file: zonal, cluster: web, variables: {TIER: gold}}
  - expect: {cluster: web, failureDomains: [flavor-gold], within: 60s}
  - expect: {cluster: web, machines: {zones: {flavor-gold: 1}}, within: 3m}
