apiVersion: simctl/v1
kind: Scenario
name: capibm-subnet-removed
description: A subnet that is removed from vpcSubnets stays in the cloud and in the status, since ReconcileVPCSubnets only adds.
labels: [periodic, known-bug]
provider: capibm
steps:
  - addCluster: {name: web, subnets: [{name: kept, zone: eu-es-1}, {name: removed, zone: eu-es-2}]}
  - expect: {cluster: web, subnets: [{name: kept, zone: eu-es-1}, {name: removed, zone: eu-es-2}], within: 60s}
  - patch: {object: {kind: IBMPowerVSCluster, name: web}, merge: {spec: {vpcSubnets: [{name: kept, zone: eu-es-1}]}}}
  - expect: {vpc: web-vpc, subnets: [{name: kept, zone: eu-es-1}, {name: removed, zone: eu-es-2}], holds: 5s}
  - expect: {object: {kind: IBMPowerVSCluster, name: web}, cel: has(self.status.vpcSubnet.removed), holds: 1s}
