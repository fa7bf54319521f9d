apiVersion: simctl/v1
kind: Scenario
name: zone-workers-only
description: From CAPV v1.17, a Zone that the control plane's selector does not match is listed for workers only.
labels: [periodic, zones]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
requires: [{kind: VSphereCluster, field: spec.failureDomains.controlPlane.selector, since: v1.17}]
steps:
  - addZones: {names: [zone-1], labels: &management {role: management}}
  - addZones: {names: [zone-2]}
  - addCluster:
      name: web
      patches: {VSphereCluster: {spec: {failureDomains: {controlPlane: {selector: {matchLabels: *management}}}}}}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], within: 60s}
  - expect: {object: {kind: Cluster, name: web}, cel: "self.status.failureDomains.map(d, d.controlPlane) == [true, false]", holds: 1s}
  - patch: {object: {kind: Zone, name: zone-2}, merge: {metadata: {labels: *management}}}
  - expect: {object: {kind: Cluster, name: web}, cel: "self.status.failureDomains.all(d, d.controlPlane)", within: 10s}
