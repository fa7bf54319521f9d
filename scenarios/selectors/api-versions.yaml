apiVersion: simctl/v1
kind: Scenario
name: selector-api-versions
description: Zones, an empty selector and the list of failure domains are the same in v1beta1, and survive a write through it.
labels: [pr, selectors]
provider: capv-govmomi
requires: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereCluster}]
steps:
  - addZones: {names: [version-b], vcenter: {hostGroup: true}, patches: {VSphereDeploymentZone: {spec: {controlPlane: false}}}}
  - {addZones: {names: [version-a]}, immediately: true}
  - addCluster: {name: web, selector: {}}
  - expect: {cluster: web, failureDomains: [version-a, version-b], within: 60s}
  - patch:
      object: &domain {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: VSphereFailureDomain, name: version-b}
      merge: &touch {metadata: {annotations: {written-through: v1beta1}}}
    immediately: true
  - {patch: {object: &zone {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: VSphereDeploymentZone, name: version-b}, merge: *touch}, immediately: true}
  - {patch: {object: &infra {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: VSphereCluster, name: web}, merge: *touch}, immediately: true}
  - expect:
      object: *domain
      cel: >-
        self.spec.region.type == 'ComputeCluster' && self.spec.zone.type == 'HostGroup' && self.spec.zone.name == 'version-b' &&
        self.spec.topology.computeCluster == '/dc0/host/stretched' && self.spec.topology.datastore == '/dc0/datastore/version-b-datastore' &&
        self.spec.topology.networks == ['/dc0/network/version-b-network'] &&
        self.spec.topology.hosts.hostGroupName == 'version-b-hosts' && self.spec.topology.hosts.vmGroupName == 'version-b-vms'
  - expect:
      object: *zone
      cel: >-
        self.status.ready && !self.spec.controlPlane && self.spec.placementConstraint.folder == '/dc0/vm/version-b-machines' &&
        self.spec.placementConstraint.resourcePool == '/dc0/host/stretched/Resources/version-b'
  - expect: {object: *infra, cel: has(self.spec.failureDomainSelector)}
  - expect:
      object: *infra
      cel: &listed >-
        size(self.status.failureDomains) == 2 && self.status.failureDomains['version-a'].controlPlane &&
        [self.status.failureDomains['version-b']].all(d, !has(d.controlPlane) || !d.controlPlane)
  - expect: {object: {apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, name: web}, cel: *listed}
