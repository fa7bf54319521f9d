apiVersion: simctl/v1
kind: Scenario
name: selector-zone-not-ready
description: A zone whose tag is missing is left out until the tag is attached.
labels: [pr, selectors]
provider: capv-govmomi
steps:
  - addZones: {names: [tag-present]}
  - addZones: {names: [tag-missing], vcenter: {untagged: true}}
  - addCluster: {name: web, selector: {}}
  - expect:
      object: {kind: VSphereDeploymentZone, name: tag-missing}
      cel: "!self.status.ready && self.status.conditions.exists(c, c.reason == 'ZoneMisconfigured')"
      within: 60s
    requires: [{kind: VSphereDeploymentZone, field: status.conditions}]
  - expect: {cluster: web, failureDomains: [tag-present], within: 60s, holds: 1s}
  - expect:
      object: {kind: VSphereCluster, name: web}
      cel: self.status.conditions.exists(c, c.type == 'FailureDomainsReady' && c.status == 'False')
    requires: [{kind: VSphereCluster, field: status.conditions}]
  - vcenter: {attachTag: tag-missing}
  # CAPV finds out when it next tries the zone, with a growing back-off.
  - expect: {cluster: web, failureDomains: [tag-missing, tag-present], within: 60s}
