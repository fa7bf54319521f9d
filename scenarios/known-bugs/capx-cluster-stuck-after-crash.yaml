apiVersion: simctl/v1
kind: Scenario
name: capx-cluster-stuck-after-crash
description: A deleted cluster should go though CAPX crashed just after it deleted the cluster's credentials.
labels: [periodic, known-bug]
provider: capx
steps:
  - addZones: {names: [pe-1]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [pe-1], within: 60s}
  - crash: {write: delete secrets}
  - delete: {object: {kind: Cluster, name: web}}
  - expect:
      object: {kind: Cluster, name: web}
      absent: true
      within: 30s
      knownBug: reconcileDelete deletes the Secret before the finalizer has gone, and Reconcile gets no further than reconcileCredentialRef without it.
      instead:
        object: {kind: NutanixCluster, name: web}
        cel: self.status.conditions.exists(c, c.type == 'CredentialRefSecretOwnerSet' && c.status == 'False' && c.message.endsWith('not found'))
