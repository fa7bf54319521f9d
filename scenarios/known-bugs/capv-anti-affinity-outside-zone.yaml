apiVersion: simctl/v1
kind: Scenario
name: capv-anti-affinity-outside-zone
description: With NodeAntiAffinity, a VM in a zone should be in a cluster module.
labels: [periodic, placement, known-bug]
provider: capv-govmomi
featureGates: {NodeAntiAffinity: true}
steps:
  - addZones: {names: [module-rack]}
  - addCluster: {name: web, selector: {}, controlPlane: {replicas: 1}}
  - expect: {cluster: web, machines: {zones: {module-rack: 1}}, within: 3m}
  - name: CAPV reports a module for the VM
    expect: {object: {kind: VSphereVM, labels: {}}, cel: has(self.status.moduleUUID), within: 3m}
  - expect:
      object: {kind: CloudClusterModule, where: self.zone == 'module-rack'}
      cel: size(self.members) == 1
      holds: 1s
      knownBug: The module is made in the compute cluster of the template's pool, and AddMoRefToModule ignores that vCenter did not add the VM.
      instead: {object: {kind: CloudClusterModule, labels: {}}, cel: self.cluster == 'default' && size(self.members) == 0}
