apiVersion: simctl/v1
kind: Scenario
name: capibm-ownership-lost
description: A subnet that CAPIBM made just before a crash should still count as its own, so that it is deleted with the cluster.
labels: [periodic, known-bug]
provider: capibm
steps:
  - crash: {call: CreateSubnet}
  - addCluster: {name: web, subnets: [{name: nodes, zone: eu-es-1}]}
  - expect: {cluster: web, subnets: [{name: nodes, zone: eu-es-1}], within: 90s}
  - expect:
      object: {kind: IBMPowerVSCluster, name: web}
      cel: has(self.status.vpcSubnet.nodes.controllerCreated) && self.status.vpcSubnet.nodes.controllerCreated
      holds: 1s
      knownBug: Only the status says what CAPIBM made. ReconcileVPCSubnets finds the subnet by name and adopts it, so DeleteVPCSubnet will skip it.
      instead: {object: {kind: IBMPowerVSCluster, name: web}, cel: has(self.status.vpcSubnet.nodes.id)}
