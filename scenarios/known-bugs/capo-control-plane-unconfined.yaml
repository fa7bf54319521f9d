apiVersion: simctl/v1
kind: Scenario
name: capo-control-plane-unconfined
description: >-
  When none of controlPlaneAvailabilityZones is available, the cluster is Ready and Nova is asked for no zone, so the
  control plane may land in one that the list rules out.
labels: [periodic, known-bug]
provider: capo
steps:
  - addZones: {names: [other]}
  - addZones: {names: [allowed], patches: {CloudZone: {spec: {available: false}}}}
  - addCluster: {name: web, zones: [allowed], controlPlane: {replicas: 1}}
  - expect: {cluster: web, failureDomains: [other], within: 60s}
  - expect: {object: {kind: CloudVM, labels: {}}, count: 1, cel: "self.zone == '' && self.poweredOn", within: 2m}
  - expect: {object: {kind: OpenStackCluster, name: web}, cel: "self.status.conditions.all(c, c.status == 'True')", within: 2m}
