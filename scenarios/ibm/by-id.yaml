apiVersion: simctl/v1
kind: Scenario
name: ibm-subnets-by-id
description: >-
  A subnet that is given by ID is in the status and under the load balancer, beside those given by name. All that CAPIBM
  made in the adopted VPC goes with the cluster.
labels: [pr, subnets]
provider: capibm
requires: [{kind: IBMPowerVSCluster, field: status.vpcSubnet}, {kind: IBMPowerVSCluster, field: status.initialization}]
steps:
  - addVPC:
      name: manor
      subnets: [{name: manor-unused, zone: eu-es-1}, {name: manor-named, zone: eu-es-2}, {name: manor-known, id: manor-id, zone: eu-es-3}]
  # CAPIBM deletes subnets in a random order. With twelve, one that stops at the first which is gone is not right by luck.
  - addCluster: {name: guest, vpc: manor, subnets: [{}, {id: manor-id}, {name: manor-named}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}]}
  - expect:
      object: {kind: IBMPowerVSCluster, name: guest}
      cel: >-
        self.status.initialization.provisioned && size(self.status.vpcSubnet) == 14 && self.status.vpcSubnet['manor-known'].id == 'manor-id' &&
        self.status.vpcSubnet.all(name, self.status.vpcSubnet[name].?controllerCreated.orValue(false) == name.startsWith('guest-'))
      within: 2m
  - expect: {object: {kind: CloudLoadBalancer, labels: {}}, count: 1, cel: "size(self.subnets) == 14 && !('manor-unused' in self.subnets)", within: 2m}
  - delete: {object: {kind: Cluster, name: guest}}
  # CAPIBM waits up to a minute after each thing that it deletes.
  - expect: {object: {kind: Cluster, name: guest}, absent: true, within: 10m}
  - expect:
      vpc: manor
      subnets:
        - {name: manor-unused, zone: eu-es-1, adopted: true}
        - {name: manor-named, zone: eu-es-2, adopted: true}
        - {name: manor-known, zone: eu-es-3, adopted: true}
      holds: 1s
