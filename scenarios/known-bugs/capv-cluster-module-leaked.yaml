apiVersion: simctl/v1
kind: Scenario
name: capv-cluster-module-leaked
description: With NodeAntiAffinity, a pool should get one cluster module, even if CAPV's cache is slow to show it.
labels: [periodic, known-bug]
provider: capv-govmomi
featureGates: {NodeAntiAffinity: true}
waive: {deletions-finish: The last expectation judges the modules.}
steps:
  - addCluster: {name: web, controlPlane: {replicas: 1}, workers: [{name: jobs, replicas: 0}]}
  - expect: {cluster: web, machines: {count: 1}, within: 3m}
  - fault: {api: {manager: capv, kind: VSphereCluster, delayEvents: 20s}}
  - apply:
      manifest: |
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: MachineDeployment
        metadata: {name: more}
        spec:
          clusterName: web
          replicas: 0
          template:
            spec:
              clusterName: web
              bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: web-jobs}}
              infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachineTemplate, name: web-jobs}
  - expect: {object: {kind: VSphereCluster, name: web}, cel: size(self.spec.clusterModules) == 3, within: 60s}
  - name: have the cluster reconciled before CAPV has seen its own write
    patch: {object: {kind: Cluster, name: web}, merge: {metadata: {annotations: {look-again: "1"}}}}
    immediately: true
  - clearFaults: {after: 10s}
  - delete: {object: {kind: Cluster, name: web}}
  - expect: {object: {kind: Cluster, name: web}, absent: true, within: 3m}
  - expect:
      object: {kind: CloudClusterModule, labels: {}}
      absent: true
      within: 3m
      knownBug: CAPV knows its modules only from the cached spec.clusterModules, so it makes another and overwrites the first one's ID.
      instead: {cel: size(self.members) == 0}
