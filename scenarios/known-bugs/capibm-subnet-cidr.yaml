apiVersion: simctl/v1
kind: Scenario
name: capibm-subnet-cidr
description: A subnet should get the CIDR that it asks for.
labels: [periodic, known-bug]
provider: capibm
steps:
  - addCluster: {name: sized, subnets: [{name: sized-a, zone: eu-es-1, cidr: 10.251.8.0/22}]}
  - expect: {cluster: sized, subnets: [{name: sized-a, zone: eu-es-1}], within: 60s}
  - expect:
      cluster: sized
      subnets: [{name: sized-a, zone: eu-es-1, cidr: 10.251.8.0/22}]
      holds: 1s
      knownBug: CAPIBM ignores vpcSubnets[].cidr, and always asks for any 256 addresses.
      instead: {object: {kind: CloudSubnet, labels: {}}, cel: "self.name == 'sized-a' && self.cidr.endsWith('/24')"}
