apiVersion: simctl/v1
kind: Scenario
name: ibm-subnets-by-position
description: A subnet with no zone gets one by its position in the list, round the zones of the region.
labels: [pr, subnets]
provider: capibm
steps:
  - addCluster: {name: two, subnets: [{}, {}]}
  - addCluster: {name: five, subnets: [{zone: eu-es-2}, {}, {}, {}, {}]}
  - expect:
      cluster: two
      within: 2m
      subnets:
        - {name: two-vpcsubnet-0, zone: eu-es-1}
        - {name: two-vpcsubnet-1, zone: eu-es-2}
  - expect:
      cluster: five
      within: 2m
      subnets:
        - {name: five-vpcsubnet-0, zone: eu-es-2}
        - {name: five-vpcsubnet-1, zone: eu-es-2}
        - {name: five-vpcsubnet-2, zone: eu-es-3}
        - {name: five-vpcsubnet-3, zone: eu-es-1}
        - {name: five-vpcsubnet-4, zone: eu-es-2}
