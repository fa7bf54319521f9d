apiVersion: simctl/v1
kind: Scenario
name: selector-zone-reasons
description: Each fault that CAPV can find in a zone keeps it out of the list, and is named by the right condition.
labels: [pr, selectors]
provider: capv-govmomi
steps:
  # A broken zone's labels say what it should report.
  - addZones:
      names: [why-datacenter]
      labels: {condition: VCenterAvailable, reason: VCenterUnreachable}
      patches: {VSphereFailureDomain: {spec: {topology: {datacenter: nowhere}}}}
  - addZones:
      names: [why-pool]
      labels: {condition: PlacementConstraintReady, reason: ResourcePoolNotFound}
      patches: {VSphereDeploymentZone: {spec: {placementConstraint: {resourcePool: nowhere}}}}
    immediately: true
  - addZones:
      names: [why-folder]
      labels: {condition: PlacementConstraintReady, reason: FolderNotFound}
      patches: {VSphereDeploymentZone: {spec: {placementConstraint: {folder: nowhere}}}}
    immediately: true
  - addZones:
      names: [why-region]
      labels: {condition: FailureDomainValidated, reason: RegionMisconfigured}
      patches: {VSphereFailureDomain: {spec: {region: {name: nowhere}}}}
    immediately: true
  - addZones:
      names: [why-host-tag]
      labels: {condition: FailureDomainValidated, reason: ZoneMisconfigured}
      vcenter: {hostGroup: true, untagged: true}
    immediately: true
  - addZones:
      names: [why-cluster]
      labels: {condition: FailureDomainValidated, reason: ComputeClusterNotFound}
      patches: {VSphereFailureDomain: {spec: {zone: {name: dc0-region, type: Datacenter, tagCategory: k8s-region}, topology: {computeCluster: nowhere}}}}
    immediately: true
  - addZones:
      names: [why-tagged-cluster]
      labels: {condition: FailureDomainValidated, reason: ZoneMisconfigured}
      patches: {VSphereFailureDomain: {spec: {topology: {computeCluster: nowhere}}}}
    immediately: true
  - addZones:
      names: [why-foreign-pool]
      labels: {condition: FailureDomainValidated, reason: ResourcePoolNotFound}
      patches: {VSphereDeploymentZone: {spec: {placementConstraint: {resourcePool: "${VSPHERE_RESOURCE_POOL}"}}}}
    immediately: true
  - addZones:
      names: [why-datastore]
      labels: {condition: FailureDomainValidated, reason: DatastoreNotFound}
      patches: {VSphereFailureDomain: {spec: {topology: {datastore: nowhere}}}}
    immediately: true
  - addZones:
      names: [why-network]
      labels: {condition: FailureDomainValidated, reason: NetworkNotFound}
      patches: {VSphereFailureDomain: {spec: {topology: {networks: ["${VSPHERE_NETWORK}", nowhere]}}}}
    immediately: true
  - addZones:
      names: [why-network-configuration]
      labels: {condition: FailureDomainValidated, reason: NetworkNotFound}
      patches: {VSphereFailureDomain: {spec: {topology: {networks: null, networkConfigurations: [{networkName: nowhere}]}}}}
    immediately: true
  - addZones:
      names: [why-rule]
      labels: {condition: FailureDomainValidated, reason: HostsMisconfigured}
      vcenter: {hostGroup: true}
      patches: {VSphereFailureDomain: {spec: {topology: {hosts: {vmGroupName: nowhere}}}}}
    immediately: true
  - addZones:
      names: [why-host-group]
      labels: {condition: FailureDomainValidated, reason: ZoneMisconfigured}
      vcenter: {hostGroup: true}
      patches: {VSphereFailureDomain: {spec: {topology: {hosts: {hostGroupName: nowhere}}}}}
    immediately: true
  - addZones:
      names: [why-category]
      labels: {condition: FailureDomainValidated, reason: ZoneMisconfigured}
      patches: {VSphereFailureDomain: {spec: {zone: {tagCategory: k8s-region}}}}
    immediately: true
  - {addZones: {names: [why-good]}, immediately: true}
  - expect:
      object: {kind: VSphereDeploymentZone, labels: {}}
      count: 15
      cel: >-
        !has(self.metadata.labels) || !self.status.ready &&
        self.status.conditions.exists(c, c.type == self.metadata.labels.condition && c.status == 'False' && c.reason == self.metadata.labels.reason) &&
        self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'False') &&
        self.status.deprecated.v1beta1.conditions.exists(c, c.type == 'Ready' && c.status == 'False' && c.reason.endsWith(self.metadata.labels.reason))
      within: 60s
  - expect:
      object: {kind: VSphereDeploymentZone, name: why-good}
      cel: >-
        self.status.ready &&
        ['Ready', 'VCenterAvailable', 'PlacementConstraintReady', 'FailureDomainValidated'].all(t,
        self.status.conditions.exists(c, c.type == t && c.status == 'True')) &&
        ['Ready', 'VCenterAvailable', 'PlacementConstraintMet', 'VSphereFailureDomainValidated'].all(t,
        self.status.deprecated.v1beta1.conditions.exists(c, c.type == t && c.status == 'True'))
      within: 60s
  - addCluster: {name: web, selector: {}}
  - expect: {cluster: web, failureDomains: [why-good], within: 60s, holds: 1s}
  - expect:
      object: {kind: VSphereCluster, name: web}
      cel: >-
        self.status.conditions.exists(c, c.type == 'FailureDomainsReady' && c.status == 'False' && c.reason == 'NotReady') &&
        self.status.deprecated.v1beta1.conditions.exists(c, c.type == 'FailureDomainsAvailable' && c.reason == 'FailureDomainsSkipped')
      within: 60s
