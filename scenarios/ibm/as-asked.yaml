apiVersion: simctl/v1
kind: Scenario
name: ibm-subnets-as-asked
description: Subnets go to the zones that they name, and a cluster that asks for none gets one in each zone.
labels: [pr, subnets]
provider: capibm
steps:
  - addCluster: {name: none}
  - addCluster: {name: single, subnets: [{name: single-a, zone: eu-es-3}]}
  - addCluster: {name: pair, subnets: [{name: pair-a, zone: eu-es-3}, {name: pair-b, zone: eu-es-1}]}
  - addCluster: {name: shared, subnets: [{name: shared-a, zone: eu-es-2}, {name: shared-b, zone: eu-es-2}]}
  - expect:
      cluster: none
      within: 2m
      subnets:
        - {name: none-vpcsubnet-eu-es-1, zone: eu-es-1}
        - {name: none-vpcsubnet-eu-es-2, zone: eu-es-2}
        - {name: none-vpcsubnet-eu-es-3, zone: eu-es-3}
  - expect:
      cluster: single
      within: 2m
      subnets:
        - {name: single-a, zone: eu-es-3}
  - expect:
      cluster: pair
      within: 2m
      subnets:
        - {name: pair-a, zone: eu-es-3}
        - {name: pair-b, zone: eu-es-1}
  # Every subnets expectation also requires that no two CIDRs overlap.
  - expect:
      cluster: shared
      within: 2m
      subnets:
        - {name: shared-a, zone: eu-es-2}
        - {name: shared-b, zone: eu-es-2}
