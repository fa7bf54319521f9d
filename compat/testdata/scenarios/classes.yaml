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
---
apiVersion: simctl/v1
kind: Scenario
name: class-extension
description: >-
  A runtime extension patches the templates of a class in another namespace, and its lifecycle hooks are called for
  the Cluster, in order. A hook that blocks holds up creation and deletion.
labels: [periodic, classes]
provider: capv-supervisor
featureGates: {ClusterTopology: true, NamespaceScopedZones: true, RuntimeSDK: true}
steps:
  - addZones: {names: [zone-1, zone-2]}
  - addZones: {names: [beside-the-class], namespace: cluster-class}
  - addExtension:
      name: hooks
      edits:
        - {kind: KubeadmControlPlaneTemplate, merge: {spec: {template: {spec: {kubeadmConfigSpec: {postKubeadmCommands: [echo patched]}}}}}}
  - expect:
      object: {kind: ExtensionConfig, name: "${NAMESPACE}-hooks"}
      cel: self.status.conditions.exists(c, c.type == 'Discovered' && c.status == 'True')
      within: 60s
  - applyTemplate:
      path: templates/clusterclass-template-supervisor.yaml
      namespace: cluster-class
      variables: {CLUSTER_CLASS_NAME: quick}
      edits:
        - kind: ClusterClass
          json: [{op: add, path: /spec/patches/-, value: {name: external, external: {generatePatchesExtension: "generate-patches.${NAMESPACE}-hooks"}}}]
  - expect:
      object: {kind: ClusterClass, name: quick, namespace: cluster-class}
      cel: self.status.conditions.exists(c, c.type == 'VariablesReady' && c.status == 'True')
      within: 60s
  - fault: {extension: {name: hooks, blocks: BeforeClusterCreate}}
  - addCluster:
      name: web
      class:
        name: quick
        namespace: cluster-class
        variables: {controlPlaneIpAddr: "${ENDPOINT_HOST}", controlPlanePort: "${ENDPOINT_PORT}", kubeVipPodManifest: unused}
      controlPlane: {replicas: 1}
  - expect: {calls: [{method: BeforeClusterCreate, target: "${NAMESPACE}/web"}], within: 60s}
  - expect: {object: {kind: VSphereCluster, labels: {}}, absent: true, holds: 3s}
  - clearFaults: {}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], within: 60s}
  - expect:
      object: {kind: KubeadmControlPlane, from: {object: {kind: Cluster, name: web}, path: spec.controlPlaneRef}}
      cel: self.spec.kubeadmConfigSpec.postKubeadmCommands == ['echo patched']
      within: 60s
  - expect: {cluster: web, machines: {role: controlPlane, count: 1, in: [zone-1, zone-2]}, within: 5m}
  - expect: {calls: [{method: AfterControlPlaneInitialized, target: "${NAMESPACE}/web"}], within: 5m}
  - fault: {extension: {name: hooks, blocks: BeforeClusterDelete}}
  - delete: {object: {kind: Cluster, name: web}}
  - expect:
      calls:
        - {method: BeforeClusterCreate, target: "${NAMESPACE}/web"}
        - {method: GeneratePatches, target: "${NAMESPACE}/web"}
        - {method: AfterControlPlaneInitialized, target: "${NAMESPACE}/web"}
        - {method: BeforeClusterDelete, target: "${NAMESPACE}/web"}
      within: 60s
  - expect: {object: {kind: KubeadmControlPlane, labels: {}}, cel: "!has(self.metadata.deletionTimestamp)", holds: 3s}
  - clearFaults: {}
  - expect: {object: {kind: Cluster, name: web}, absent: true, within: 5m}
