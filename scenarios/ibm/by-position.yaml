apiVersion: simctl/v1
kind: Scenario
name: ibm-subnets-by-position
description: A subnet with no zone gets one by its position in the list, round the zones of the region.
labels: [pr, subnets]
provider: capibm
steps:
  - addCluster: {name: two, subnets: [{}, {}]}
  - addCluster: {name: three, subnets: [{}, {}, {}]}
  - addCluster: {name: four, subnets: [{}, {}, {}, {}]}
  - addCluster: {name: five, subnets: [{zone: eu-es-2}, {}, {}, {}, {}]}
  - addCluster: {name: six, subnets: [{}, {}, {}, {}, {}, {}]}
  - expect:
      cluster: two
      within: 60s
      subnets:
        - {name: two-vpcsubnet-0, zone: eu-es-1}
        - {name: two-vpcsubnet-1, zone: eu-es-2}
  - expect:
      cluster: three
      within: 60s
      subnets:
        - {name: three-vpcsubnet-0, zone: eu-es-1}
        - {name: three-vpcsubnet-1, zone: eu-es-2}
        - {name: three-vpcsubnet-2, zone: eu-es-3}
  - expect:
      cluster: four
      within: 60s
      subnets:
        - {name: four-vpcsubnet-0, zone: eu-es-1}
        - {name: four-vpcsubnet-1, zone: eu-es-2}
        - {name: four-vpcsubnet-2, zone: eu-es-3}
        - {name: four-vpcsubnet-3, zone: eu-es-1}
  - expect:
      cluster: five
      within: 60s
      subnets:
        - {name: five-vpcsubnet-0, zone: eu-es-2}
        - {name: five-vpcsubnet-1, zone: eu-es-2}
        - {name: five-vpcsubnet-2, zone: eu-es-3}
        - {name: five-vpcsubnet-3, zone: eu-es-1}
        - {name: five-vpcsubnet-4, zone: eu-es-2}
  - expect:
      cluster: six
      within: 60s
      subnets:
        - {name: six-vpcsubnet-0, zone: eu-es-1}
        - {name: six-vpcsubnet-1, zone: eu-es-2}
        - {name: six-vpcsubnet-2, zone: eu-es-3}
        - {name: six-vpcsubnet-3, zone: eu-es-1}
        - {name: six-vpcsubnet-4, zone: eu-es-2}
        - {name: six-vpcsubnet-5, zone: eu-es-3}
