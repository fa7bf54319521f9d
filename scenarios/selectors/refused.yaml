apiVersion: simctl/v1
kind: Scenario
name: selector-failure-domain-refused
description: The webhook refuses a VSphereFailureDomain whose types and topology contradict each other.
labels: [pr, selectors]
provider: capv-govmomi
steps:
  - apply:
      rejected: cannot be empty if Hosts is not empty
      manifest: |
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
        kind: VSphereFailureDomain
        metadata: {name: refused}
        spec:
          region: {name: r, type: Datacenter, tagCategory: k8s-region}
          zone: {name: z, type: Datacenter, tagCategory: k8s-zone}
          topology: {datacenter: dc0, hosts: {hostGroupName: h, vmGroupName: v}}
  - apply:
      rejected: region's Failure Domain type cannot be HostGroup
      manifest: |
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
        kind: VSphereFailureDomain
        metadata: {name: refused}
        spec:
          region: {name: r, type: HostGroup, tagCategory: k8s-region}
          zone: {name: z, type: Datacenter, tagCategory: k8s-zone}
          topology: {datacenter: dc0}
  - apply:
      rejected: cannot be nil if zone's Failure Domain type is HostGroup
      manifest: |
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
        kind: VSphereFailureDomain
        metadata: {name: refused}
        spec:
          region: {name: r, type: Datacenter, tagCategory: k8s-region}
          zone: {name: z, type: HostGroup, tagCategory: k8s-zone}
          topology: {datacenter: dc0, computeCluster: c}
  - apply:
      rejected: cannot be nil if region's Failure Domain type is ComputeCluster
      manifest: |
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
        kind: VSphereFailureDomain
        metadata: {name: refused}
        spec:
          region: {name: r, type: ComputeCluster, tagCategory: k8s-region}
          zone: {name: z, type: Datacenter, tagCategory: k8s-zone}
          topology: {datacenter: dc0}
  - apply:
      rejected: cannot be nil if zone's Failure Domain type is ComputeCluster
      manifest: |
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
        kind: VSphereFailureDomain
        metadata: {name: refused}
        spec:
          region: {name: r, type: Datacenter, tagCategory: k8s-region}
          zone: {name: z, type: ComputeCluster, tagCategory: k8s-zone}
          topology: {datacenter: dc0}
  - apply:
      rejected: cannot be set if spec.topology.networkConfigurations
      manifest: |
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
        kind: VSphereFailureDomain
        metadata: {name: refused}
        spec:
          region: {name: r, type: Datacenter, tagCategory: k8s-region}
          zone: {name: z, type: Datacenter, tagCategory: k8s-zone}
          topology: {datacenter: dc0, networks: [a], networkConfigurations: [{networkName: b}]}
  - expect: {object: {kind: VSphereFailureDomain, name: refused}, absent: true}
