apiVersion: simctl/v1
kind: Scenario
name: class-clusterctl-passes
description: >-
  clusterctl generates a class, then a Cluster in a second namespace and another in a third. Since the class exists,
  it is not generated again.
labels: [periodic, classes]
provider: capv-supervisor
featureGates: {ClusterTopology: true, NamespaceScopedZones: true, RuntimeSDK: true}
steps:
  - addZones: {names: [zone-1, zone-2]}
  - addZones: {names: [zone-3], namespace: team-b}
  - generate:
      path: templates/clusterclass-template-supervisor.yaml
      namespace: cluster-class
      variables: {CLUSTER_CLASS_NAME: quick}
      with: [ClusterClass]
      without: [Cluster]
      edits:
        - {kind: ClusterClass, merge: {spec: {controlPlane: {metadata: {labels: {origin: shared}}}}}}
  - expect:
      object: {kind: ClusterClass, name: quick, namespace: cluster-class}
      cel: self.status.conditions.exists(c, c.type == 'VariablesReady' && c.status == 'True')
      within: 60s
  - generate:
      path: templates/cluster-template-topology-supervisor.yaml
      cluster: web
      classes: {quick: templates/clusterclass-template-supervisor.yaml}
      classNamespace: cluster-class
      variables: {CLUSTER_CLASS_NAME: quick}
      with: [Cluster]
      without: [ClusterClass, VSphereClusterTemplate, VSphereMachineTemplate, KubeadmControlPlaneTemplate, KubeadmConfigTemplate]
      edits:
        # The shipped class cannot make workers, and a simulated cluster runs no add-ons.
        - {kind: Cluster, merge: {spec: {topology: {workers: null}}}}
        - {kind: ClusterResourceSet, omit: true}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], within: 60s}
  - expect:
      object: {kind: KubeadmControlPlane, from: {object: {kind: Cluster, name: web}, path: spec.controlPlaneRef}}
      cel: self.metadata.labels.origin == 'shared'
      within: 60s
  - generate:
      path: templates/cluster-template-topology-supervisor.yaml
      cluster: db
      namespace: team-b
      classes: {quick: templates/clusterclass-template-supervisor.yaml}
      classNamespace: cluster-class
      variables: {CLUSTER_CLASS_NAME: quick}
      with: [Cluster]
      without: [ClusterClass, VSphereClusterTemplate, VSphereMachineTemplate, KubeadmControlPlaneTemplate, KubeadmConfigTemplate]
      edits:
        # The shipped class cannot make workers, and a simulated cluster runs no add-ons.
        - {kind: Cluster, merge: {spec: {topology: {workers: null}}}}
        - {kind: ClusterResourceSet, omit: true}
  - expect: {cluster: db, namespace: team-b, failureDomains: [zone-3], within: 60s}
  - expect:
      object: {kind: KubeadmControlPlane, namespace: team-b, from: {object: {kind: Cluster, name: db, namespace: team-b}, path: spec.controlPlaneRef}}
      cel: self.metadata.labels.origin == 'shared'
      within: 60s
---
apiVersion: simctl/v1
kind: Scenario
name: class-clusterctl-follows
description: >-
  With no class namespace, clusterctl generates the class with the Cluster, in the target namespace, though another
  namespace has a class of that name.
labels: [periodic, classes]
provider: capv-supervisor
featureGates: {ClusterTopology: true, NamespaceScopedZones: true, RuntimeSDK: true}
steps:
  - addZones: {names: [zone-1], namespace: team-b}
  - applyTemplate:
      path: templates/clusterclass-template-supervisor.yaml
      variables: {CLUSTER_CLASS_NAME: quick}
      edits:
        - {kind: ClusterClass, merge: {spec: {controlPlane: {metadata: {labels: {origin: namesake}}}}}}
  - generate:
      path: templates/cluster-template-topology-supervisor.yaml
      cluster: web
      namespace: team-b
      classes: {quick: templates/clusterclass-template-supervisor.yaml}
      variables: {CLUSTER_CLASS_NAME: quick}
      with: [Cluster, ClusterClass, VSphereClusterTemplate, VSphereMachineTemplate, KubeadmControlPlaneTemplate, KubeadmConfigTemplate]
      edits:
        # The shipped class cannot make workers, and a simulated cluster runs no add-ons.
        - {kind: Cluster, merge: {spec: {topology: {workers: null}}}}
        - {kind: ClusterResourceSet, omit: true}
        - {kind: ClusterClass, merge: {spec: {controlPlane: {metadata: {labels: {origin: generated}}}}}}
  - expect:
      object: {kind: ClusterClass, name: quick, namespace: team-b}
      cel: self.status.conditions.exists(c, c.type == 'VariablesReady' && c.status == 'True')
      within: 60s
  - expect: {cluster: web, namespace: team-b, failureDomains: [zone-1], within: 60s}
  - expect:
      object: {kind: KubeadmControlPlane, namespace: team-b, from: {object: {kind: Cluster, name: web, namespace: team-b}, path: spec.controlPlaneRef}}
      cel: self.metadata.labels.origin == 'generated'
      within: 60s
