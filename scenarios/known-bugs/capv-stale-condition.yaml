apiVersion: simctl/v1
kind: Scenario
name: capv-stale-condition
description: A cluster should be Ready again once its only, broken zone is deleted.
labels: [periodic, known-bug]
provider: capv-govmomi
steps:
  - addCluster: {name: web, selector: {}}
  - expect: {cluster: web, failureDomains: [], within: 60s}
  - addZones: {names: [stale-broken], patches: {VSphereDeploymentZone: {spec: {failureDomain: stale-missing}}}}
  - expect:
      object: {kind: VSphereCluster, name: web}
      cel: self.status.conditions.exists(c, c.type == 'FailureDomainsReady' && c.status == 'False')
  - deleteZones: {names: [stale-broken]}
  - expect: {object: {kind: VSphereDeploymentZone, name: stale-broken}, absent: true}
  - expect: {cluster: web, failureDomains: []}
  - expect:
      object: {kind: VSphereCluster, name: web}
      cel: >-
        self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True') &&
        !self.status.conditions.exists(c, c.type == 'FailureDomainsReady' && c.status != 'True')
      within: 15s
      knownBug: CAPV leaves FailureDomainsReady, and so Ready, False when no zone is left.
      instead: {cel: "self.status.conditions.exists(c, c.type == 'FailureDomainsReady' && c.status == 'False') && !has(self.status.failureDomains)"}
  - name: the older conditions are cleared, as they are today
    expect:
      object: {kind: VSphereCluster, name: web}
      cel: "!self.status.deprecated.v1beta1.conditions.exists(c, c.type in ['FailureDomainsAvailable', 'Ready'] && c.status != 'True')"
      holds: 1s
