apiVersion: simctl/v1
kind: Scenario
name: class-move
description: >-
  clusterctl moves a cluster whose class is in another namespace. Its failure domains and its VMs stay as they are,
  and the new management cluster goes on to place a worker.
labels: [periodic, classes, move]
provider: capv-govmomi
featureGates: {ClusterTopology: true}
steps:
  - addZones: {names: [move-a]}
  - addZones: {names: [move-b], patches: {VSphereDeploymentZone: {spec: {controlPlane: false}}}}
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
                    jsonPatches: [{op: add, path: /spec/template/spec/failureDomainSelector, value: {}}]
  - expect: &reconciled
      object: {kind: ClusterClass, name: quick, namespace: cluster-class}
      cel: self.status.conditions.exists(c, c.type == 'VariablesReady' && c.status == 'True')
      within: 60s
  - applyTemplate:
      path: templates/cluster-template-topology.yaml
      cluster: web
      variables: {CLUSTER_CLASS_NAME: quick}
      edits:
        - {kind: Cluster, merge: {spec: {topology: {classRef: {namespace: "${NAMESPACE}-cluster-class"}}}}}
        - {kind: Cluster, json: [{op: add, path: /spec/topology/workers/machineDeployments/0/failureDomain, value: move-b}]}
        # A simulated cluster runs no add-ons.
        - {kind: ClusterResourceSet, omit: true}
  - expect: {cluster: web, machines: {zones: {move-a: 1}}, within: 5m}
  - expect: {noCalls: [{method: CloneVM_Task, zone: move-a}, {method: Destroy_Task}, {method: PowerOffVM_Task}], always: true}
  - move: {}
  - expect: *reconciled
  - expect: {cluster: web, failureDomains: [move-a, move-b], within: 60s}
  - expect: {cluster: web, machines: {zones: {move-a: 1}}, within: 60s}
  - scale: {cluster: web, pool: md-0, replicas: 1}
  - expect: {cluster: web, machines: {zones: {move-a: 1, move-b: 1}}, within: 5m}
  - expect: {vms: {count: 2}, holds: 1s}
