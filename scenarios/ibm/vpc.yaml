apiVersion: simctl/v1
kind: Scenario
name: ibm-vpc-single-zone
description: >-
  An IBMVPCCluster with no spec.network has its subnet, its public gateway, its instances and their volumes in its zone.
  They all go with it, though the cloud at first refuses to delete the VPC.
labels: [pr, subnets, placement]
provider: capibm
steps:
  - fault: {ibmcloud: {route: ListVPCAddressPrefixes, status: 403, times: 1}}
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
        spec: {region: us-east, resourceGroup: "${IBM_RESOURCE_GROUP_ID}", vpc: east-net, controlPlaneLoadBalancer: {name: east-lb}}
    immediately: true
  - name: with no zone there is no subnet
    expect:
      object: &cluster {kind: IBMVPCCluster, name: east}
      cel: "self.status.v1beta2.conditions.exists(c, c.status == 'False' && c.message.contains('not found a valid CIDR'))"
      within: 2m
  - patch: {object: *cluster, merge: {spec: {zone: us-east-2}}}
    immediately: true
  - expect: {object: *cluster, cel: self.status.ready && self.status.subnet.zone == 'us-east-2', within: 2m}
  - expect: &subnet {object: {kind: CloudSubnet, labels: {}}, count: 1, cel: "self.zone == 'us-east-2' && self.cidr == '10.241.64.0/18' && self.publicGateway", within: 2m}
  - expect: {object: {kind: CloudLoadBalancer, name: east-lb}, cel: "self.subnets == ['east-subnet']", within: 2m}
  # CAPIBM makes a volume twice if its cache is behind just before or after it makes one: see capibm-volume-made-twice.
  # A cloud as slow as a real one gives the cache time to catch up.
  - {fault: {ibmcloud: {route: CreateInstance, pending: 50s}}, immediately: true}
  - {fault: {ibmcloud: {route: AttachTag, latency: 2s}}, immediately: true}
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
          failureDomain: us-east-2
          bootstrap: {dataSecretName: empty}
          infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: IBMVPCMachine, name: worker}
    immediately: true
  - expect: {object: {kind: CloudVolume, labels: {}}, count: 1, cel: self.zone == 'us-east-2' && self.instance == 'worker', within: 3m}
  - expect: {object: {kind: Machine, name: worker}, cel: has(self.spec.providerID), within: 3m}
  - expect: {object: {kind: CloudVM, labels: {}}, count: 1, cel: self.zone == 'us-east-2', within: 3m}
  - clearFaults: {}

  - patch: {object: *cluster, merge: {spec: {zone: us-east-3}}}
  - patch: {object: *cluster, merge: {spec: {zone: null}}}
  - name: a cluster that has its subnet gets no other
    expect: *subnet
  - fault: {ibmcloud: {route: DeleteVPC, status: 409, times: 1}}
  - {delete: {object: {kind: Cluster, name: east}}, immediately: true}
  - name: the second try finds the subnet gone
    expect: {object: {kind: Cluster, name: east}, absent: true, within: 5m}
---
apiVersion: simctl/v1
kind: Scenario
name: ibm-vpc-network
description: >-
  An IBMVPCCluster with spec.network gets the subnets that it names, or one in each zone, with a public gateway in each of
  their zones. Its load balancer and its instances are on the subnets that they name.
