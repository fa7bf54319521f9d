apiVersion: simctl/v1
kind: Scenario
name: class-zones
description: >-
  A pool has its own zones or else its class's, as either is set, changed or removed. The class is in another namespace,
  where it is watched, cannot be deleted, and can be exchanged for one in a third.
labels: [pr, classes]
provider: capo
# It shares the environment of worker-updated-in-place.
featureGates: {ClusterTopology: true, InPlaceUpdates: true, RuntimeSDK: true}
steps:
  - addZones: {names: [az-1, az-2, az-3, az-4]}
  - applyTemplate:
      namespace: first
      variables: {ZONE: az-2}
      # No pinned provider has machine pools, so a machine template stands in for theirs. No pool here has replicas.
      manifest: &class |
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: OpenStackClusterTemplate
        metadata: {name: cluster}
        spec:
          template:
            spec:
              identityRef: {name: cloud-config, cloudName: openstack}
              network: {filter: {name: "${OPENSTACK_NETWORK_NAME}"}}
              disableExternalNetwork: true
              disableAPIServerFloatingIP: true
        ---
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: OpenStackMachineTemplate
        metadata: {name: machine}
        spec: {template: {spec: {flavor: "${OPENSTACK_FLAVOR}", image: {filter: {name: "${OPENSTACK_IMAGE_NAME}"}}}}}
        ---
        apiVersion: controlplane.cluster.x-k8s.io/v1beta2
        kind: KubeadmControlPlaneTemplate
        metadata: {name: control-plane}
        spec: {template: {spec: {kubeadmConfigSpec: {clusterConfiguration: {encryptionAlgorithm: ECDSA-P256}}}}}
        ---
        apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
        kind: KubeadmConfigTemplate
        metadata: {name: worker}
        spec: {template: {spec: {format: cloud-config}}}
        ---
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: ClusterClass
        metadata: {name: shared}
        spec:
          infrastructure: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: OpenStackClusterTemplate, name: cluster}}
          controlPlane:
            templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: control-plane}
            machineInfrastructure: &machine {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: OpenStackMachineTemplate, name: machine}}
          workers:
            machineDeployments:
              - class: zonal
                failureDomain: ${ZONE}
                bootstrap: &bootstrap {templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: worker}}
                infrastructure: *machine
              - {class: plain, bootstrap: *bootstrap, infrastructure: *machine}
            machinePools:
              - {class: zonal, failureDomains: ["${ZONE}"], bootstrap: *bootstrap, infrastructure: *machine}
              - {class: plain, bootstrap: *bootstrap, infrastructure: *machine}
          variables:
            - {name: endpoint, required: true, schema: {openAPIV3Schema: {type: object, properties: {host: {type: string}, port: {type: integer}}}}}
          patches:
            - name: all
              definitions:
                - selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: OpenStackClusterTemplate, matchResources: {infrastructureCluster: true}}
                  jsonPatches: [{op: add, path: /spec/template/spec/controlPlaneEndpoint, valueFrom: {variable: endpoint}}]
                - selector: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, matchResources: {machineDeploymentClass: {names: [plain]}}}
                  jsonPatches:
                    - op: add
                      path: /spec/template/spec/postKubeadmCommands
                      valueFrom: {template: '["{{ .builtin.cluster.topology.classNamespace }}", "{{ .builtin.cluster.topology.classRef.namespace }}"]'}
  - {applyTemplate: {namespace: second, variables: {ZONE: az-4}, manifest: *class}, immediately: true}
  - {applyTemplate: {variables: {ZONE: az-1}, manifest: *class}, immediately: true}
  - expect:
      object: &first {kind: ClusterClass, name: shared, namespace: first}
      cel: self.status.conditions.exists(c, c.type == 'VariablesReady' && c.status == 'True')
      within: 60s
  - addCluster:
      name: web
      class: {name: shared, namespace: first, variables: {endpoint: {host: "${ENDPOINT_HOST}", port: "${ENDPOINT_PORT}"}}}
      controlPlane: {replicas: 1}
      patches:
        Cluster:
          spec:
            topology:
              workers:
                machineDeployments:
                  - {name: a, class: zonal, replicas: 0}
                  - {name: b, class: zonal, replicas: 0, failureDomain: az-3}
                  - {name: c, class: plain, replicas: 0, failureDomain: az-3}
                machinePools:
                  - {name: a, class: zonal, replicas: 0}
                  - {name: b, class: zonal, replicas: 0, failureDomains: [az-3, az-4]}
                  - {name: c, class: plain, replicas: 0, failureDomains: [az-3]}
  - name: a MachineDeployment has its class's zone, unless it names its own
    expect:
      object: &deployments {kind: MachineDeployment, labels: {}}
      count: 3
      cel: >-
        (has(self.spec.template.spec.failureDomain) ? self.spec.template.spec.failureDomain : '') ==
        {'a': 'az-2', 'b': 'az-3', 'c': 'az-3'}[self.metadata.labels['topology.cluster.x-k8s.io/deployment-name']]
      within: 3m
  - name: so has a MachinePool
    expect:
      object: &pools {kind: MachinePool, labels: {}}
      count: 3
      cel: >-
        (has(self.spec.failureDomains) ? self.spec.failureDomains : []) ==
        {'a': ['az-2'], 'b': ['az-3', 'az-4'], 'c': ['az-3']}[self.metadata.labels['topology.cluster.x-k8s.io/pool-name']]
      within: 3m
  - name: a patch can read the namespace of the class
    expect:
      object:
        kind: KubeadmConfigTemplate
        from: {object: {kind: MachineDeployment, labels: {topology.cluster.x-k8s.io/deployment-name: c}}, path: spec.template.spec.bootstrap.configRef}
      cel: self.spec.template.spec.postKubeadmCommands == ['${NAMESPACE}-first', '${NAMESPACE}-first']
      within: 3m
  - expect: {cluster: web, machines: {count: 1}, within: 3m}
  - name: the zones that CAPO gives as a map are always in order on the Cluster
    expect: {object: &web {kind: Cluster, name: web}, cel: "self.status.failureDomains.map(d, d.name) == ['az-1', 'az-2', 'az-3', 'az-4']", always: true}
  - patch:
      object: *web
      merge:
        spec:
          topology:
            workers:
              machineDeployments:
                - {name: a, class: zonal, replicas: 0, failureDomain: az-3}
                - {name: b, class: zonal, replicas: 0}
                - {name: c, class: plain, replicas: 0}
              machinePools:
                - {name: a, class: zonal, replicas: 0, failureDomains: [az-3]}
                - {name: b, class: zonal, replicas: 0}
                - {name: c, class: plain, replicas: 0}
    immediately: true
  - name: a MachineDeployment whose zone is removed from the topology has its class's, or none
    expect:
      object: *deployments
      count: 3
      cel: >-
        (has(self.spec.template.spec.failureDomain) ? self.spec.template.spec.failureDomain : '') ==
        {'a': 'az-3', 'b': 'az-2', 'c': ''}[self.metadata.labels['topology.cluster.x-k8s.io/deployment-name']]
      within: 60s
  - name: so has a MachinePool
    expect:
      object: *pools
      count: 3
      cel: >-
        (has(self.spec.failureDomains) ? self.spec.failureDomains : []) ==
        {'a': ['az-3'], 'b': ['az-2'], 'c': []}[self.metadata.labels['topology.cluster.x-k8s.io/pool-name']]
      within: 60s
  - patch:
      object: *first
      merge:
        spec:
          workers:
            machineDeployments:
              - &zonal
                class: zonal
                bootstrap: {templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: worker}}
                infrastructure: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: OpenStackMachineTemplate, name: machine}}
              - {<<: *zonal, class: plain, failureDomain: az-4}
            machinePools: [*zonal, {<<: *zonal, class: plain, failureDomains: [az-2, az-4]}]
  - name: only a watch on classes of other namespaces can tell the Cluster
    expect:
      object: *deployments
      count: 3
      cel: >-
        (has(self.spec.template.spec.failureDomain) ? self.spec.template.spec.failureDomain : '') ==
        {'a': 'az-3', 'b': '', 'c': 'az-4'}[self.metadata.labels['topology.cluster.x-k8s.io/deployment-name']]
      within: 20s
  - expect:
      object: *pools
      count: 3
      cel: >-
        (has(self.spec.failureDomains) ? self.spec.failureDomains : []) ==
        {'a': ['az-3'], 'b': [], 'c': ['az-2', 'az-4']}[self.metadata.labels['topology.cluster.x-k8s.io/pool-name']]
      within: 20s
  - name: the class cannot lose a pool's class that is in use
    patch: {object: *first, merge: {spec: {workers: {machinePools: [*zonal]}}}, rejected: is used by Cluster}
    immediately: true
  - name: the class cannot be deleted while it is in use
    delete: {object: *first, rejected: /web}
    immediately: true
  - name: rebase to the class in a third namespace
    patch: {object: *web, merge: {spec: {topology: {classRef: {namespace: "${NAMESPACE}-second"}}}}}
    immediately: true
  - expect:
      object: *deployments
      count: 3
      cel: >-
        (has(self.spec.template.spec.failureDomain) ? self.spec.template.spec.failureDomain : '') ==
        {'a': 'az-3', 'b': 'az-4', 'c': ''}[self.metadata.labels['topology.cluster.x-k8s.io/deployment-name']]
      within: 60s
  - name: the first class is free now, though the Cluster uses one of its name
    delete: {object: *first}
  - name: rebase to the class beside the Cluster
    patch: {object: *web, merge: {spec: {topology: {classRef: {namespace: null}}}}}
    immediately: true
  - expect:
      object: *deployments
      count: 3
      cel: >-
        (has(self.spec.template.spec.failureDomain) ? self.spec.template.spec.failureDomain : '') ==
        {'a': 'az-3', 'b': 'az-1', 'c': ''}[self.metadata.labels['topology.cluster.x-k8s.io/deployment-name']]
      within: 60s
