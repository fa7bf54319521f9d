apiVersion: simctl/v1
kind: Scenario
name: capo-server-error-is-final
description: A Machine that has a Node should be ready again once its server has recovered from ERROR.
labels: [periodic, known-bug]
provider: capo
steps:
  - addZones: {names: [az-1]}
  - addCluster: {name: web, controlPlane: {replicas: 1}}
  - expect: {cluster: web, machines: {zones: {az-1: 1}}, within: 3m}
  - fault: {serverError: {prefix: web-}}
  # Nothing tells CAPO of a change in Nova.
  - patch: {object: &server {kind: OpenStackServer, labels: {}}, merge: {metadata: {annotations: {look-again: "1"}}}}
  - expect: {object: *server, cel: self.status.instanceState == 'ERROR'}
  - clearFaults: {}
  - expect: {object: {kind: CloudServer, labels: {}}, cel: self.status == 'ACTIVE'}
  - patch: {object: *server, merge: {metadata: {annotations: {look-again: "2"}}}}
  - expect:
      object: *server
      cel: self.status.instanceState == 'ACTIVE'
      within: 15s
      knownBug: reconcileNormal no longer asks Nova about a server that it has once seen in ERROR.
      instead: {cel: self.status.instanceState == 'ERROR'}
