apiVersion: simctl/v1
kind: Scenario
name: capx-metro-pool-added
description: A pool on a metro that is added to a running cluster should get the metro's virtual HA domain, without which it gets no VM.
labels: [periodic, known-bug]
provider: capx
steps:
  - addZones: {names: [pe-1, pe-2]}
  - addCluster: {name: web, zones: [pe-1]}
  - expect: {cluster: web, failureDomains: [pe-1], within: 60s}
  - apply:
      manifest: |
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: NutanixMetro
        metadata: {name: pair}
        spec: {failureDomains: [{name: pe-1}, {name: pe-2}]}
        ---
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: MachineDeployment
        metadata: {name: batch}
        spec:
          clusterName: web
          replicas: 0
          selector: {matchLabels: {pool: batch}}
          template:
            metadata: {labels: {pool: batch}}
            spec:
              clusterName: web
              failureDomain: NutanixMetro/pair
              bootstrap: {dataSecretName: none}
              infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: NutanixMachineTemplate, name: none}
  - expect:
      object: &domain {kind: NutanixVirtualHADomain, name: web-pair}
      cel: self.status.ready
      within: 20s
      knownBug: reconcileVHADomains reads the cluster's MachineDeployments, and CAPX does not watch them.
      instead: {absent: true}
  - patch: {object: {kind: NutanixCluster, name: web}, merge: {metadata: {annotations: {look-again: "1"}}}}
  - expect: {object: *domain, cel: self.status.ready, within: 60s}
