apiVersion: simctl/v1
kind: Scenario
name: capx-metro-choice-changed
description: The first Machine on a metro should keep to the first domain, which CAPX chose for it, though CAPX's cache is behind.
labels: [periodic, known-bug]
provider: capx
steps:
  - addZones: {names: [first, second]}
  - apply:
      manifest: |
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: NutanixMetro
        metadata: {name: pair}
        spec: {failureDomains: [{name: first}, {name: second}]}
  # The VM has to wait for its policy, so the reconcile that chooses fails, and is tried again at once.
  - fault: {prism: {route: CreateProtectionPolicy, pending: 15s}}
  - fault: {api: {manager: capx, kind: NutanixMachine, delayEvents: 5s}}
  - addCluster: {name: web, zones: [NutanixMetro/pair], controlPlane: {replicas: 1}}
  - expect:
      object: &machine {kind: NutanixMachine, labels: {}}
      cel: "'metro.nutanix.com/native-failuredomain' in self.metadata.labels"
      within: 2m
  - expect:
      object: *machine
      cel: self.metadata.labels['metro.nutanix.com/native-failuredomain'] == 'first'
      holds: 4s
      knownBug: computeMetroPlacementIndex counts the label that the last reconcile wrote, which the cached NutanixMachine does not have yet.
      instead: {cel: "self.metadata.labels['metro.nutanix.com/native-failuredomain'] == 'second'"}
