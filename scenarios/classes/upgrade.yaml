apiVersion: simctl/v1
kind: Scenario
name: class-upgrade
description: >-
  A Kubernetes upgrade waits for its hook, and then replaces the control plane. At no moment do fewer than three
  Machines run, or is a zone empty while another has two.
labels: [periodic, classes, upgrades]
provider: capv-supervisor
featureGates: {ClusterTopology: true, NamespaceScopedZones: true, RuntimeSDK: true}
steps:
  - addZones: {names: [zone-1, zone-2, zone-3]}
  - addExtension: {name: hooks}
  - expect:
      object: {kind: ExtensionConfig, name: "${NAMESPACE}-hooks"}
      cel: self.status.conditions.exists(c, c.type == 'Discovered' && c.status == 'True')
      within: 60s
  - applyTemplate: {path: templates/clusterclass-template-supervisor.yaml, variables: {CLUSTER_CLASS_NAME: quick}}
  - expect:
      object: {kind: ClusterClass, name: quick}
      cel: self.status.conditions.exists(c, c.type == 'VariablesReady' && c.status == 'True')
      within: 60s
  - addCluster:
      name: web
      class:
        name: quick
        variables: {controlPlaneIpAddr: "${ENDPOINT_HOST}", controlPlanePort: "${ENDPOINT_PORT}", kubeVipPodManifest: unused}
      controlPlane: {replicas: 3}
  - expect: {cluster: web, machines: {count: 3, maxSkew: 0}, within: 6m}
  - expect: {cluster: web, machines: {atLeast: 3, maxSkew: 1}, always: true}
  - fault: {extension: {name: hooks, blocks: BeforeClusterUpgrade}}
  - patch: {object: {kind: Cluster, name: web}, merge: {spec: {topology: {version: v1.36.0}}}}
  - expect: {calls: [{method: BeforeClusterUpgrade}], within: 2m}
  - expect: {object: {kind: KubeadmControlPlane, labels: {}}, cel: self.spec.version == 'v1.35.0', holds: 3s}
  - clearFaults: {}
  - expect:
      object: {kind: Node, cluster: web, labels: {}}
      count: 3
      cel: self.status.nodeInfo.kubeletVersion == 'v1.36.0'
      within: 12m
  - expect: {cluster: web, machines: {count: 3, maxSkew: 0}, within: 12m}
  - expect:
      calls: [{method: BeforeClusterUpgrade}, {method: AfterControlPlaneUpgrade}, {method: AfterClusterUpgrade}]
      within: 12m
---
apiVersion: simctl/v1
kind: Scenario
name: class-upgrade-machine-lost
description: >-
  The first Machine of an upgrade loses its VM. It is remediated, two Machines run throughout, and the upgrade ends
  with one in each zone.
labels: [periodic, classes, upgrades]
provider: capv-supervisor
featureGates: {ClusterTopology: true, NamespaceScopedZones: true, RuntimeSDK: true}
steps:
  - addZones: {names: [zone-1, zone-2, zone-3]}
  - applyTemplate: {path: templates/clusterclass-template-supervisor.yaml, variables: {CLUSTER_CLASS_NAME: quick}}
  - expect:
      object: {kind: ClusterClass, name: quick}
      cel: self.status.conditions.exists(c, c.type == 'VariablesReady' && c.status == 'True')
      within: 60s
  - addCluster:
      name: web
      class:
        name: quick
        variables: {controlPlaneIpAddr: "${ENDPOINT_HOST}", controlPlanePort: "${ENDPOINT_PORT}", kubeVipPodManifest: unused}
      controlPlane: {replicas: 3}
      healthCheck: 5s
  - expect: {cluster: web, machines: {count: 3, maxSkew: 0}, within: 6m}
  - expect: {cluster: web, machines: {atLeast: 2}, always: true}
  - patch: {object: {kind: Cluster, name: web}, merge: {spec: {topology: {version: v1.36.0}}}}
  - expect:
      object: {kind: Machine, pick: newest}
      cel: self.spec.version == 'v1.36.0' && has(self.status.nodeRef)
      within: 5m
  - delete: {object: {kind: CloudVM, pick: newest}}
    immediately: true
  - expect:
      object: {kind: Machine, where: "self.status.conditions.exists(c, c.type == 'HealthCheckSucceeded' && c.status == 'False')"}
      cel: self.spec.version == 'v1.36.0'
      within: 5m
  - expect:
      object: {kind: Node, cluster: web, labels: {}}
      count: 3
      cel: self.status.nodeInfo.kubeletVersion == 'v1.36.0'
      within: 12m
  - expect: {cluster: web, machines: {count: 3, maxSkew: 0}, within: 12m}
  - expect: {vms: {count: 3}, holds: 1s}
