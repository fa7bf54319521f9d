apiVersion: simctl/v1
kind: Scenario
name: capv-unpause
description: A Zone added while the Cluster is paused should be offered when it is unpaused.
labels: [periodic, known-bug]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-1]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [zone-1], within: 60s}
  - patch: {object: {kind: Cluster, name: web}, merge: {spec: {paused: true}}}
  - expect:
      object: {kind: Cluster, name: web}
      cel: &paused self.status.conditions.exists(c, c.type == 'Paused' && c.status == 'True')
  - addZones: {names: [zone-2]}
  - expect: {object: {kind: VSphereCluster, name: web}, cel: *paused}
  - patch: {object: {kind: Cluster, name: web}, merge: {spec: {paused: false}}}
  - expect:
      cluster: web
      failureDomains: [zone-1, zone-2]
      within: 10s
      knownBug: In supervisor mode CAPV does not watch Clusters, so it misses the unpausing.
      instead: {failureDomains: [zone-1]}
  - name: any write to the VSphereCluster cures it, so the cause is a missing watch
    patch:
      object: {kind: VSphereCluster, name: web}
      merge: {metadata: {annotations: {nudge: "1"}}}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], within: 10s}
