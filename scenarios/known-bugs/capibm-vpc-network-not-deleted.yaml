apiVersion: simctl/v1
kind: Scenario
name: capibm-vpc-network-not-deleted
description: What CAPIBM made for an IBMVPCCluster with spec.network should go with it.
labels: [periodic, known-bug]
provider: capibm
steps:
  - apply:
      manifest: |
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: Cluster
        metadata: {name: east}
        spec:
          infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: IBMVPCCluster, name: east}
        ---
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
        kind: IBMVPCCluster
        metadata: {name: east}
        spec:
          region: us-east
          resourceGroup: ${IBM_RESOURCE_GROUP}
          controlPlaneLoadBalancer: {name: east-lb}
          network: {loadBalancers: [{name: east-lb}]}
  - expect: {object: {kind: IBMVPCCluster, name: east}, cel: self.status.ready, within: 3m}
  - delete: {object: {kind: Cluster, name: east}}
  - expect: {object: {kind: Cluster, name: east}, absent: true, within: 10m}
  - expect:
      object: {kind: CloudVPC, name: east-vpc}
      absent: true
      holds: 1s
      knownBug: reconcileDeleteV2 only removes the finalizer.
      instead: {cel: "self.tags == ['east']"}
