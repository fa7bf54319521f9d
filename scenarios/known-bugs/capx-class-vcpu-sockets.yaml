apiVersion: simctl/v1
kind: Scenario
name: capx-class-vcpu-sockets
description: The vcpuSockets variable of CAPX's shipped class should reach the machine templates.
labels: [periodic, known-bug]
provider: capx
featureGates: {ClusterTopology: true}
steps:
  - applyTemplate: {path: templates/cluster-template-clusterclass.yaml}
  - applyTemplate:
      path: templates/cluster-template-topology.yaml
      cluster: web
      variables: {NUTANIX_MACHINE_VCPU_SOCKET: "6", NUTANIX_MACHINE_VCPU_PER_SOCKET: "3"}
      edits: [{kind: ClusterResourceSet, omit: true}]
  - name: the variable beside it reaches the templates of the control plane and the workers
    expect:
      object: &templates {kind: NutanixMachineTemplate, labels: {cluster.x-k8s.io/cluster-name: web}}
      cel: self.spec.template.spec.vcpusPerSocket == 3
      count: 2
      within: 2m
  - expect:
      object: *templates
      cel: self.spec.template.spec.vcpuSockets == 6
      count: 2
      holds: 1s
      knownBug: The class declares vcpuSockets, and has no patch that uses it.
      instead: {cel: self.spec.template.spec.vcpuSockets == 2}
