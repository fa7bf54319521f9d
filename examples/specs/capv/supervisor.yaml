apiVersion: simctl/v1
kind: Specs
provider: capv-supervisor
featureGates: {ClusterTopology: true, MachineTaintPropagation: true, NamespaceScopedZones: true}
zones: 3
variables: {CLUSTER_CLASS_NAME: quick-start}
flavors:
  default:
    - &default
      path: templates/cluster-template-supervisor.yaml
      edits:
        # It installs the CSI driver and the cloud controller manager, and simulated guests run no Pods.
        - &noAddons {kind: ClusterResourceSet, omit: true}
        # The rollout specs expect these taints.
        - kind: KubeadmControlPlane
          merge:
            spec:
              machineTemplate:
                spec:
                  taints: &taints
                    - {key: pre-existing-always-taint, value: always-value, effect: PreferNoSchedule, propagation: Always}
                    - {key: pre-existing-on-initialization-taint, value: on-initialization-value, effect: PreferNoSchedule, propagation: OnInitialization}
        - {kind: MachineDeployment, merge: {spec: {template: {spec: {failureDomain: "${ZONE_2}", taints: *taints}}}}}
  md-remediation: [*default, {file: health-check.yaml}]
  topology:
    - path: templates/cluster-template-topology-supervisor.yaml
      edits:
        - *noAddons
        - &topology
          kind: Cluster
          json:
            - {op: add, path: /spec/topology/controlPlane/taints, value: *taints}
            - {op: add, path: /spec/topology/workers/machineDeployments/0/taints, value: *taints}
            - {op: add, path: /spec/topology/workers/machineDeployments/0/failureDomain, value: "${ZONE_2}"}
  cross-namespace:
    - path: templates/cluster-template-topology-supervisor.yaml
      edits:
        - *noAddons
        - *topology
        - {kind: Cluster, merge: {spec: {topology: {classRef: {namespace: "${CLUSTER_CLASS_NAMESPACE}"}}}}}
classes:
  quick-start:
    - path: templates/clusterclass-template-supervisor.yaml
      edits:
        - kind: ClusterClass
          json:
            # As shipped it cannot make workers: see the known bug capv-class-workers.
            - {op: test, path: /spec/patches/0/definitions/1/jsonPatches/0/path, value: /spec/template/spec/files}
            - {op: remove, path: /spec/patches/0/definitions/1}
