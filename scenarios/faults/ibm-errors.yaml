apiVersion: simctl/v1
kind: Scenario
name: ibm-errors
description: CAPIBM reports that IBM Cloud cannot create subnets, and makes each once when it can.
labels: [periodic, faults]
provider: capibm
steps:
  - fault: {ibmcloud: {route: CreateSubnet, status: 500}}
  - addCluster: {name: errors}
  - expect:
      object: {kind: IBMPowerVSCluster, name: errors}
      cel: self.status.conditions.exists(c, c.type == 'VPCSubnetReady' && c.status == 'False' && c.message.contains('injected fault'))
      within: 60s
  - expect: {vpc: errors-vpc, subnets: [], holds: 1s}
  - clearFaults: {}
  - expect:
      cluster: errors
      within: 90s
      subnets:
        - {name: errors-vpcsubnet-eu-es-1, zone: eu-es-1}
        - {name: errors-vpcsubnet-eu-es-2, zone: eu-es-2}
        - {name: errors-vpcsubnet-eu-es-3, zone: eu-es-3}
