apiVersion: simctl/v1
kind: Scenario
name: capx-clusterclass-changes
description: A cluster made from CAPX's shipped class keeps its placement through template changes and a rebase, and leaves no VM.
labels: [periodic, classes]
provider: capx
featureGates: {ClusterTopology: true}
steps:
  - addZones: {names: [pe-1, pe-2]}
  - applyTemplate:
      path: &class templates/cluster-template-clusterclass.yaml
  - applyTemplate:
      path: templates/cluster-template-topology.yaml
      cluster: web
      variables: {WORKER_MACHINE_COUNT: "1"}
      edits:
        # It installs the cloud controller manager, and simulated guests run no Pods.
        - {kind: ClusterResourceSet, omit: true}
        - kind: Cluster
          json:
            - {op: add, path: /spec/topology/workers/machineDeployments/0/failureDomain, value: pe-2}
            - op: add
              path: /spec/topology/variables/-
              value:
                name: failureDomains
                value:
                  - {name: pe-1, controlPlane: true, cluster: {type: name, name: pe-1}, subnets: [{type: name, name: pe-1-subnet}]}
                  - {name: pe-2, controlPlane: false, cluster: {type: name, name: pe-2}, subnets: [{type: name, name: pe-2-subnet}]}
  - expect: {cluster: web, failureDomains: [pe-1, pe-2], within: 2m}
  - expect: {cluster: web, machines: {role: controlPlane, zones: {pe-1: 1}}, within: 5m}
  - expect: {cluster: web, machines: {role: worker, zones: {pe-2: 1}}, within: 5m}

  # Templates are not changed in place: the class is pointed at a changed copy.
  - name: change the control-plane template
    applyTemplate:
      path: *class
      edits:
        - &newControlPlane
          kind: KubeadmControlPlaneTemplate
          merge: {metadata: {name: control-plane-2}, spec: {template: {spec: {kubeadmConfigSpec: {verbosity: 4}}}}}
        - &useControlPlane {kind: ClusterClass, merge: {spec: {controlPlane: {ref: {name: control-plane-2}}}}}
  - expect: {cluster: web, machines: {role: controlPlane, zones: {pe-1: 1}, replaced: true}, within: 6m}
  - expect:
      object: {kind: KubeadmConfig, labels: {cluster.x-k8s.io/control-plane: ""}}
      cel: self.spec.verbosity == 4
      count: 1
      within: 6m

  - name: change the worker bootstrap template
    applyTemplate:
      path: *class
      edits:
        - *newControlPlane
        - *useControlPlane
        - &newBootstrap
          kind: KubeadmConfigTemplate
          merge: {metadata: {name: worker-2}, spec: {template: {spec: {verbosity: 5}}}}
        - &useBootstrap
          kind: ClusterClass
          json: [{op: replace, path: /spec/workers/machineDeployments/0/template/bootstrap/ref/name, value: worker-2}]
  - expect: {cluster: web, machines: {role: worker, zones: {pe-2: 1}, replaced: true}, within: 5m}
  - expect:
      object: {kind: KubeadmConfig, labels: &workers {topology.cluster.x-k8s.io/deployment-name: md-0}}
      cel: self.spec.verbosity == 5
      count: 1
      within: 5m

  - name: add a class with another worker label
    applyTemplate:
      path: *class
      edits:
        - *newControlPlane
        - *useControlPlane
        - *newBootstrap
        - *useBootstrap
        - kind: ClusterClass
          json:
            - {op: replace, path: /metadata/name, value: relabelled}
            - {op: add, path: /spec/workers/machineDeployments/0/template/metadata, value: {labels: {tier: batch}}}
  - expect:
      object: {kind: ClusterClass, name: relabelled}
      cel: self.status.conditions.exists(c, c.type == 'VariablesReady' && c.status == 'True')
      within: 60s
  - name: rebase
    patch: {object: {kind: Cluster, name: web}, merge: {spec: {topology: {classRef: {name: relabelled}}}}}
  - expect: {object: {kind: Machine, labels: *workers}, cel: self.metadata.labels.tier == 'batch', count: 1, within: 2m}
  - expect: {cluster: web, machines: {zones: {pe-1: 1, pe-2: 1}}, within: 2m}

  - name: remove the worker pool
    patch: {object: {kind: Cluster, name: web}, merge: {spec: {topology: {workers: null}}}}
  - expect: {object: {kind: MachineDeployment, labels: {}}, absent: true, within: 4m}
  - expect: {vms: {zones: {pe-1: 1}}, within: 4m}

  - delete: {object: {kind: Cluster, name: web}}
  - expect: {object: {kind: Cluster, name: web}, absent: true, within: 5m}
  - expect: {vms: {count: 0}, holds: 1s}
