apiVersion: simctl/v1
kind: Specs
provider: capx
featureGates: {ClusterTopology: true, MachineTaintPropagation: true}
zones: 3
flavors:
  default:
    - path: templates/cluster-template.yaml
      edits:
        # It installs the cloud controller manager, and simulated guests run no Pods.
        - &noAddons {kind: ClusterResourceSet, omit: true}
        - &zones
          kind: NutanixCluster
          merge: {spec: {controlPlaneFailureDomains: [{name: "${ZONE_1}"}, {name: "${ZONE_2}"}, {name: "${ZONE_3}"}]}}
        - kind: MachineDeployment
          merge: {spec: {template: {spec: {failureDomain: "${ZONE_2}"}}}}
        # The rollout specs expect these. The shipped control plane has them.
        - kind: MachineDeployment
          merge:
            spec:
              template:
                spec:
                  taints: &taints
                    - {key: pre-existing-always-taint, value: always-value, effect: PreferNoSchedule, propagation: Always}
                    - {key: pre-existing-on-initialization-taint, value: on-initialization-value, effect: PreferNoSchedule, propagation: OnInitialization}
  md-remediation:
    - path: templates/cluster-template.yaml
      edits:
        - *noAddons
        - *zones
        # The spec gives a Node the first condition of each health check.
        - kind: MachineHealthCheck
          merge:
            spec:
              maxUnhealthy: 100%
              selector: {matchLabels: {cluster.x-k8s.io/deployment-name: "${CLUSTER_NAME}-wmd"}}
              unhealthyConditions: [{type: Broken, status: "True", timeout: 5s}]
  topology:
    - path: templates/cluster-template-topology.yaml
      edits:
        - *noAddons
        - &topology
          kind: Cluster
          json:
            - {op: add, path: /spec/topology/controlPlane/taints, value: *taints}
            - {op: add, path: /spec/topology/workers/machineDeployments/0/taints, value: *taints}
            - {op: add, path: /spec/topology/workers/machineDeployments/0/failureDomain, value: "${ZONE_2}"}
  cross-namespace:
    - path: templates/cluster-template-topology.yaml
      edits:
        - *noAddons
        - *topology
        - {kind: Cluster, merge: {spec: {topology: {classNamespace: "${CLUSTER_CLASS_NAMESPACE}"}}}}
classes:
  nutanix-quick-start:
    - path: templates/cluster-template-clusterclass.yaml
      edits:
        - kind: NutanixClusterTemplate
          merge:
            spec:
              template:
                spec:
                  failureDomains: null
                  controlPlaneFailureDomains: [{name: "${ZONE_1}"}, {name: "${ZONE_2}"}, {name: "${ZONE_3}"}]
