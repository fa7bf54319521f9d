apiVersion: simctl/v1
kind: Scenario
name: vcenter-tag-detached
description: A zone whose tag is detached drops out at its next check, and returns by itself once it is mended.
labels: [periodic, faults]
provider: capv-govmomi
steps:
  - addZones: {names: [tag-kept, tag-lost]}
  - addCluster: {name: web, selector: {}}
  - expect: {cluster: web, failureDomains: [tag-kept, tag-lost], within: 60s}
  - vcenter: {detachTag: tag-lost}
  - name: nudge, since CAPV does not watch vCenter and checks a ready zone only at its resync
    patch:
      object: {kind: VSphereDeploymentZone, name: tag-lost}
      merge: {metadata: {annotations: {nudge: "1"}}}
  - expect: {cluster: web, failureDomains: [tag-kept], within: 10s}
  - expect:
      object: {kind: VSphereDeploymentZone, name: tag-lost}
      cel: self.status.conditions.exists(c, c.reason == 'ZoneMisconfigured')
  - vcenter: {attachTag: tag-lost}
  - expect: {cluster: web, failureDomains: [tag-kept, tag-lost], within: 60s}
