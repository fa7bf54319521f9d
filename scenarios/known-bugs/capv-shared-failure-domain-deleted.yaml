apiVersion: simctl/v1
kind: Scenario
name: capv-shared-failure-domain-deleted
description: A VSphereFailureDomain should stay while a deployment zone names it, whether or not that zone is ready.
labels: [periodic, selectors, known-bug]
provider: capv-govmomi
steps:
  - addZones: {names: [sharing-a]}
  - addZones:
      names: [sharing-b]
      patches: {VSphereDeploymentZone: {spec: {failureDomain: sharing-a, placementConstraint: {resourcePool: null, folder: missing}}}}
  - expect: {object: {kind: VSphereDeploymentZone, name: sharing-a}, cel: self.status.ready, within: 60s}
  - expect:
      object: {kind: VSphereDeploymentZone, name: sharing-b}
      cel: self.status.conditions.exists(c, c.reason == 'FolderNotFound')
      within: 60s
  - delete: {object: {kind: VSphereDeploymentZone, name: sharing-a}}
  - expect: {object: {kind: VSphereDeploymentZone, name: sharing-a}, absent: true, within: 20s}
  - expect:
      object: &shared {kind: VSphereFailureDomain, name: sharing-a}
      cel: "!has(self.metadata.deletionTimestamp)"
      within: 5s
      holds: 2s
      knownBug: A zone owns its failure domain only once it has been ready, so CAPV deletes that with the last zone that has.
      instead: {object: *shared, absent: true}
  - name: it goes with the last zone that names it, though that was never ready
    delete: {object: {kind: VSphereDeploymentZone, name: sharing-b}}
  - expect: {object: {kind: VSphereDeploymentZone, name: sharing-b}, absent: true, within: 20s}
  - expect: {object: *shared, absent: true, within: 20s}
