apiVersion: simctl/v1
kind: Scenario
name: capx-machine-stuck-after-crash
description: A Machine in a failure domain should come up though CAPX crashed just after it made the VM.
labels: [periodic, placement, known-bug]
provider: capx
steps:
  - addZones: {names: [pe-1]}
  - crash: {call: CreateVM}
  - addCluster: {name: web, controlPlane: {replicas: 1}}
  - expect: {object: {kind: CloudVM, labels: {}}, count: 1, cel: self.poweredOn && self.zone == 'pe-1', within: 3m}
  - expect:
      cluster: web
      machines: {zones: {pe-1: 1}}
      within: 60s
      knownBug: getOrCreateVM puts the provider ID and the failure domain into the NutanixMachine only when it makes the VM, not when it finds it.
      instead: {object: {kind: NutanixMachine, labels: {}}, cel: "self.spec.cluster.name == 'Default' && !(has(self.status.ready) && self.status.ready)"}
  - expect:
      object: {kind: NutanixMachine, labels: {}}
      cel: self.spec.cluster.name == 'pe-1' && self.spec.subnet.map(s, s.name) == ['pe-1-subnet'] && self.status.failureDomain == 'pe-1'
      holds: 1s
      knownBug: The NutanixMachine keeps its template's Prism Element and subnet.
      instead: {cel: self.spec.cluster.name == 'Default'}
