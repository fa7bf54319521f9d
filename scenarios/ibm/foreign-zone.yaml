apiVersion: simctl/v1
kind: Scenario
name: ibm-subnets-foreign-zone
description: A subnet in a zone of another region is refused by the cloud, and the cluster says so.
labels: [pr, subnets]
provider: capibm
steps:
  - addCluster: {name: abroad, subnets: [{name: abroad-a, zone: eu-de-1}]}
  - expect:
      object: {kind: IBMPowerVSCluster, name: abroad}
      cel: >-
        [self.status.conditions, self.status.deprecated.v1beta2.conditions].all(list, list.exists(c,
        c.type == 'VPCSubnetReady' && c.status == 'False' && c.message.contains('is not in region eu-es')))
      within: 2m
  - expect: {vpc: abroad-vpc, subnets: [], holds: 2s}
