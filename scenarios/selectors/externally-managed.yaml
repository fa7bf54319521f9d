apiVersion: simctl/v1
kind: Scenario
name: selector-externally-managed
description: >-
  CAPV leaves alone a VSphereCluster that something else manages. Cluster API copies whatever list that is given, in order
  of name and with its attributes.
labels: [pr, selectors]
provider: capv-govmomi
requires: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereCluster}]
steps:
  - addCluster: {name: web, selector: {}, patches: {VSphereCluster: {metadata: {annotations: {cluster.x-k8s.io/managed-by: other}}}}}
  - patch:
      object: &infra {kind: VSphereCluster, name: web}
      merge:
        status:
          initialization: {provisioned: true}
          failureDomains: [{name: c, controlPlane: true}, {name: a, attributes: {rack: "7"}}, {name: b, controlPlane: false}]
  - expect:
      object: &web {kind: Cluster, name: web}
      cel: >-
        self.status.failureDomains.map(d, d.name) == ['a', 'b', 'c'] && self.status.failureDomains.map(d, d.controlPlane) == [false, false, true] &&
        self.status.failureDomains[0].attributes == {'rack': '7'}
      within: 30s
  - {patch: {object: *infra, merge: {status: {failureDomains: [{name: a, controlPlane: true, attributes: {row: "2"}}]}}}, immediately: true}
  - name: the list is replaced, and not merged
    expect: {object: *web, cel: "self.status.failureDomains.map(d, d.name) == ['a'] && self.status.failureDomains.all(d, d.controlPlane && d.attributes == {'row': '2'})", within: 20s}
  - {patch: {object: *infra, merge: {status: {failureDomains: null}}}, immediately: true}
  - expect: {cluster: web, failureDomains: [], within: 20s}
  - name: CAPV has written nothing
    expect: {object: *infra, cel: "!has(self.metadata.finalizers) && !has(self.status.conditions)"}
