apiVersion: simctl/v1
kind: Scenario
name: capo-balancer-subnet-by-name
description: A load balancer should be put on a subnet that is given by a filter, as it is on one given by ID.
labels: [periodic, known-bug]
provider: capo
steps:
  - addZones: {names: [az-1]}
  - addCluster:
      name: web
      patches:
        OpenStackCluster:
          spec:
            controlPlaneEndpoint: null
            apiServerLoadBalancer: {enabled: true, network: {filter: {name: other}}, subnets: [{filter: {name: other-b}}]}
  - expect: {object: &web {kind: OpenStackCluster, name: web}, cel: "self.status.conditions.exists(c, c.type == 'Ready')", within: 60s}
  - expect:
      object: *web
      cel: self.status.apiServerLoadBalancer.loadBalancerNetwork.subnets.map(s, s.name) == ['other-b']
      holds: 1s
      knownBug: resolveLoadBalancerNetwork looks the subnet up, and then compares only the ID in the spec.
      instead: {cel: "self.status.conditions.exists(c, has(c.message) && c.message.contains('no subnet match'))"}
  # The message has a pointer in it, so each reconcile changes the status and causes another.
  - {delete: {object: {kind: Cluster, name: web}}, immediately: true}
  - expect: {object: *web, absent: true, within: 2m}
