apiVersion: simctl/v1
kind: Scenario
name: capibm-volume-made-twice
description: A Machine with one additional volume should get one, even if CAPIBM could not write its ID at first.
labels: [periodic, known-bug]
provider: capibm
waive: {deletions-finish: "The first volume is attached to nothing, and outlives the cluster."}
steps:
  - fault: {ibmcloud: {route: CreateInstance, pending: 50s}}
  - apply:
      manifest: |
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: Cluster
        metadata: {name: east}
        spec:
          infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: IBMVPCCluster, name: east}
        ---
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
        kind: IBMVPCCluster
        metadata: {name: east}
        spec: {region: us-east, zone: us-east-2, resourceGroup: "${IBM_RESOURCE_GROUP_ID}", vpc: east-net, controlPlaneLoadBalancer: {name: east-lb}}
  - expect: {object: {kind: IBMVPCCluster, name: east}, cel: self.status.ready, within: 2m}
  - crash: {call: CreateVolume}
  - apply:
      manifest: |
        apiVersion: v1
        kind: Secret
        metadata: {name: empty}
        stringData: {value: ""}
        ---
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
        kind: IBMVPCMachine
        metadata: {name: worker}
        spec:
          zone: us-east-2
          profile: bx2-4x16
          image: {name: "${IBM_IMAGE}"}
          additionalVolumes: [{name: data, sizeGiB: 20, deleteVolumeOnInstanceDelete: true}]
        ---
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: Machine
        metadata: {name: worker}
        spec:
          clusterName: east
          bootstrap: {dataSecretName: empty}
          infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: IBMVPCMachine, name: worker}
  - expect: {calls: [{method: CreateInstanceVolumeAttachment}], within: 5m}
  - expect:
      object: {kind: CloudVolume, labels: {}}
      count: 1
      cel: self.zone == 'us-east-2'
      holds: 1s
      knownBug: CreateVolume gives the volume no name, so reconcileAdditionalVolumes cannot find one whose ID is not in the status.
      instead: {count: 2, cel: self.zone == 'us-east-2'}
