apiVersion: simctl/v1
kind: Scenario
name: capx-invalid-metro-offered
description: A metro none of whose failure domains is valid should be left out, as each of them is, and so should a site that prefers one.
labels: [periodic, known-bug]
provider: capx
steps:
  - addZones: {names: [pe-1]}
  - addZones: {names: [pe-bad], patches: {NutanixFailureDomain: {spec: {prismElementCluster: {name: nowhere}}}}}
  - apply:
      manifest: |
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: NutanixMetro
        metadata: {name: pair}
        spec: {failureDomains: [{name: pe-bad}, {name: pe-lost}]}
        ---
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: NutanixMetroSite
        metadata: {name: east}
        spec: {metroRef: {name: pair}, preferredFailureDomain: {name: pe-bad}}
  - addCluster: {name: web, zones: [pe-1]}
  - expect: {cluster: web, failureDomains: [pe-1], within: 60s}
  - patch:
      object: &web {kind: NutanixCluster, name: web}
      merge: {spec: {controlPlaneFailureDomains: [{name: pe-1}, {name: NutanixMetro/pair}, {name: NutanixMetroSite/east}]}}
  - expect:
      object: *web
      cel: >-
        self.status.conditions.exists(c, c.type == 'FailureDomainsValidated' && c.status == 'False' &&
        c.message.contains('pe-bad') && c.message.contains('pe-lost'))
      within: 20s
  - expect:
      object: *web
      cel: "!('NutanixMetro/pair' in self.status.failureDomains)"
      within: 5s
      knownBug: CAPX reports the faults of a metro's failure domains, and then offers it to the control plane all the same.
      instead: {cel: "self.status.failureDomains['NutanixMetro/pair'].controlPlane"}
  - expect:
      object: *web
      cel: "!('NutanixMetroSite/east' in self.status.failureDomains)"
      holds: 1s
      knownBug: It does the same with a site whose preferred failure domain is not valid.
      instead: {cel: "self.status.failureDomains['NutanixMetroSite/east'].controlPlane"}
  - expect: {object: *web, cel: "'pe-1' in self.status.failureDomains", holds: 1s}
