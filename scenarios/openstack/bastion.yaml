apiVersion: simctl/v1
kind: Scenario
name: capo-bastion-and-balancer
description: >-
  A load balancer is in its zone and on its subnet for good. A bastion follows its spec to another zone, or to none.
  Deleting a cluster leaves the ports of one whose name begins with its own.
labels: [pr, placement]
provider: capo
steps:
  - addZones: {names: [az-1, az-2, az-3]}
  - {openstack: {volumeZones: [az-2, cold], loadBalancerZones: [edge-1, edge-2]}, immediately: true}
  - addCluster:
      name: web
      patches:
        OpenStackCluster:
          spec:
            controlPlaneEndpoint: null
            apiServerLoadBalancer:
              enabled: true
              availabilityZone: edge-2
              network: {filter: {name: other}}
              subnets: [{id: "${OPENSTACK_ID_OTHER_B}"}, {id: "${OPENSTACK_ID_OTHER_A}"}]
            bastion: &bastion
              enabled: true
              availabilityZone: az-3
              spec:
                flavor: ${OPENSTACK_FLAVOR}
                image: {filter: {name: "${OPENSTACK_IMAGE_NAME}"}}
                serverGroup: {filter: {name: group-b}}
                rootVolume: {sizeGiB: 20, availabilityZone: {name: cold}}
                additionalBlockDevices: [{name: data, sizeGiB: 1, storage: {type: Volume, volume: {availabilityZone: {name: cold}}}}]
                ports:
                  - &private {network: {filter: {name: "${OPENSTACK_NETWORK_NAME}"}}}
                  - {network: {filter: {name: other}}, fixedIPs: [{subnet: {filter: {name: other-b}}}]}
  - addCluster: {name: web-2, patches: {OpenStackCluster: {spec: {bastion: *bastion}}}}
  - addCluster:
      name: shop
      patches:
        OpenStackCluster:
          spec:
            controlPlaneEndpoint: null
            network: {filter: {name: other}}
            subnets: [{filter: {name: other-b}}]
            apiServerLoadBalancer: {enabled: true}
            bastion: {enabled: true, spec: {flavor: "${OPENSTACK_FLAVOR}", image: {filter: {name: "${OPENSTACK_IMAGE_NAME}"}}}}
  - name: a load balancer is in the zone that it names, on its first subnet or else the cluster's
    expect:
      object: {kind: CloudLoadBalancer, labels: {}}
      count: 2
      cel: "self.subnet == 'other-b' && self.zone == (self.metadata.name.endsWith('-web-kubeapi') ? 'edge-2' : '')"
      within: 2m
  - expect: {object: {kind: OpenStackCluster, labels: {}}, count: 3, cel: self.status.bastion.state == 'ACTIVE', within: 2m}
  - name: a bastion is in the zone and the group that it names
    expect:
      object: &bastions {kind: CloudServer, labels: {}}
      count: 3
      cel: "[self.zone, self.group] == (self.metadata.name == 'shop-bastion' ? ['', ''] : ['az-3', 'group-b'])"
      within: 2m
  - expect: {object: &volumes {kind: CloudVolume, labels: {}}, count: 4, cel: self.zone == 'cold', within: 2m}
  - name: a port is on the subnet that it names, or else on its cluster's
    expect: {object: {kind: CloudPort, where: "self.network == 'other' && self.server != ''"}, count: 3, cel: "self.subnets == ['other-b']", within: 2m}

  - {patch: {object: &web {kind: OpenStackCluster, name: web}, merge: {spec: {apiServerLoadBalancer: {availabilityZone: edge-1}}}, rejected: cannot be modified}, immediately: true}
  - {patch: {object: *web, merge: {spec: {apiServerLoadBalancer: {availabilityZone: null}}}, rejected: cannot be modified}, immediately: true}
  - {patch: {object: *web, merge: {spec: {apiServerLoadBalancer: {subnets: [{filter: {name: other-a}}]}}}, rejected: cannot be modified}, immediately: true}
  - {patch: {object: *web, merge: {spec: {apiServerLoadBalancer: {subnets: null}}}, rejected: cannot be modified}, immediately: true}
  - {patch: {object: *web, merge: {spec: {bastion: null}}, rejected: cannot be removed before disabling}, immediately: true}
  - {patch: {object: &shop {kind: OpenStackCluster, name: shop}, merge: {spec: {subnets: [{id: "${OPENSTACK_ID_OTHER_A}"}]}}, rejected: cannot be modified}, immediately: true}
  - {patch: {object: *shop, merge: {spec: {subnets: [{filter: {name: other-b}}, {filter: {name: other-a}}]}}, rejected: cannot be modified}, immediately: true}
  - {patch: {object: *shop, merge: {spec: {subnets: null}}, rejected: cannot be modified}, immediately: true}
  - name: a subnet's name may give way to its own ID
    patch: {object: *shop, merge: {spec: {subnets: [{id: "${OPENSTACK_ID_OTHER_B}"}], bastion: {enabled: false}}}}
  - patch:
      object: *web
      merge:
        spec:
          bastion:
            availabilityZone: az-2
            spec:
              serverGroup: {filter: null, id: "${OPENSTACK_ID_GROUP_C}"}
              rootVolume: {availabilityZone: {from: Machine, name: null}}
              additionalBlockDevices: [{name: data, sizeGiB: 1, storage: {type: Volume, volume: {availabilityZone: {from: Machine}}}}]
              ports: [*private, {network: {filter: {name: other}}, fixedIPs: [{subnet: {id: "${OPENSTACK_ID_OTHER_A}"}}]}]
    immediately: true
  - patch:
      object: {kind: OpenStackCluster, name: web-2}
      merge: {spec: {bastion: {availabilityZone: null, spec: {serverGroup: null, rootVolume: {availabilityZone: null}, additionalBlockDevices: null, ports: null}}}}
    immediately: true
  - name: each bastion is replaced by one that fits its new spec
    expect:
      object: *bastions
      count: 2
      cel: "[self.zone, self.group] == {'web-bastion': ['az-2', 'group-c'], 'web-2-bastion': ['', '']}[self.metadata.name]"
      within: 2m
  - expect: {object: *volumes, count: 3, cel: "self.zone == {'web-bastion': 'az-2', 'web-2-bastion': ''}[self.server]", within: 2m}
  - expect: {object: {kind: CloudPort, name: web-bastion-1}, cel: "self.subnets == ['other-a']", within: 2m}

  - {delete: {object: {kind: Cluster, where: "self.metadata.name != 'web-2'"}}, immediately: true}
  - expect: {object: {kind: Cluster, where: "self.metadata.name != 'web-2'"}, absent: true, within: 2m}
  - name: all that is left is the other cluster's
    expect: {object: {kind: CloudPort, labels: {}}, count: 1, cel: self.server == 'web-2-bastion', holds: 1s}
