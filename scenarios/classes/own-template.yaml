apiVersion: simctl/v1
kind: Scenario
name: own-template
description: A template that no provider ships, with a variable of its own, gives a Machine in the zone that it selects.
labels: [periodic, classes]
provider: capv-govmomi
steps:
  - addZones: {names: [own-gold], labels: {tier: gold}}
  - addZones: {names: [own-bronze], labels: {tier: bronze}}
  - applyTemplate:
      cluster: web
      variables: {TIER: gold}
      # Beside a scenario of yours, this would be a file or a kustomization: see examples/templates.
      manifest: |
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: Cluster
        metadata: {name: "${CLUSTER_NAME}"}
        spec:
          controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: "${CLUSTER_NAME}"}
          infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereCluster, name: "${CLUSTER_NAME}"}
        ---
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
        kind: VSphereCluster
        metadata: {name: "${CLUSTER_NAME}"}
        spec:
          server: ${VSPHERE_SERVER}
          thumbprint: ${VSPHERE_TLS_THUMBPRINT}
          controlPlaneEndpoint:
            host: ${CONTROL_PLANE_ENDPOINT_IP}
            port: ${CONTROL_PLANE_ENDPOINT_PORT:=6443}
          failureDomainSelector: {matchLabels: {tier: "${TIER}"}}
        ---
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
        kind: VSphereMachineTemplate
        metadata: {name: "${CLUSTER_NAME}"}
        spec:
          template:
            spec:
              server: ${VSPHERE_SERVER}
              thumbprint: ${VSPHERE_TLS_THUMBPRINT}
              template: ${VSPHERE_TEMPLATE}
              network: {devices: [{networkName: "${VSPHERE_NETWORK}", dhcp4: true}]}
        ---
        apiVersion: controlplane.cluster.x-k8s.io/v1beta2
        kind: KubeadmControlPlane
        metadata: {name: "${CLUSTER_NAME}"}
        spec:
          replicas: ${CONTROL_PLANE_MACHINE_COUNT}
          version: ${KUBERNETES_VERSION}
          kubeadmConfigSpec: {clusterConfiguration: {encryptionAlgorithm: ECDSA-P256}}
          machineTemplate:
            spec:
              infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachineTemplate, name: "${CLUSTER_NAME}"}
  - expect: {cluster: web, failureDomains: [own-gold], within: 60s}
  - expect: {cluster: web, machines: {zones: {own-gold: 1}}, within: 3m}
