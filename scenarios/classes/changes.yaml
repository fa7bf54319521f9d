apiVersion: simctl/v1
kind: Scenario
name: class-control-plane-changed
description: >-
  An edit to the control-plane template of a class in another namespace replaces the control plane, which stays spread
  over the Cluster's Zones.
labels: [periodic, classes]
provider: capv-supervisor
featureGates: {ClusterTopology: true, NamespaceScopedZones: true, RuntimeSDK: true}
steps:
  - addZones: {names: [zone-1, zone-2, zone-3]}
  - addZones: {names: [beside-the-class], namespace: cluster-class}
  - applyTemplate:
      path: templates/clusterclass-template-supervisor.yaml
      namespace: cluster-class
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
      controlPlane: {replicas: 3}
  - expect: {cluster: web, machines: {role: controlPlane, zones: {zone-1: 1, zone-2: 1, zone-3: 1}}, within: 6m}
  - name: a control-plane template is immutable, so make an edited copy
    applyTemplate:
      path: templates/clusterclass-template-supervisor.yaml
      namespace: cluster-class
      variables: {CLUSTER_CLASS_NAME: edited}
      edits:
        - {kind: ClusterClass, omit: true}
        - {kind: KubeadmControlPlaneTemplate, merge: {spec: {template: {spec: {kubeadmConfigSpec: {postKubeadmCommands: [echo edited]}}}}}}
  - patch:
      object: {kind: ClusterClass, name: quick, namespace: cluster-class}
      merge: {spec: {controlPlane: {templateRef: {name: edited-controlplane}}}}
  - expect: {cluster: web, machines: {role: controlPlane, zones: {zone-1: 1, zone-2: 1, zone-3: 1}, replaced: true, onlyEverIn: [zone-1, zone-2, zone-3]}, within: 15m}
  - expect:
      object: {kind: KubeadmConfig, from: {object: {kind: Machine, labels: {}}, path: spec.bootstrap.configRef}}
      count: 3
      cel: self.spec.postKubeadmCommands == ['echo edited']
      within: 15m
---
apiVersion: simctl/v1
kind: Scenario
name: class-workers-changed
description: >-
  Changes across namespaces reach a cluster's workers: an edit to their bootstrap template, a rebase to a class with
  another label, and a pool's removal. The control plane stays in the Cluster's Zones.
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
        # The shipped class cannot make workers; see capv-class-workers.
        - {kind: ClusterClass, json: [{op: replace, path: /spec/patches/0/definitions/1/jsonPatches/0/value, value: [{path: /etc/worker, content: worker}]}]}
        - {kind: ClusterClass, json: [{op: add, path: /spec/workers/machineDeployments/0/metadata, value: {labels: {tier: bronze}}}]}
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
        - {name: a, class: quick-worker, replicas: 1, failureDomain: zone-1}
        - {name: b, class: quick-worker, replicas: 1, failureDomain: zone-2}
  - expect: {cluster: web, machines: {count: 3, in: [zone-1, zone-2]}, within: 6m}

  - name: edit the workers' bootstrap template
    patch:
      object: {kind: KubeadmConfigTemplate, name: quick-worker-bootstrap-template, namespace: cluster-class}
      merge: {spec: {template: {spec: {postKubeadmCommands: [echo edited]}}}}
  # The Cluster API book, "Changing a ClusterClass": a template that is edited in place is not watched.
  - name: have the cluster reconciled
    patch: {object: {kind: Cluster, name: web}, merge: {metadata: {annotations: {example.com/reconcile: now}}}}
  - expect: {cluster: web, machines: {role: worker, zones: {zone-1: 1, zone-2: 1}, replaced: true}, within: 6m}
  - expect:
      object: {kind: KubeadmConfig, from: {object: {kind: Machine, labels: {topology.cluster.x-k8s.io/deployment-name: a}}, path: spec.bootstrap.configRef}}
      cel: self.spec.postKubeadmCommands == ['echo edited']
      within: 6m
  - expect:
      object: {kind: MachineDeployment, labels: {}}
      count: 2
      cel: self.metadata.labels.tier == 'bronze'
      within: 6m

  - applyTemplate:
      path: templates/clusterclass-template-supervisor.yaml
      namespace: next
      variables: {CLUSTER_CLASS_NAME: quick}
      edits:
        # The shipped class cannot make workers; see capv-class-workers.
        - {kind: ClusterClass, json: [{op: replace, path: /spec/patches/0/definitions/1/jsonPatches/0/value, value: [{path: /etc/worker, content: worker}]}]}
        - {kind: ClusterClass, json: [{op: add, path: /spec/workers/machineDeployments/0/metadata, value: {labels: {tier: gold}}}]}
        # With the same bootstrap data, the rebase replaces no Machine.
        - {kind: KubeadmConfigTemplate, merge: {spec: {template: {spec: {postKubeadmCommands: [echo edited]}}}}}
  - expect:
      object: {kind: ClusterClass, name: quick, namespace: next}
      cel: self.status.conditions.exists(c, c.type == 'VariablesReady' && c.status == 'True')
      within: 60s
  - name: rebase to the class in a third namespace
    patch: {object: {kind: Cluster, name: web}, merge: {spec: {topology: {classRef: {namespace: "${NAMESPACE}-next"}}}}}
  - expect:
      object: {kind: Machine, labels: {tier: gold}}
      count: 2
      cel: self.status.phase == 'Running'
      within: 3m

  - name: remove pool b
    patch:
      object: {kind: Cluster, name: web}
      merge: {spec: {topology: {workers: {machineDeployments: [{name: a, class: quick-worker, replicas: 1, failureDomain: zone-1}]}}}}
  - expect: {object: {kind: MachineDeployment, labels: {topology.cluster.x-k8s.io/deployment-name: b}}, absent: true, within: 5m}
  - expect: {cluster: web, machines: {role: worker, zones: {zone-1: 1}}, within: 5m}
  - expect: {vms: {count: 2}, within: 5m}
  - expect: {cluster: web, machines: {role: controlPlane, count: 1, onlyEverIn: [zone-1, zone-2]}, holds: 1s}
