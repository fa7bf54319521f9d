apiVersion: simctl/v1
kind: Scenario
name: ibm-subnets-adopted
description: A subnet that already exists is adopted, and outlives the cluster, unlike the one that CAPIBM made.
labels: [periodic, subnets]
provider: capibm
steps:
  - addVPC: {name: estate, subnets: [{name: estate-old, zone: eu-es-3, cidr: 10.251.130.0/24}]}
  - addCluster: {name: tenant, vpc: estate, subnets: [{name: estate-old}, {name: estate-new}]}
  - expect:
      cluster: tenant
      within: 60s
      subnets:
        - &old {name: estate-old, zone: eu-es-3, cidr: 10.251.130.0/24, adopted: true}
        - {name: estate-new, zone: eu-es-2}
  - delete: {object: {kind: Cluster, name: tenant}}
  # CAPIBM waits up to a minute after each thing that it deletes.
  - expect: {object: {kind: Cluster, name: tenant}, absent: true, within: 8m}
  - expect: {vpc: estate, subnets: [*old], holds: 1s}