labels: [pr, subnets, placement]
provider: capibm
waive: {deletions-finish: "CAPIBM deletes none of such a cluster's network; see capibm-vpc-network-not-deleted."}
steps:
  - addVPC:
      name: estate
      subnets: [{name: estate-unused, zone: eu-es-1}, {name: estate-2, id: estate-2-id, zone: eu-es-2}, {name: estate-3, id: estate-3-id, zone: eu-es-3}]
  - {fault: {ibmcloud: {route: ListRegionZones, status: 403, times: 2}}, immediately: true}
  - {fault: {ibmcloud: {route: ListPublicGateways, status: 403, times: 1}}, immediately: true}
  - {fault: {ibmcloud: {route: CreatePublicGateway, status: 403, times: 1}}, immediately: true}
  - apply:
      manifest: |
        apiVersion: v1
        kind: List
        items:
          - &cluster
            apiVersion: cluster.x-k8s.io/v1beta2
            kind: Cluster
            metadata: {name: auto}
            spec: {infrastructureRef: &ref {apiGroup: infrastructure.cluster.x-k8s.io, kind: IBMVPCCluster, name: auto}}
          - {<<: *cluster, metadata: {name: split}, spec: {infrastructureRef: {<<: *ref, name: split}}}
          - &infrastructure
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: IBMVPCCluster
            metadata: {name: auto}
            spec:
              region: us-east
              zone: us-east-2
              resourceGroup: ${IBM_RESOURCE_GROUP}
              controlPlaneLoadBalancer: {name: unused}
              network: {loadBalancers: [{name: auto-lb}]}
          - <<: *infrastructure
            metadata: {name: split}
            spec:
              region: ${IBM_REGION}
              resourceGroup: ${IBM_RESOURCE_GROUP}
              controlPlaneLoadBalancer: {name: unused}
              network:
                vpc: {name: estate}
                controlPlaneSubnets: [{id: estate-2-id}, {name: split-control, zone: eu-es-3}]
                workerSubnets: [{id: estate-3-id}, {name: split-work, zone: eu-es-2}, {name: split-more, zone: eu-es-3}]
                loadBalancers: [{name: split-lb, subnets: [{id: estate-3-id}, {name: split-control}]}]
    immediately: true
  - expect: {object: {kind: IBMVPCCluster, labels: {}}, count: 2, cel: self.status.ready, within: 3m}
  - name: each subnet is in its zone, and has that zone's public gateway
    expect:
      object: &made {kind: CloudSubnet, where: "!self.preexisting"}
      count: 6
      cel: >-
        self.publicGateway && (self.vpc == 'auto-vpc' ? self.name == 'auto-subnet-' + self.zone :
        self.zone == {'split-control': 'eu-es-3', 'split-work': 'eu-es-2', 'split-more': 'eu-es-3'}[self.name])
      within: 3m
  - name: the status has each subnet in its role
    expect:
      object: {kind: IBMVPCCluster, labels: {}}
      count: 2
      cel: >-
        [[self.status.network.controlPlaneSubnets, ['estate-2', 'split-control']], [self.status.network.workerSubnets, ['estate-3', 'split-work', 'split-more']]].all(role,
        [self.metadata.name == 'split' ? role[1] : dyn(['1', '2', '3'].map(n, 'auto-subnet-us-east-' + n))].all(want,
        size(role[0]) == size(want) && want.all(name, role[0][name].ready)))
      within: 3m
  - name: a load balancer is on the subnets that it names, or else on the control plane's
    expect:
      object: {kind: CloudLoadBalancer, labels: {}}
      count: 2
      cel: "self.subnets == {'split-lb': ['estate-3', 'split-control'], 'auto-lb': ['1', '2', '3'].map(n, 'auto-subnet-us-east-' + n)}[self.metadata.name]"
      within: 3m

  - apply:
      manifest: |
        apiVersion: v1
        kind: List
        items:
          - {apiVersion: v1, kind: Secret, metadata: {name: empty}, stringData: {value: ""}}
          - &infrastructure
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: IBMVPCMachine
            metadata: {name: by-name}
            spec:
              <<: &size {profile: bx2-4x16, image: {id: "${IBM_IMAGE}"}}
              zone: eu-es-3
              primaryNetworkInterface: {subnet: split-more}
              placementTarget: {dedicatedHost: {name: eu-es-3-host}}
          - <<: *infrastructure
            metadata: {name: by-id}
            spec: {<<: *size, zone: eu-es-2, primaryNetworkInterface: {subnet: estate-2-id}, placementTarget: {dedicatedHost: {id: eu-es-2-host-id}}}
          - <<: *infrastructure
            metadata: {name: plain}
            spec: {<<: *size, zone: eu-es-3, primaryNetworkInterface: {subnet: split-control}}
          - &machine
            apiVersion: cluster.x-k8s.io/v1beta2
            kind: Machine
            metadata: {name: by-name}
            spec: &spec
              clusterName: split
              failureDomain: eu-es-3
              bootstrap: {dataSecretName: empty}
              infrastructureRef: &ref {apiGroup: infrastructure.cluster.x-k8s.io, kind: IBMVPCMachine, name: by-name}
          - {<<: *machine, metadata: {name: by-id}, spec: {<<: *spec, failureDomain: eu-es-2, infrastructureRef: {<<: *ref, name: by-id}}}
          - {<<: *machine, metadata: {name: plain}, spec: {<<: *spec, infrastructureRef: {<<: *ref, name: plain}}}
    immediately: true
  - expect: {object: {kind: Machine, labels: {}}, count: 3, cel: has(self.spec.providerID), within: 3m}
  - name: each instance is in its zone, on its subnet and on its host
    expect: &instances
      object: {kind: CloudVM, labels: {}}
      count: 3
      cel: >-
        [self.zone, self.host] + self.networks == {'by-name': ['eu-es-3', 'eu-es-3-host', 'split-more'],
        'by-id': ['eu-es-2', 'eu-es-2-host', 'estate-2'], 'plain': ['eu-es-3', '', 'split-control']}[self.name]
      within: 3m
  - patch: {object: {kind: IBMVPCMachine, name: by-name}, merge: {spec: {zone: eu-es-2, primaryNetworkInterface: {subnet: split-work}, placementTarget: {dedicatedHost: {name: eu-es-2-host}}}}}
  - {patch: {object: {kind: IBMVPCMachine, name: by-id}, merge: {spec: {primaryNetworkInterface: {subnet: null}, placementTarget: null}}}, immediately: true}
  - name: an instance is neither moved nor made again
    expect: *instances

  - patch:
      object: &split {kind: IBMVPCCluster, name: split}
      merge:
        spec:
          network:
            controlPlaneSubnets: [{name: split-control, zone: eu-es-1}]
            workerSubnets: [{name: split-work}, {name: split-added, zone: eu-es-1}]
            loadBalancers: [{name: split-lb, subnets: [{name: split-work}]}]
  - name: a subnet that is added is made, and one that exists is not made again in another zone
    expect: {object: {kind: CloudSubnet, where: "self.zone == 'eu-es-1' && !self.preexisting"}, count: 1, cel: self.name == 'split-added' && self.publicGateway, within: 2m}
  - patch: {object: *split, merge: {spec: {network: {controlPlaneSubnets: [{name: split-control}], workerSubnets: null, loadBalancers: [{name: split-lb}]}}}}
  - name: workers that name no subnets get one in each zone, and not the control plane's
    expect: {object: *split, cel: "['1', '2', '3'].all(n, self.status.network.workerSubnets['split-subnet-eu-es-' + n].ready)", within: 2m}
  - patch: {object: *split, merge: {spec: {network: {controlPlaneSubnets: null, workerSubnets: [{name: split-nowhere}]}}}}
  - name: so does the control plane, while a new subnet with no zone is refused
    expect:
      object: *split
      cel: >-
        ['1', '2', '3'].all(n, self.status.network.controlPlaneSubnets['split-subnet-eu-es-' + n].ready) &&
        self.status.v1beta2.conditions.exists(c, c.status == 'False' && c.message.contains('zone must be defined'))
      within: 2m
  - patch: {object: &auto {kind: IBMVPCCluster, name: auto}, merge: {spec: {region: eu-gb}}}
  - name: a cluster whose region is changed misses its VPC, and gets no other
    expect: {object: *auto, cel: "self.status.v1beta2.conditions.exists(c, c.status == 'False' && c.message.contains('VPC does not exist'))", within: 2m}
  - expect: {object: *made, count: 10, cel: "self.vpc in ['auto-vpc', 'estate']", within: 2m}
  - {delete: {object: {kind: Cluster, labels: {}}}, immediately: true}
  - expect: {object: {kind: Cluster, labels: {}}, absent: true, within: 3m}
  - expect: {object: {kind: CloudVM, labels: {}}, absent: true, within: 3m}
