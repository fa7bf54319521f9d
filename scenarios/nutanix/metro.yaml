apiVersion: simctl/v1
kind: Scenario
name: capx-metro-holds-failure-domains
description: >-
  A failure domain cannot be deleted while a Machine, a NutanixMetro or a NutanixMetroSite refers to it, and is let go
  as soon as the last of them is being deleted.
labels: [pr, zones]
provider: capx
steps:
  - addZones: {names: [pe-1, pe-2, pe-3, pe-4]}
  - {addZones: {names: [pe-free], patches: {NutanixFailureDomain: {metadata: {finalizers: [simctl.example/kept]}}}}, immediately: true}
  # A finalizer of the scenario's keeps each user in sight while it is being deleted.
  - apply:
      manifest: |
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: NutanixMetro
        metadata: {name: pair, finalizers: [simctl.example/kept]}
        spec: {failureDomains: [{name: pe-1}, {name: pe-2}]}
        ---
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: NutanixMetroSite
        metadata: {name: east, finalizers: [simctl.example/kept]}
        spec: {metroRef: {name: other}, preferredFailureDomain: {name: pe-3}}
        ---
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: Machine
        metadata: {name: tenant, finalizers: [simctl.example/kept]}
        spec:
          clusterName: none
          failureDomain: pe-4
          bootstrap: {dataSecretName: none}
          infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: NutanixMachine, name: none}
    immediately: true
  - expect: {object: {kind: NutanixFailureDomain, labels: {}}, count: 5, cel: "self.metadata.finalizers.exists(f, f.contains('nutanix'))"}
  - {deleteZones: {names: [pe-1, pe-2, pe-3, pe-4, pe-free]}, immediately: true}
  - expect:
      object: {kind: NutanixFailureDomain, name: pe-free}
      cel: >-
        size(self.metadata.finalizers) == 1 && [self.status.conditions, self.status.v1beta2.conditions].all(list,
        list.exists(c, c.type == 'FailureDomainSafeForDeletion' && c.status == 'True'))
      within: 20s
  # CAPX tries again after twice the last wait. By the end of this hold, its next try is over 10 seconds away.
  - expect:
      object: {kind: NutanixFailureDomain, where: "self.metadata.name != 'pe-free'"}
      count: 4
      cel: >-
        self.status.conditions.exists(c, c.reason == 'FailureDomainInUse' && c.message.endsWith(
        {'pe-3': '[nutanixMetroSite:east]', 'pe-4': '[machine:tenant,cluster:none]', 'pe-1': '[nutanixMetro:pair]', 'pe-2': '[nutanixMetro:pair]'}[self.metadata.name]))
      within: 20s
      holds: 17s
  - {delete: {object: {kind: NutanixMetroSite, name: east}}, immediately: true}
  - {delete: {object: {kind: NutanixMetro, name: pair}}, immediately: true}
  - {delete: {object: {kind: Machine, name: tenant}}, immediately: true}
  - name: only a watch on each kind can tell CAPX
    expect: {object: {kind: NutanixFailureDomain, where: "self.metadata.name != 'pe-free'"}, absent: true, within: 8s}
---
apiVersion: simctl/v1
kind: Scenario
name: capx-metro-domains
description: A cluster can name a metro or a metro site. One that is missing is left out, and each fault of their domains is reported.
labels: [pr, zones]
provider: capx
steps:
  - addZones: {names: [pe-1, pe-2]}
  - {addZones: {names: [pe-bad], patches: {NutanixFailureDomain: {spec: {prismElementCluster: {name: nowhere}}}}}, immediately: true}
  - apply:
      manifest: |
        apiVersion: v1
        kind: List
        items:
          - {apiVersion: &v infrastructure.cluster.x-k8s.io/v1beta1, kind: NutanixMetro, metadata: {name: good}, spec: {failureDomains: [{name: pe-1}, {name: pe-2}]}}
          - {apiVersion: *v, kind: NutanixMetro, metadata: {name: bad}, spec: {failureDomains: [{name: pe-lost}, {name: pe-bad}]}}
          - {apiVersion: *v, kind: NutanixMetroSite, metadata: {name: good}, spec: {metroRef: {name: good}, preferredFailureDomain: {name: pe-1}}}
          - {apiVersion: *v, kind: NutanixMetroSite, metadata: {name: bad}, spec: {metroRef: {name: bad}, preferredFailureDomain: {name: pe-bad}}}
          - {apiVersion: *v, kind: NutanixMetroSite, metadata: {name: lost}, spec: {metroRef: {name: bad}, preferredFailureDomain: {name: pe-lost}}}
    immediately: true
  - addCluster: {name: web, zones: [pe-1]}
  - expect: {cluster: web, failureDomains: [pe-1], within: 60s}
  - patch:
      object: &web {kind: NutanixCluster, name: web}
      merge:
        spec:
          controlPlaneFailureDomains:
            - {name: NutanixMetro/absent}
            - {name: NutanixMetro/bad}
            - {name: NutanixMetro/good}
            - {name: NutanixMetroSite/absent}
            - {name: NutanixMetroSite/bad}
            - {name: NutanixMetroSite/good}
            - {name: NutanixMetroSite/lost}
  - expect:
      object: *web
      cel: >-
        ['NutanixMetro/good', 'NutanixMetroSite/good'].all(name, self.status.failureDomains[name].controlPlane) &&
        !['NutanixMetro/absent', 'NutanixMetroSite/absent', 'NutanixMetroSite/lost'].exists(name, name in self.status.failureDomains)
      within: 10s
  - name: one line for each fault, in the order of the references
    expect:
      object: *web
      cel: >-
        self.status.conditions.exists(c, c.type == 'FailureDomainsValidated' && c.status == 'False' &&
        c.message.matches('^.*absent.*\\n.*pe-lost.*\\n.*pe-bad.*\\n.*absent.*\\n.*pe-bad.*\\n.*pe-lost.*$'))
      within: 10s
