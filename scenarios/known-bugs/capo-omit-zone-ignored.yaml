apiVersion: simctl/v1
kind: Scenario
name: capo-omit-zone-ignored
description: With controlPlaneAvailabilityZones, controlPlaneOmitAvailabilityZone is accepted and has no effect.
labels: [periodic, known-bug]
provider: capo
steps:
  - addZones: {names: [az-1, az-2]}
  - addCluster:
      name: web
      zones: [az-2]
      controlPlane: {replicas: 1}
      patches: {OpenStackCluster: {spec: {controlPlaneOmitAvailabilityZone: true}}}
  - expect: {calls: [{method: CreateServer, zone: az-2}], within: 2m}
