apiVersion: simctl/v1
kind: Scenario
name: capibm-balancer-subnets-ignored
description: A load balancer of an IBMPowerVSCluster should be on the subnets that it names.
labels: [periodic, known-bug]
provider: capibm
requires: [{kind: IBMPowerVSCluster, field: spec.vpcSubnets}]
steps:
  - addCluster:
      name: web
      subnets: [{name: web-a}, {name: web-b}]
      patches: {IBMPowerVSCluster: {spec: {loadBalancers: [{name: web-lb, public: true, subnets: [{name: web-b}]}]}}}
  - expect:
      object: {kind: CloudLoadBalancer, name: web-lb}
      cel: self.subnets == ['web-b']
      within: 60s
      knownBug: createLoadBalancer takes all the cluster's subnets, and never reads the load balancer's own list.
      instead: {cel: "self.subnets == ['web-a', 'web-b']"}
