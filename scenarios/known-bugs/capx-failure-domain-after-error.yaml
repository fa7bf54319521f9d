apiVersion: simctl/v1
kind: Scenario
name: capx-failure-domain-after-error
description: A failure domain that was left out because Prism Central failed should be offered once it answers again.
labels: [periodic, known-bug]
provider: capx
steps:
  - addZones: {names: [pe-1]}
  - fault: {prism: {route: ListSubnets, status: 500}}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [], within: 60s}
  - expect:
      object: {kind: NutanixCluster, name: web}
      cel: >-
        self.status.ready && self.status.conditions.exists(c,
        c.type == 'FailureDomainsValidated' && c.status == 'False' && c.message.contains('injected fault'))
      within: 60s
  - clearFaults: {}
  - expect:
      cluster: web
      failureDomains: [pe-1]
      within: 30s
      knownBug: CAPX takes a failed call for a misconfigured failure domain, and does not try again.
      instead: {failureDomains: []}
  - name: any write to the NutanixCluster cures it, so the cause is a missing retry
    patch: {object: {kind: NutanixCluster, name: web}, merge: {metadata: {annotations: {nudge: "1"}}}}
  - expect: {cluster: web, failureDomains: [pe-1], within: 10s}
  - name: the same goes for the call that finds the Prism Element
    fault: {prism: {route: ListClusters, status: 500}}
  - addCluster: {name: db}
  - expect:
      object: {kind: NutanixCluster, name: db}
      cel: &refused self.status.conditions.exists(c, c.type == 'FailureDomainsValidated' && c.status == 'False' && c.message.contains('injected fault'))
      within: 60s
  - clearFaults: {}
  - expect:
      object: {kind: NutanixCluster, name: db}
      cel: "'pe-1' in self.status.failureDomains && self.status.conditions.exists(c, c.type == 'FailureDomainsValidated' && c.status == 'True')"
      within: 30s
      knownBug: It does not try that call again either.
      instead: {cel: *refused}
  - patch: {object: {kind: NutanixCluster, name: db}, merge: {metadata: {annotations: {nudge: "1"}}}}
  - expect: {cluster: db, failureDomains: [pe-1], within: 10s}
