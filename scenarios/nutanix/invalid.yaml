apiVersion: simctl/v1
kind: Scenario
name: capx-invalid-failure-domains
description: A failure domain that Prism Central cannot serve is left out and reported, and the cluster stays ready.
labels: [pr, zones]
provider: capx
steps:
  - addZones: {names: [good]}
  - addZones:
      names: [no-element]
      patches: {NutanixFailureDomain: {spec: {prismElementCluster: {name: nowhere}}}}
  - addZones:
      names: [no-uuid]
      patches: {NutanixFailureDomain: {spec: {prismElementCluster: {type: uuid, name: null, uuid: 00000000-0000-4000-8000-000000000000}}}}
  - name: its subnet exists, but on another Prism Element
    addZones:
      names: [wrong-subnet]
      patches: {NutanixFailureDomain: {spec: {subnets: [{type: name, name: good-subnet}]}}}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [good], within: 60s}
  - expect:
      object: {kind: NutanixCluster, name: web}
      cel: >-
        self.status.ready && [self.status.conditions, self.status.v1beta2.conditions].all(list, list.exists(c,
        c.type == 'FailureDomainsValidated' && c.status == 'False' && c.reason == 'FailureDomainsMisconfigured' &&
        c.message.contains('nowhere') && c.message.contains('good-subnet') && c.message.contains('"no-uuid"')))
      within: 60s
  - patch:
      object: {kind: NutanixCluster, name: web}
      merge: {spec: {controlPlaneFailureDomains: [{name: good}]}}
  - expect:
      object: {kind: NutanixCluster, name: web}
      cel: >-
        self.status.ready && self.status.conditions.exists(c,
        c.type == 'FailureDomainsValidated' && c.status == 'True')
  - expect: {cluster: web, failureDomains: [good], holds: 1s}
