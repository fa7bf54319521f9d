apiVersion: simctl/v1
kind: Scenario
name: capibm-subnet-of-other-vpc
description: Two clusters that use one subnet name should each have that subnet in their own VPC.
labels: [periodic, known-bug]
provider: capibm
steps:
  - addCluster: {name: first, subnets: [{name: nodes, zone: eu-es-1}]}
  - expect: {cluster: first, subnets: [{name: nodes, zone: eu-es-1}], within: 60s}
  - addCluster: {name: second, subnets: [{name: nodes, zone: eu-es-2}]}
  - expect: {object: {kind: IBMPowerVSCluster, name: second}, cel: self.status.initialization.provisioned, within: 60s}
  - expect:
      cluster: second
      subnets: [{name: nodes, zone: eu-es-2}]
      holds: 1s
      knownBug: CAPIBM looks a subnet up by name in the whole region, so it adopts that of the other cluster's VPC.
      instead:
        object: {kind: IBMPowerVSCluster, name: second}
        cel: has(self.status.vpcSubnet.nodes.id) && !self.status.vpcSubnet.nodes.?controllerCreated.orValue(false)
  - expect: {cluster: first, subnets: [{name: nodes, zone: eu-es-1}], holds: 1s}
