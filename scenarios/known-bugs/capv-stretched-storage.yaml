apiVersion: simctl/v1
kind: Scenario
name: capv-stretched-storage
description: A storage policy should not put a VM on a datastore that the hosts of its zone cannot reach.
labels: [periodic, known-bug]
provider: capv-govmomi
steps:
  - addZones:
      names: [policy-a]
      vcenter: {hostGroup: true}
      patches: {VSphereFailureDomain: {spec: {topology: {datastore: null}}}}
      labels: {site: a}
  - addZones: {names: [policy-b], vcenter: {hostGroup: true}}
  # Among the datastores of a policy that both sites satisfy, CAPV picks at random. With this one it errs every time.
  - addCluster:
      name: web
      selector: {matchLabels: {site: a}}
      controlPlane: {replicas: 1}
      patches: {VSphereMachineTemplate: {spec: {template: {spec: {datastore: null, storagePolicyName: policy-b-storage}}}}}
  - name: CAPV makes the VM, or says why not
    expect:
      object: {kind: VSphereVM, labels: {}}
      cel: self.status.conditions.exists(c, c.type == 'VirtualMachineProvisioned' && (c.status == 'True' || c.?message.orValue('').contains('datastore')))
      within: 3m
  - expect:
      vms: {count: 0}
      holds: 1s
      knownBug: CAPV chooses among the datastores of the whole compute cluster, not those of the zone's hosts (CAPV issue 3481).
      instead:
        object: {kind: CloudVM, labels: {}}
        cel: self.zone == 'policy-a' && self.host == 'policy-b-host' && self.datastore.endsWith('/policy-b-datastore')
