apiVersion: simctl/v1
kind: Scenario
name: capibm-ownership-lost
description: What CAPIBM made just before a crash should still count as its own, so that it is deleted with the cluster.
labels: [periodic, known-bug]
provider: capibm
steps:
  - crash: {call: CreateResourceInstance}
  - crash: {call: CreateDHCPServer}
  - crash: {call: CreateVPC}
  - crash: {call: CreateSubnet}
  - crash: {call: CreateLoadBalancer}
  - crash: {call: CreateTransitGateway}
  - addCluster: {name: web, subnets: [{name: nodes, zone: eu-es-1}]}
  - expect: {cluster: web, subnets: [{name: nodes, zone: eu-es-1}], within: 5m}
  - expect:
      object: &web {kind: IBMPowerVSCluster, name: web}
      cel: self.status.vpcSubnet.nodes.?controllerCreated.orValue(false)
      holds: 1s
      knownBug: Only the status says what CAPIBM made. ReconcileVPCSubnets finds the subnet by name and adopts it, so DeleteVPCSubnet will skip it.
      instead: {cel: "has(self.status.vpcSubnet.nodes.id) && !self.status.vpcSubnet.nodes.?controllerCreated.orValue(false)"}
  - expect:
      object: *web
      cel: self.status.serviceInstance.?controllerCreated.orValue(false)
      holds: 1s
      knownBug: It adopts the workspace likewise.
      instead: {cel: "has(self.status.serviceInstance.id) && !self.status.serviceInstance.?controllerCreated.orValue(false)"}
  - expect:
      object: *web
      cel: self.status.network.?controllerCreated.orValue(false)
      holds: 1s
      knownBug: It adopts the network likewise.
      instead: {cel: "has(self.status.network.id) && !self.status.network.?controllerCreated.orValue(false)"}
  - expect:
      object: *web
      cel: self.status.dhcpServer.?controllerCreated.orValue(false)
      holds: 1s
      knownBug: It adopts the DHCP server likewise.
      instead: {cel: "has(self.status.dhcpServer.id) && !self.status.dhcpServer.?controllerCreated.orValue(false)"}
  - expect:
      object: *web
      cel: self.status.vpc.?controllerCreated.orValue(false)
      holds: 1s
      knownBug: It adopts the VPC likewise.
      instead: {cel: "has(self.status.vpc.id) && !self.status.vpc.?controllerCreated.orValue(false)"}
  - expect:
      object: *web
      cel: self.status.loadBalancers['web-loadbalancer'].?controllerCreated.orValue(false)
      holds: 1s
      knownBug: It adopts the load balancer likewise.
      instead: {cel: "has(self.status.loadBalancers['web-loadbalancer'].id) && !self.status.loadBalancers['web-loadbalancer'].?controllerCreated.orValue(false)"}
  - expect:
      object: *web
      cel: self.status.transitGateway.?controllerCreated.orValue(false)
      holds: 1s
      knownBug: It adopts the transit gateway likewise.
      instead: {cel: "has(self.status.transitGateway.id) && !self.status.transitGateway.?controllerCreated.orValue(false)"}
