apiVersion: simctl/v1
kind: Scenario
name: ibm-cluster-deletion
description: Deleting a cluster deletes all that CAPIBM made for it, in an order that the cloud accepts.
labels: [periodic, subnets]
provider: capibm
steps:
  - addCluster: {name: brief}
  - expect:
      cluster: brief
      within: 60s
      subnets:
        - {name: brief-vpcsubnet-eu-es-1, zone: eu-es-1}
        - {name: brief-vpcsubnet-eu-es-2, zone: eu-es-2}
        - {name: brief-vpcsubnet-eu-es-3, zone: eu-es-3}
  - delete: {object: {kind: Cluster, name: brief}}
  # CAPIBM waits up to a minute after each thing that it deletes.
  - expect: {object: {kind: Cluster, name: brief}, absent: true, within: 8m}
  - expect: {vpc: brief-vpc, subnets: [], holds: 1s}
  - expect:
      within: 8m
      calls:
        - {method: DeleteTransitGateway, target: brief}
        - {method: DeleteLoadBalancer, target: brief}
        - {method: DeleteSubnet, target: brief}
        - {method: DeleteVPC, target: brief}
        - {method: DeleteResourceInstance, target: brief}
