apiVersion: simctl/v1
kind: Scenario
name: ibm-slow
description: CAPIBM waits for a load balancer that is slow to become active, and then provisions the cluster.
labels: [periodic, faults]
provider: capibm
steps:
  - fault: {ibmcloud: {route: CreateLoadBalancer, pending: 20s}}
  - fault: {ibmcloud: {route: ListSubnets, latency: 300ms}}
  - addCluster: {name: slow}
  - expect:
      object: {kind: IBMPowerVSCluster, name: slow}
      cel: >-
        self.status.loadBalancers['slow-loadbalancer'].state == 'create_pending' &&
        !(has(self.status.initialization) && self.status.initialization.provisioned)
      within: 60s
      holds: 5s
  - expect:
      cluster: slow
      within: 3m
      subnets:
        - {name: slow-vpcsubnet-eu-es-1, zone: eu-es-1}
        - {name: slow-vpcsubnet-eu-es-2, zone: eu-es-2}
        - {name: slow-vpcsubnet-eu-es-3, zone: eu-es-3}
