apiVersion: simctl/v1
kind: Scenario
name: ibm-regions
description: >-
  Subnets are in the VPC's region and the workspace in the PowerVS zone, with global routing only between regions. A
  running cluster gets the subnets that are added to it, and keeps its own where they are.
labels: [pr, subnets]
provider: capibm
requires: [{kind: IBMPowerVSCluster, field: spec.vpcSubnets}]
steps:
  - addCluster:
      name: near
      patches: {IBMPowerVSCluster: {spec: {zone: mad02, serviceInstance: &shared {name: shared}, vpcSubnets: [{name: near-a, zone: eu-es-3}]}}}
  - expect: {cluster: near, subnets: [&a {name: near-a, zone: eu-es-3}], within: 2m}
  - addCluster: {name: far, patches: {IBMPowerVSCluster: {spec: {zone: mad04, serviceInstance: *shared, vpc: {region: us-east}, vpcSubnets: null}}}}
  - addCluster: {name: forced, subnets: [{}], patches: {IBMPowerVSCluster: {spec: {zone: mad02, transitGateway: {globalRouting: true}}}}}
  - expect:
      cluster: far
      subnets: [{name: far-vpcsubnet-us-east-1, zone: us-east-1}, {name: far-vpcsubnet-us-east-2, zone: us-east-2}, {name: far-vpcsubnet-us-east-3, zone: us-east-3}]
      within: 2m
  - name: a workspace of the same name in another zone is not adopted
    expect: {object: {kind: CloudWorkspace, where: "self.zone == 'mad04'"}, count: 1, cel: "self.metadata.name.startsWith('shared')", within: 2m}
  - name: a transit gateway is in its VPC's region, and global only if it must be or is asked to
    expect:
      object: {kind: CloudTransitGateway, labels: {}}
      count: 3
      cel: "self.global != self.metadata.name.startsWith('near') && self.location == (self.metadata.name.startsWith('far') ? 'us-east' : 'eu-es')"
      within: 2m

  - {patch: {object: &far {kind: IBMPowerVSCluster, name: far}, merge: {spec: {zone: mad99}}, rejected: "zone 'mad99' is not supported"}, immediately: true}
  - {patch: {object: *far, merge: {spec: {zone: null}}, rejected: value of zone is empty}, immediately: true}
  - {patch: {object: *far, merge: {spec: {vpc: {region: mad}}}, rejected: "vpc region 'mad' is not supported"}, immediately: true}
  - {patch: {object: *far, merge: {spec: {vpc: {region: null}}}, rejected: value of VPC region is empty}, immediately: true}
  - {patch: {object: *far, merge: {spec: {transitGateway: {globalRouting: false}}}, rejected: global routing is required}, immediately: true}
  - {addCluster: {name: nowhere, patches: {IBMPowerVSCluster: {spec: {zone: null, vpc: {region: null}}}}, rejected: value of zone is empty}, immediately: true}

  - name: local routing may be asked for within a region
    patch:
      object: &near {kind: IBMPowerVSCluster, name: near}
      merge: {spec: {transitGateway: {globalRouting: false}, vpcSubnets: [{name: near-a, zone: eu-es-1}, {name: near-b, zone: eu-es-3}]}}
  - expect: {cluster: near, subnets: [*a, &b {name: near-b, zone: eu-es-3}], within: 2m}
  - patch: {object: *near, merge: {spec: {vpcSubnets: [{name: near-a}, {name: near-c}, {name: near-b}]}}}
  - expect: {cluster: near, subnets: [*a, *b, {name: near-c, zone: eu-es-2}], within: 2m}
  - patch: {object: {kind: IBMPowerVSCluster, name: forced}, merge: {spec: {vpcSubnets: null}}}
  - name: with no list, a cluster gets a subnet in each zone
    expect: {object: {kind: CloudSubnet, where: "self.name.startsWith('forced-vpcsubnet-eu')"}, count: 3, cel: self.name.endsWith(self.zone), within: 2m}
