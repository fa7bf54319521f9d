apiVersion: simctl/v1
kind: Scenario
name: capv-class-workers-govmomi
description: CAPV's class for govmomi mode, as shipped, should be able to make a worker pool.
labels: [periodic, known-bug, classes]
provider: capv-govmomi
featureGates: {ClusterTopology: true}
steps:
  - applyTemplate:
      path: templates/clusterclass-template.yaml
      variables: {CLUSTER_CLASS_NAME: quick}
  - expect:
      object: {kind: ClusterClass, name: quick}
      cel: self.status.conditions.exists(c, c.type == 'VariablesReady' && c.status == 'True')
      within: 60s
  - applyTemplate:
      path: templates/cluster-template-topology.yaml
      cluster: web
      variables: {CLUSTER_CLASS_NAME: quick, WORKER_MACHINE_COUNT: 1}
      edits: [{kind: ClusterResourceSet, omit: true}]
  # While the control plane starts, the pool is put off, and that replaces the error in the condition.
  - expect: {cluster: web, machines: {role: controlPlane, count: 1}, within: 3m}
  - name: Cluster API has made the pool, or has been refused for the empty list
    expect:
      object: {kind: Cluster, name: web}
      cel: self.status.conditions.exists(c, c.type == 'TopologyReconciled' && (c.status == 'True' || c.message.contains('spec.template.spec.files')))
      within: 60s
  - expect:
      object: {kind: MachineDeployment, labels: {}}
      cel: "true"
      holds: 1s
      knownBug: "a patch of the class sets files: [], which the KubeadmConfigTemplate CRD refuses"
      instead:
        object: {kind: Cluster, name: web}
        cel: self.status.conditions.exists(c, c.type == 'TopologyReconciled' && c.message.contains('spec.template.spec.files'))
