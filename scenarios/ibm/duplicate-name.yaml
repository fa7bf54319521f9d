apiVersion: simctl/v1
kind: Scenario
name: ibm-subnets-duplicate-name
description: The webhook refuses two subnets with one name.
labels: [pr, subnets]
provider: capibm
requires: [{kind: IBMPowerVSCluster, field: spec.vpcSubnets}]
steps:
  - addCluster:
      name: twins
      subnets: [{name: twin, zone: eu-es-1}, {name: twin, zone: eu-es-2}]
      rejected: 'spec.vpcSubnets[1]: Duplicate value'
  - expect: {object: {kind: IBMPowerVSCluster, name: twins}, absent: true, holds: 1s}
