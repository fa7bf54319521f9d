apiVersion: simctl/v1
kind: Scenario
name: ibm-subnets-reported
description: A subnet that exists is adopted in its own zone, and the status tells it from the one that CAPIBM made.
labels: [pr, subnets]
provider: capibm
steps:
  - addVPC: {name: lodge, subnets: [{name: lodge-old, zone: eu-es-3}]}
  - addCluster: {name: lodger, vpc: lodge, subnets: [{name: lodge-old}, {name: lodge-new}]}
  - expect:
      cluster: lodger
      within: 2m
      subnets:
        - {name: lodge-old, zone: eu-es-3, adopted: true}
        - {name: lodge-new, zone: eu-es-2}
  - requires: [{kind: IBMPowerVSCluster, field: status.vpcSubnet}]
    expect:
      object: {kind: IBMPowerVSCluster, name: lodger}
      cel: >-
        size(self.status.vpcSubnet) == 2 &&
        !self.status.vpcSubnet['lodge-old'].controllerCreated && self.status.vpcSubnet['lodge-new'].controllerCreated &&
        [self.status.conditions, self.status.deprecated.v1beta2.conditions].all(list,
        list.exists(c, c.type == 'VPCSubnetReady' && c.status == 'True'))
      within: 2m
      holds: 1s
  - name: once a subnet is known it is followed by its ID, and no longer by a name that can change hands
    expect: {calls: [{method: CreateSubnet, target: lodge-new}, {method: GetSubnet, target: lodge-new}], within: 2m}
