apiVersion: simctl/v1
kind: Scenario
name: capv-zone-namesake-machines
description: A deployment zone should stay while a Machine is in it, whatever the Machines of other namespaces are called.
labels: [periodic, placement, known-bug]
provider: capv-govmomi
steps:
  - addZones: {names: [namesake-a, namesake-b]}
  - addCluster: {name: web, selector: {}}
  - addCluster: {name: web, namespace: team-b}
  # Chance decides which of the two hides the other.
  - apply:
      manifest: |
        apiVersion: v1
        kind: List
        items:
          - &machine
            apiVersion: cluster.x-k8s.io/v1beta2
            kind: Machine
            metadata: {name: namesake, namespace: "${NAMESPACE}-team-b"}
            spec: &spec
              clusterName: web
              failureDomain: namesake-b
              bootstrap: {dataSecretName: none}
              infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachine, name: none}
          - {<<: *machine, metadata: {name: namesake}, spec: {<<: *spec, failureDomain: namesake-a}}
  - expect: {cluster: web, failureDomains: [namesake-a, namesake-b], within: 60s}
  - deleteZones: {names: [namesake-a, namesake-b]}
  - name: the Machines stay while CAPV tries several times
    expect: {object: {kind: Machine, name: namesake}, cel: "!has(self.metadata.deletionTimestamp)", holds: 15s}
  - expect:
      object: {kind: VSphereDeploymentZone, labels: {}}
      count: 2
      cel: has(self.metadata.deletionTimestamp)
      within: 20s
      holds: 2s
      knownBug: CAPV keys the Machines of all namespaces by name alone, so one hides another, and a zone goes while it is in use.
      instead:
        object: {kind: VSphereCluster, name: web}
        cel: "!has(self.status.failureDomains) || size(self.status.failureDomains) < 2"
