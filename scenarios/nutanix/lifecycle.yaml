apiVersion: simctl/v1
kind: Scenario
name: capx-failure-domains
description: A cluster follows the failure domains that it names, as they are added and removed, and its conditions say so.
labels: [pr, zones]
provider: capx
steps:
  - addZones: {names: [pe-1, pe-2]}
  - addZones: {names: [pe-3], namespace: team-b}
  - addCluster: {name: web, zones: [pe-1, pe-3]}
  - addCluster: {name: db, zones: [pe-3]}
  - name: pe-2 is not named, and pe-3 is not in this namespace yet
    expect: {cluster: web, failureDomains: [pe-1], within: 60s}
  - expect: {cluster: db, failureDomains: [], within: 60s}
  - expect:
      object: &web {kind: NutanixCluster, name: web}
      cel: >-
        [self.status.conditions, self.status.v1beta2.conditions].all(list, list.exists(c,
        c.type == 'FailureDomainsValidated' && c.status == 'False' && c.message == 'not found the failure domain object with name "pe-3"'))
      within: 60s
  # One event must reach both clusters.
  - addZones: {names: [pe-3]}
  - expect: {cluster: web, failureDomains: [pe-1, pe-3], within: 10s}
  - expect: {cluster: db, failureDomains: [pe-3], within: 10s}
  - expect: {object: {kind: Cluster, name: web}, cel: "self.status.failureDomains.map(d, d.controlPlane, d.name) == ['pe-1', 'pe-3']"}
  - patch: {object: *web, merge: {spec: {controlPlaneFailureDomains: null}}}
  - expect: {cluster: web, failureDomains: [], within: 10s}
  - expect:
      object: *web
      cel: >-
        [self.status.conditions, self.status.v1beta2.conditions].all(list,
        list.exists(c, c.type == 'NoFailureDomainsConfigured' && c.status == 'True') && !list.exists(c, c.type == 'FailureDomainsValidated'))
  - patch: {object: *web, merge: {spec: {controlPlaneFailureDomains: [{name: pe-2}, {name: pe-3}]}}}
  - expect: {cluster: web, failureDomains: [pe-2, pe-3], within: 10s}
  - expect:
      object: *web
      cel: >-
        [self.status.conditions, self.status.v1beta2.conditions].all(list,
        list.exists(c, c.type == 'FailureDomainsValidated' && c.status == 'True') && !list.exists(c, c.type == 'NoFailureDomainsConfigured'))
  - deleteZones: {names: [pe-3]}
  - expect: {cluster: web, failureDomains: [pe-2], within: 10s, holds: 1s}
  - expect: {cluster: db, failureDomains: [], within: 10s}
---
apiVersion: simctl/v1
kind: Scenario
name: capx-paused
description: A paused cluster catches up with its failure domains when it is unpaused.
labels: [pr, zones]
provider: capx
steps:
  - addZones: {names: [pe-1]}
  - addCluster: {name: web, zones: [pe-1, pe-2]}
  - expect: {cluster: web, failureDomains: [pe-1], within: 60s}
  - patch: {object: {kind: Cluster, name: web}, merge: {spec: {paused: true}}}
  - addZones: {names: [pe-2]}
  - expect: {cluster: web, failureDomains: [pe-1], holds: 2s}
  - patch: {object: {kind: Cluster, name: web}, merge: {spec: {paused: false}}}
  - name: only a watch on Clusters can tell CAPX
    expect: {cluster: web, failureDomains: [pe-1, pe-2], within: 10s}
