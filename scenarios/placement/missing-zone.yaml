apiVersion: simctl/v1
kind: Scenario
name: govmomi-zone-missing
description: A Machine gets no VM while its deployment zone, or that zone's failure domain, does not exist.
labels: [pr, placement]
provider: capv-govmomi
steps:
  - addZones: {names: [missing-domain], patches: {VSphereDeploymentZone: {spec: {failureDomain: missing-altogether}}}}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [], within: 60s}
  # Each Machine has all that it would need for a VM in no zone.
  - apply:
      manifest: |
        apiVersion: v1
        kind: Secret
        metadata: {name: empty}
        stringData: {value: ""}
        ---
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: VSphereMachine
        metadata: {name: without-zone}
        spec:
          template: ${VSPHERE_TEMPLATE}
          datacenter: ${VSPHERE_DATACENTER}
          resourcePool: ${VSPHERE_RESOURCE_POOL}
          datastore: ${VSPHERE_DATASTORE}
          network: {devices: [{networkName: "${VSPHERE_NETWORK}", dhcp4: true}]}
        ---
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: Machine
        metadata: {name: without-zone}
        spec:
          clusterName: web
          failureDomain: missing-zone
          bootstrap: {dataSecretName: empty}
          infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachine, name: without-zone}
        ---
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: VSphereMachine
        metadata: {name: without-domain}
        spec:
          template: ${VSPHERE_TEMPLATE}
          datacenter: ${VSPHERE_DATACENTER}
          resourcePool: ${VSPHERE_RESOURCE_POOL}
          datastore: ${VSPHERE_DATASTORE}
          network: {devices: [{networkName: "${VSPHERE_NETWORK}", dhcp4: true}]}
        ---
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: Machine
        metadata: {name: without-domain}
        spec:
          clusterName: web
          failureDomain: missing-domain
          bootstrap: {dataSecretName: empty}
          infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachine, name: without-domain}
    immediately: true
  - name: CAPV has taken up both Machines
    expect: {object: {kind: VSphereMachine, labels: {}}, count: 2, cel: has(self.metadata.finalizers) && has(self.metadata.ownerReferences), within: 60s}
  - expect: {noCalls: [{method: CloneVM_Task}], holds: 10s}
  - {delete: {object: {kind: Cluster, name: web}}, immediately: true}
  - expect: {object: {kind: VSphereMachine, labels: {}}, count: 2, cel: has(self.metadata.deletionTimestamp), within: 60s}
  - name: CAPV needs the zones to delete the Machines
    addZones: {names: [missing-zone]}
  - {patch: {object: {kind: VSphereDeploymentZone, name: missing-domain}, merge: {spec: {failureDomain: missing-domain}}}, immediately: true}
  - expect: {object: {kind: Cluster, name: web}, absent: true, within: 3m}
