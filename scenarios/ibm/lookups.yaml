apiVersion: simctl/v1
kind: Scenario
name: ibm-subnets-lookups
description: A subnet that cannot be looked up, by its name or by its ID, is reported, and none is made in its place.
labels: [pr, subnets]
provider: capibm
steps:
  - fault: {ibmcloud: {route: ListSubnets, status: 403}}
  - addCluster: {name: blind, subnets: [{name: blind-a}]}
  - addCluster: {name: stray, patches: {IBMPowerVSCluster: {spec: {vpcSubnets: [{id: no-such-subnet}]}}}}
  - expect:
      object: {kind: IBMPowerVSCluster, labels: {}}
      count: 2
      cel: >-
        self.status.conditions.exists(c, c.type == 'VPCSubnetReady' && c.status == 'False' &&
        c.message.contains({'blind': 'injected fault', 'stray': 'error fetching VPC subnet details'}[self.metadata.name]))
      within: 2m
  - expect: {noCalls: [{method: CreateSubnet}], holds: 1s}
