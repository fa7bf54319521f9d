apiVersion: simctl/v1
kind: Scenario
name: capo-volumes-and-ports
description: >-
  Each volume of a Machine is in the zone that it names, in its Machine's, or in none, and the server has the group, the
  subnets and the region that were asked for. None of that can be changed afterwards.
labels: [pr, placement]
provider: capo
steps:
  - addZones: {names: [az-1, compute-only, shared]}
  - {openstack: {volumeZones: [az-1, cold, hot, shared]}, immediately: true}
  - name: only identityRef has the right region
    apply:
      manifest: |
        apiVersion: v1
        kind: Secret
        metadata: {name: elsewhere}
        stringData:
          clouds.yaml: |
            clouds:
              openstack:
                region_name: Elsewhere
                auth:
                  auth_url: ${OS_AUTH_URL}
                  username: ${OS_USERNAME}
                  password: "${OS_PASSWORD}"
                  user_domain_name: ${OS_USER_DOMAIN_NAME}
                  project_name: ${OS_PROJECT_NAME}
                  project_domain_name: ${OS_PROJECT_DOMAIN_NAME}
    immediately: true
  - addCluster: {name: web, patches: {OpenStackCluster: {spec: {identityRef: {name: elsewhere, region: "${OS_REGION_NAME}"}}}}}
  - {fault: {openstack: {route: GetVolume, status: 503, times: 1}}, immediately: true}
  # Machines with no bootstrap data, since none needs to be a Node.
  - apply:
      manifest: |
        apiVersion: v1
        kind: List
        items:
          - {apiVersion: v1, kind: Secret, metadata: {name: empty}, stringData: {value: ""}}
          - &infrastructure
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: OpenStackMachine
            metadata: {name: named}
            spec:
              <<: &size {flavor: "${OPENSTACK_FLAVOR}", image: {filter: {name: "${OPENSTACK_IMAGE_NAME}"}}}
              identityRef: {name: elsewhere, cloudName: openstack, region: "${OS_REGION_NAME}"}
              serverGroup: {filter: {name: group-b}}
              schedulerHintAdditionalProperties: [{name: rack, value: {type: String, string: r7}}]
              ports: [{network: {filter: {name: other}}, fixedIPs: [{subnet: {filter: {name: other-b}}}], hostID: host-7}]
              rootVolume: {sizeGiB: 20, type: fast, availabilityZone: {name: hot}}
              additionalBlockDevices:
                - {name: etcd, sizeGiB: 2, storage: {type: Volume, volume: {availabilityZone: {from: Name, name: cold}}}}
                - {name: scratch, sizeGiB: 3, storage: {type: Local}}
                - {name: logs, sizeGiB: 4, storage: {type: Volume}}
                - {name: data, sizeGiB: 5, storage: {type: Volume, volume: {type: fast}}}
          - <<: *infrastructure
            metadata: {name: follows}
            spec:
              <<: *size
              serverGroup: {id: "${OPENSTACK_ID_GROUP_C}"}
              ports:
                - network: {filter: {name: "${OPENSTACK_NETWORK_NAME}"}}
                - {network: {id: "${OPENSTACK_ID_OTHER}"}, fixedIPs: [{subnet: {id: "${OPENSTACK_ID_OTHER_B}"}}]}
              rootVolume: {sizeGiB: 21, availabilityZone: {from: Machine}}
              additionalBlockDevices: [{name: etcd, sizeGiB: 6, storage: {type: Volume, volume: {availabilityZone: {from: Machine}}}}]
          - <<: *infrastructure
            metadata: {name: plain}
            spec:
              <<: *size
              rootVolume: {sizeGiB: 22}
          - &machine
            apiVersion: cluster.x-k8s.io/v1beta2
            kind: Machine
            metadata: {name: m-named}
            spec: &spec
              clusterName: web
              bootstrap: {dataSecretName: empty}
              failureDomain: compute-only
              infrastructureRef: &ref {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenStackMachine, name: named}
          - {<<: *machine, metadata: {name: m-follows}, spec: {<<: *spec, failureDomain: shared, infrastructureRef: {<<: *ref, name: follows}}}
          - {<<: *machine, metadata: {name: m-plain}, spec: {<<: *spec, infrastructureRef: {<<: *ref, name: plain}}}
    immediately: true
  - name: each server is in its Machine's zone, in its group and on its networks
    expect:
      object: {kind: CloudVM, labels: {}}
      count: 3
      cel: >-
        self.poweredOn && [self.zone] + self.groups + self.networks == {'named': ['compute-only', 'group-b', 'other'],
        'follows': ['shared', 'group-c', 'private', 'other'], 'plain': ['compute-only', 'private']}[self.name]
      within: 2m
  - name: each volume is in the zone that it asks for, and otherwise in none
    expect:
      object: {kind: CloudVolume, labels: {}}
      count: 7
      cel: >-
        self.metadata.name.startsWith(self.server + '-') && self.bootable == self.metadata.name.endsWith('-root') &&
        [self.zone, self.type, string(self.size)] == {'named-root': ['hot', 'fast', '20'], 'named-etcd': ['cold', 'standard', '2'],
        'named-logs': ['', 'standard', '4'], 'named-data': ['', 'fast', '5'], 'follows-root': ['shared', 'standard', '21'],
        'follows-etcd': ['shared', 'standard', '6'], 'plain-root': ['', 'standard', '22']}[self.metadata.name]
      within: 2m
  - name: each port is on its subnet
    expect:
      object: {kind: CloudPort, labels: {}}
      count: 4
      cel: >-
        self.subnets == [self.network == 'other' ? 'other-b' : 'private-subnet'] && self.host == (self.server == 'named' ? 'host-7' : '')
      within: 2m
  - name: the scheduler gets the hint
    expect: {object: {kind: CloudServer, name: named}, cel: "dyn(self.hints) == {'rack': 'r7'}", within: 2m}
  - name: a provider ID has the region only if its machine names one
    expect:
      object: {kind: Machine, labels: {}}
      count: 3
      cel: "self.spec.providerID.startsWith(self.metadata.name == 'm-named' ? 'openstack://${OS_REGION_NAME}/' : 'openstack:///')"
      within: 2m

  - {patch: {object: &c {kind: OpenStackCluster, name: web}, merge: &region {spec: {identityRef: {region: Other}}}, rejected: region is immutable}, immediately: true}
  - {patch: {object: *c, merge: &no-region {spec: {identityRef: {region: null}}}, rejected: region is immutable}, immediately: true}
  - {patch: {object: &m {kind: OpenStackMachine, name: named}, merge: *region, rejected: region is immutable}, immediately: true}
  - {patch: {object: *m, merge: *no-region, rejected: region is immutable}, immediately: true}
  - {patch: {object: *m, merge: &root {spec: {rootVolume: {availabilityZone: {name: cold}}}}, rejected: cannot be modified}, immediately: true}
  - {patch: {object: *m, merge: &no-root {spec: {rootVolume: {availabilityZone: null}}}, rejected: cannot be modified}, immediately: true}
  - {patch: {object: *m, merge: &group {spec: {serverGroup: {filter: {name: group-a}}}}, rejected: cannot be modified}, immediately: true}
  - {patch: {object: *m, merge: &no-group {spec: {serverGroup: null}}, rejected: cannot be modified}, immediately: true}
  - {patch: {object: *m, merge: &port {spec: {ports: [{fixedIPs: [{subnet: {id: "${OPENSTACK_ID_OTHER_A}"}}]}]}}, rejected: cannot be modified}, immediately: true}
  - {patch: {object: *m, merge: &no-port {spec: {ports: [{fixedIPs: [{}]}]}}, rejected: cannot be modified}, immediately: true}
  - patch:
      object: *m
      merge: &disk {spec: {additionalBlockDevices: [{name: etcd, sizeGiB: 2, storage: {type: Volume, volume: {availabilityZone: {name: hot}}}}]}}
      rejected: cannot be modified
    immediately: true
  - {patch: {object: *m, merge: &no-disk {spec: {additionalBlockDevices: null}}, rejected: cannot be modified}, immediately: true}
  - {patch: {object: &s {kind: OpenStackServer, name: named}, merge: {spec: {availabilityZone: az-1}}, rejected: immutable}, immediately: true}
  - {patch: {object: *s, merge: {spec: {availabilityZone: null}}, rejected: immutable}, immediately: true}
  - {patch: {object: *s, merge: *region, rejected: immutable}, immediately: true}
  - {patch: {object: *s, merge: *no-region, rejected: immutable}, immediately: true}
  - {patch: {object: *s, merge: *root, rejected: immutable}, immediately: true}
  - {patch: {object: *s, merge: *no-root, rejected: immutable}, immediately: true}
  - {patch: {object: *s, merge: *group, rejected: immutable}, immediately: true}
  - {patch: {object: *s, merge: *no-group, rejected: immutable}, immediately: true}
  - {patch: {object: *s, merge: *port, rejected: immutable}, immediately: true}
  - {patch: {object: *s, merge: *no-port, rejected: immutable}, immediately: true}
  - {patch: {object: *s, merge: *disk, rejected: immutable}, immediately: true}
  - {patch: {object: *s, merge: *no-disk, rejected: immutable}, immediately: true}
