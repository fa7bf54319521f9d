apiVersion: simctl/v1
kind: Scenario
name: capx-finalizer-added-again
description: A deleted failure domain that only another finalizer holds should be reported as safe to delete, though CAPX crashed just after it let go.
labels: [periodic, known-bug]
provider: capx
steps:
  - addZones: {names: [pe-1], patches: {NutanixFailureDomain: {metadata: {finalizers: [simctl.example/kept]}}}}
  - expect: {object: {kind: NutanixFailureDomain, name: pe-1}, cel: size(self.metadata.finalizers) == 2, within: 60s}
  - crash: {write: patch nutanixfailuredomains metadata.finalizers}
  - deleteZones: {names: [pe-1]}
  - expect:
      object: {kind: NutanixFailureDomain, name: pe-1}
      cel: has(self.status.conditions) && self.status.conditions.exists(c, c.type == 'FailureDomainSafeForDeletion' && c.status == 'True')
      within: 10s
      knownBug: Reconcile adds its finalizer before it looks for a deletion, which the API server refuses each time.
      instead: {cel: "self.metadata.finalizers == ['simctl.example/kept']"}
