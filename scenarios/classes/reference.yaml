apiVersion: simctl/v1
kind: Scenario
name: class-namespace-reference
description: >-
  A class reference's namespace may differ from the Cluster's, be the same, or be left empty, which means the same.
labels: [periodic, classes]
provider: capv-supervisor
featureGates: {ClusterTopology: true, NamespaceScopedZones: true, RuntimeSDK: true}
steps:
  - addZones: {names: [zone-1, zone-2]}
  - addZones: {names: [beside-the-class], namespace: cluster-class}
  - applyTemplate:
      path: templates/clusterclass-template-supervisor.yaml
      namespace: cluster-class
      variables: {CLUSTER_CLASS_NAME: quick}
      edits:
        - {kind: ClusterClass, merge: {spec: {controlPlane: {metadata: {labels: {origin: shared}}}}}}
  - applyTemplate:
      path: templates/clusterclass-template-supervisor.yaml
      variables: {CLUSTER_CLASS_NAME: quick}
      edits:
        - {kind: ClusterClass, merge: {spec: {controlPlane: {metadata: {labels: {origin: local}}}}}}
  - expect:
      object: {kind: ClusterClass, name: quick, namespace: cluster-class}
      cel: self.status.conditions.exists(c, c.type == 'VariablesReady' && c.status == 'True')
      within: 60s
  - expect:
      object: {kind: ClusterClass, name: quick}
      cel: self.status.conditions.exists(c, c.type == 'VariablesReady' && c.status == 'True')
      within: 60s
  - addCluster:
      name: different
      class:
        name: quick
        namespace: cluster-class
        variables: {controlPlaneIpAddr: "${ENDPOINT_HOST}", controlPlanePort: "${ENDPOINT_PORT}", kubeVipPodManifest: unused}
      controlPlane: {replicas: 1}
  - addCluster:
      name: same
      class:
        name: quick
        namespace: ${NAMESPACE}
        variables: {controlPlaneIpAddr: "${ENDPOINT_HOST}", controlPlanePort: "${ENDPOINT_PORT}", kubeVipPodManifest: unused}
      controlPlane: {replicas: 1}
  - addCluster:
      name: empty
      class:
        name: quick
        variables: {controlPlaneIpAddr: "${ENDPOINT_HOST}", controlPlanePort: "${ENDPOINT_PORT}", kubeVipPodManifest: unused}
      controlPlane: {replicas: 1}
  - expect:
      object: {kind: KubeadmControlPlane, from: {object: {kind: Cluster, name: different}, path: spec.controlPlaneRef}}
      cel: self.metadata.labels.origin == 'shared'
      within: 60s
  - expect:
      object: {kind: KubeadmControlPlane, from: {object: {kind: Cluster, name: same}, path: spec.controlPlaneRef}}
      cel: self.metadata.labels.origin == 'local'
      within: 60s
  - expect:
      object: {kind: KubeadmControlPlane, from: {object: {kind: Cluster, name: empty}, path: spec.controlPlaneRef}}
      cel: self.metadata.labels.origin == 'local'
      within: 60s
  - expect:
      object: {kind: Cluster, name: same}
      cel: self.spec.topology.classRef.namespace == '${NAMESPACE}'
      within: 60s
  - expect: {cluster: different, failureDomains: [zone-1, zone-2], within: 60s}
  - expect: {cluster: same, failureDomains: [zone-1, zone-2], within: 60s}
  - expect: {cluster: empty, failureDomains: [zone-1, zone-2], within: 60s}
---
apiVersion: simctl/v1
kind: Scenario
name: class-in-use
description: >-
  A class that a Cluster of another namespace uses cannot be deleted until that Cluster is gone. Its unused namesake
  beside the Cluster can.
labels: [periodic, classes]
provider: capv-supervisor
featureGates: {ClusterTopology: true, NamespaceScopedZones: true, RuntimeSDK: true}
steps:
  - addZones: {names: [zone-1]}
  - applyTemplate:
      path: templates/clusterclass-template-supervisor.yaml
      namespace: cluster-class
      variables: {CLUSTER_CLASS_NAME: quick}
  - applyTemplate:
      path: templates/clusterclass-template-supervisor.yaml
      variables: {CLUSTER_CLASS_NAME: quick}
  - expect:
      object: {kind: ClusterClass, name: quick, namespace: cluster-class}
      cel: self.status.conditions.exists(c, c.type == 'VariablesReady' && c.status == 'True')
      within: 60s
  - addCluster:
      name: web
      class:
        name: quick
        namespace: cluster-class
        variables: {controlPlaneIpAddr: "${ENDPOINT_HOST}", controlPlanePort: "${ENDPOINT_PORT}", kubeVipPodManifest: unused}
      controlPlane: {replicas: 1}
  - expect: {cluster: web, failureDomains: [zone-1], within: 60s}
  - delete: {object: {kind: ClusterClass, name: quick, namespace: cluster-class}, rejected: /web}
  - delete: {object: {kind: ClusterClass, name: quick}}
  - expect: {object: {kind: ClusterClass, name: quick}, absent: true}
  - delete: {object: {kind: Cluster, name: web}}
  - expect: {object: {kind: Cluster, name: web}, absent: true, within: 5m}
  - delete: {object: {kind: ClusterClass, name: quick, namespace: cluster-class}}
  - expect: {object: {kind: ClusterClass, name: quick, namespace: cluster-class}, absent: true}
