apiVersion: simctl/v1
kind: Scenario
name: capv-missing-failure-domain
description: Today a zone that names a missing VSphereFailureDomain is published, and keeps new clusters from provisioning.
labels: [periodic, known-bug]
provider: capv-govmomi
steps:
  - addZones: {names: [dangling-good]}
  - addZones: {names: [dangling-bad], patches: {VSphereDeploymentZone: {spec: {failureDomain: dangling-missing}}}}
  - addCluster: {name: web, selector: {}}
  - expect:
      object: {kind: VSphereCluster, name: web}
      cel: >-
        self.status.failureDomains.map(d, d.name) == ['dangling-bad', 'dangling-good'] &&
        !has(self.status.initialization)
      within: 60s
      holds: 10s
  - deleteZones: {names: [dangling-bad]}
  - expect: {cluster: web, failureDomains: [dangling-good], within: 30s}