---
apiVersion: simctl/v1
kind: Scenario
name: capo-templates
description: A volume's zone is either named or its Machine's, and the zones of a template cannot be changed.
labels: [pr, zones]
provider: capo
steps:
  - apply:
      manifest: |
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: OpenStackMachineTemplate
        metadata: {name: workers}
        spec:
          template:
            spec: {flavor: any, image: {filter: {name: any}}, rootVolume: {sizeGiB: 20, availabilityZone: {name: hot}}}
        ---
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: OpenStackClusterTemplate
        metadata: {name: clusters}
        spec:
          template:
            spec: {identityRef: {name: cloud-config, cloudName: openstack}, controlPlaneAvailabilityZones: [az-2]}
  - expect: {object: &m {kind: OpenStackMachineTemplate, name: workers}, cel: self.spec.template.spec.rootVolume.availabilityZone.from == 'Name'}
  - {patch: {object: *m, merge: {spec: {template: {spec: {rootVolume: {availabilityZone: {name: null}}}}}}, rejected: name is required}, immediately: true}
  - {patch: {object: *m, merge: {spec: {template: {spec: {rootVolume: {availabilityZone: {from: Machine}}}}}}, rejected: name is required}, immediately: true}
  - {patch: {object: *m, merge: {spec: {template: {spec: {rootVolume: {availabilityZone: {from: Cluster}}}}}}, rejected: Unsupported value}, immediately: true}
  - {patch: {object: *m, merge: {spec: {template: {spec: {rootVolume: {availabilityZone: {name: two words}}}}}}, rejected: should match}, immediately: true}
  - {patch: {object: *m, merge: {spec: {template: {spec: {rootVolume: {availabilityZone: {name: cold}}}}}}, rejected: immutable}, immediately: true}
  - patch: {object: {kind: OpenStackClusterTemplate, name: clusters}, merge: {spec: {template: {spec: {controlPlaneAvailabilityZones: [az-1]}}}}, rejected: immutable}
    immediately: true
