apiVersion: simctl/v1
kind: Scenario
name: class-cross-namespace
description: >-
  A Cluster uses a class of another namespace, and not its namesake beside it. What is generated is in the Cluster's
  namespace, and its failure domains are the Zones there.
labels: [pr, classes]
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
        - kind: ClusterClass
          json:
            # The shipped class cannot make workers; see capv-class-workers.
            - {op: replace, path: /spec/patches/0/definitions/1/jsonPatches/0/value, value: [{path: /etc/worker, content: worker}]}
            - {op: add, path: /spec/workers/machineDeployments/0/failureDomain, value: zone-1}
  - applyTemplate:
      path: templates/clusterclass-template-supervisor.yaml
      variables: {CLUSTER_CLASS_NAME: quick}
      edits:
        - {kind: ClusterClass, merge: {spec: {controlPlane: {metadata: {labels: {origin: namesake}}}}}}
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
      workers:
        - {name: plain, class: quick-worker, replicas: 0}
        - {name: own, class: quick-worker, replicas: 0, failureDomain: zone-2}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], within: 60s}
  - name: a pool has its class's zone, unless it names its own
    expect:
      object: {kind: MachineDeployment, labels: {}}
      count: 2
      cel: >-
        self.spec.template.spec.failureDomain ==
        {'plain': 'zone-1', 'own': 'zone-2'}[self.metadata.labels['topology.cluster.x-k8s.io/deployment-name']]
      within: 60s
  - expect:
      object: {kind: KubeadmControlPlane, from: {object: {kind: Cluster, name: web}, path: spec.controlPlaneRef}}
      cel: self.metadata.labels.origin == 'shared'
      within: 60s
  - expect:
      object: {kind: VSphereMachineTemplate, labels: {topology.cluster.x-k8s.io/owned: ""}}
      cel: self.metadata.annotations['cluster.x-k8s.io/cloned-from-name'] in ['quick-template', 'quick-worker-machinetemplate']
      within: 60s
  - expect: {object: {kind: VSphereCluster, namespace: cluster-class, labels: {topology.cluster.x-k8s.io/owned: ""}}, absent: true, holds: 200ms}
  - expect: {object: {kind: KubeadmControlPlane, namespace: cluster-class, labels: {topology.cluster.x-k8s.io/owned: ""}}, absent: true, holds: 200ms}
  - expect: {object: {kind: VSphereMachineTemplate, namespace: cluster-class, labels: {topology.cluster.x-k8s.io/owned: ""}}, absent: true, holds: 200ms}
---
apiVersion: simctl/v1
kind: Scenario
name: class-cross-namespace-govmomi
description: >-
  CAPV's topology template, with its class in another namespace and a selector patched in, gives running Machines in
  the selected zones. Nothing is generated beside the class.
labels: [periodic, classes]
provider: capv-govmomi
featureGates: {ClusterTopology: true}
steps:
  - addZones: {names: [class-a, class-b, class-c], labels: {tier: gold}}
  - addZones: {names: [class-other]}
  - applyTemplate:
      path: templates/clusterclass-template.yaml
      namespace: cluster-class
      variables: {CLUSTER_CLASS_NAME: quick}
      edits:
        # The shipped class cannot make workers; see capv-class-workers.
        - {kind: ClusterClass, json: [{op: replace, path: /spec/patches/0/definitions/1/jsonPatches/0/value, value: [{path: /etc/worker, content: worker}]}]}
        # This comes last, because a shipped patch overwrites the whole spec.
        - kind: ClusterClass
          json:
            - op: add
              path: /spec/patches/-
              value:
                name: selector
                definitions:
                  - selector:
                      apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
                      kind: VSphereClusterTemplate
                      matchResources: {infrastructureCluster: true}
                    jsonPatches:
                      - {op: add, path: /spec/template/spec/failureDomainSelector, value: {matchLabels: {tier: gold}}}
  - expect:
      object: {kind: ClusterClass, name: quick, namespace: cluster-class}
      cel: self.status.conditions.exists(c, c.type == 'VariablesReady' && c.status == 'True')
      within: 60s
  - applyTemplate:
      path: templates/cluster-template-topology.yaml
      cluster: web
      variables: {CLUSTER_CLASS_NAME: quick, CONTROL_PLANE_MACHINE_COUNT: 3, WORKER_MACHINE_COUNT: 1}
      edits:
        - {kind: Cluster, merge: {spec: {topology: {classRef: {namespace: "${NAMESPACE}-cluster-class"}}}}}
        - {kind: Cluster, json: [{op: add, path: /spec/topology/workers/machineDeployments/0/failureDomain, value: class-b}]}
        # A simulated cluster runs no add-ons.
        - {kind: ClusterResourceSet, omit: true}
  - expect: {cluster: web, failureDomains: [class-a, class-b, class-c], within: 60s}
  - expect: {cluster: web, machines: {role: controlPlane, zones: {class-a: 1, class-b: 1, class-c: 1}}, within: 6m}
  - expect: {cluster: web, machines: {pool: md-0, zones: {class-b: 1}}, within: 6m}
  - expect: {object: {kind: VSphereCluster, labels: {topology.cluster.x-k8s.io/owned: ""}}, count: 1, cel: "true", holds: 200ms}
  - expect: {object: {kind: KubeadmControlPlane, labels: {topology.cluster.x-k8s.io/owned: ""}}, count: 1, cel: "true", holds: 200ms}
  - expect: {object: {kind: VSphereMachineTemplate, labels: {topology.cluster.x-k8s.io/owned: ""}}, count: 2, cel: "true", holds: 200ms}
  - expect: {object: {kind: MachineDeployment, labels: {topology.cluster.x-k8s.io/owned: ""}}, count: 1, cel: "true", holds: 200ms}
  - expect: {object: {kind: KubeadmConfigTemplate, labels: {topology.cluster.x-k8s.io/owned: ""}}, count: 1, cel: "true", holds: 200ms}
  - expect: {object: {kind: VSphereCluster, namespace: cluster-class, labels: {topology.cluster.x-k8s.io/owned: ""}}, absent: true, holds: 200ms}
  - expect: {object: {kind: KubeadmControlPlane, namespace: cluster-class, labels: {topology.cluster.x-k8s.io/owned: ""}}, absent: true, holds: 200ms}
  - expect: {object: {kind: VSphereMachineTemplate, namespace: cluster-class, labels: {topology.cluster.x-k8s.io/owned: ""}}, absent: true, holds: 200ms}
  - expect: {object: {kind: MachineDeployment, namespace: cluster-class, labels: {topology.cluster.x-k8s.io/owned: ""}}, absent: true, holds: 200ms}
  - expect: {object: {kind: KubeadmConfigTemplate, namespace: cluster-class, labels: {topology.cluster.x-k8s.io/owned: ""}}, absent: true, holds: 200ms}
  - expect: {object: {kind: Machine, namespace: cluster-class, labels: {topology.cluster.x-k8s.io/owned: ""}}, absent: true, holds: 200ms}
