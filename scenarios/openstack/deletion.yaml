apiVersion: simctl/v1
kind: Scenario
name: capo-server-deletion
description: >-
  A server's ports, trunks and volumes go with it, even if it was refused, found no host, lost its port or its status, or
  is in a zone that is down, and though deletions fail at first.
labels: [pr, placement, faults]
provider: capo
steps:
  - addZones: {names: [up, dead, dying]}
  - {addZones: {names: [closed], patches: {CloudZone: {spec: {available: false}}}}, immediately: true}
  - {openstack: {volumeZones: [cold]}, immediately: true}
  - {fault: {outage: {zones: [dead]}}, immediately: true}
  - addCluster: {name: web}
  - apply:
      manifest: |
        apiVersion: v1
        kind: List
        items:
          - &server
            apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
            kind: OpenStackServer
            metadata: {name: no-zone, labels: &labels {cluster.x-k8s.io/cluster-name: web}}
            spec: &spec
              identityRef: {name: cloud-config, cloudName: openstack}
              flavor: ${OPENSTACK_FLAVOR}
              image: {filter: {name: "${OPENSTACK_IMAGE_NAME}"}}
              sshKeyName: ""
              ports: [{network: {filter: {name: "${OPENSTACK_NETWORK_NAME}"}}}]
          - <<: *server
            metadata: {name: no-host, labels: *labels}
            spec: {<<: *spec, availabilityZone: dead, rootVolume: &root {sizeGiB: 20, availabilityZone: {name: cold}}}
          - <<: *server
            metadata: {name: refused, labels: *labels}
            spec:
              <<: *spec
              availabilityZone: closed
              rootVolume: *root
              additionalBlockDevices:
                - {name: scratch, sizeGiB: 1, storage: {type: Local}}
                - {name: data, sizeGiB: 1, storage: {type: Volume}}
          - <<: *server
            metadata: {name: no-root, labels: *labels}
            spec: {<<: *spec, availabilityZone: up, rootVolume: {sizeGiB: 20, availabilityZone: {from: Machine}}}
          - <<: *server
            metadata: {name: no-data, labels: *labels}
            spec:
              <<: *spec
              availabilityZone: up
              additionalBlockDevices:
                - {name: made, sizeGiB: 1, storage: {type: Volume}}
                - {name: data, sizeGiB: 1, storage: {type: Volume, volume: {availabilityZone: {name: nowhere}}}}
          - <<: *server
            metadata: {name: moved, labels: *labels}
            spec:
              <<: *spec
              availabilityZone: up
              identityRef: {name: cloud-config, cloudName: openstack, region: "${OS_REGION_NAME}"}
              serverGroup: {id: "${OPENSTACK_ID_GROUP_B}"}
              ports: [{network: {filter: {name: other}}, fixedIPs: [{subnet: {filter: {name: other-b}}}]}]
          - <<: *server
            metadata: {name: stranded, labels: *labels}
            spec: {<<: *spec, availabilityZone: dying, trunk: true, rootVolume: *root}
    immediately: true
  - name: a server that Nova or Cinder has no place for says so
    expect:
      object: &servers {kind: OpenStackServer, labels: {}}
      count: 7
      cel: >-
        self.metadata.name in ['no-zone', 'moved', 'stranded'] ? self.status.ready :
        self.status.instanceState == 'ERROR' && self.status.conditions.exists(c, c.type == 'InstanceReady' && (self.metadata.name == 'no-host' ||
        c.message.contains({'refused': 'zone is not available', 'no-root': "'up' is invalid", 'no-data': "'nowhere' is invalid"}[self.metadata.name])))
      within: 2m
  - name: none of those has gone to another zone instead
    expect:
      object: {kind: CloudServer, labels: {}}
      count: 4
      cel: "self.zone == {'no-zone': '', 'no-host': 'dead', 'moved': 'up', 'stranded': 'dying'}[self.metadata.name]"
      within: 2m
  - expect: {object: {kind: CloudVolume, labels: {}}, count: 5, cel: "self.zone == (self.bootable ? 'cold' : '')", within: 2m}
  - expect: {object: {kind: CloudTrunk, labels: {}}, count: 1, cel: "self.metadata.name == 'stranded-0'", within: 2m}

  - patch: {object: {kind: Cluster, name: web}, merge: {spec: {paused: true}}}
  - name: a move drops the status
    patch: {object: {kind: OpenStackServer, name: moved}, merge: {status: {resolved: null, resources: null, instanceID: null, instanceState: null, ready: false}}}
  - {delete: {object: {kind: CloudPort, name: no-zone-0}}, immediately: true}
  - {fault: {outage: {zones: [dying], disconnected: true}}, immediately: true}
  - {fault: {openstack: {route: GetServer, status: 500, times: 1}}, immediately: true}
  - {fault: {openstack: {route: DeleteServer, status: 500, times: 1}}, immediately: true}
  - {fault: {openstack: {route: ListVolumes, status: 500, times: 1}}, immediately: true}
  - {fault: {openstack: {route: DeleteVolume, status: 500, times: 3}}, immediately: true}
  - {fault: {openstack: {route: ListExtensions, status: 500, times: 1}}, immediately: true}
  - {fault: {openstack: {route: DeleteTrunk, status: 403, times: 1}}, immediately: true}
  - {fault: {openstack: {route: DeletePort, status: 409, times: 1}}, immediately: true}
  - {fault: {openstack: {route: DeletePort, status: 503, times: 1}}, immediately: true}
  - {delete: {object: *servers}, immediately: true}
  - name: nothing is deleted while the cluster is paused
    expect: {noCalls: [{method: DeleteServer}, {method: DeletePort}, {method: DeleteVolume}], holds: 1s}
  - patch: {object: {kind: Cluster, name: web}, merge: {spec: {paused: false}}}
  - name: only a watch on Clusters can tell CAPO
    expect: {calls: [{method: DeleteServer}], within: 30s}
  - expect: {object: *servers, absent: true, within: 2m}
  - expect: {object: {kind: CloudServer, labels: {}}, absent: true, within: 2m}
  - expect: {object: {kind: CloudVolume, labels: {}}, absent: true, within: 2m}
  - expect: {object: {kind: CloudPort, labels: {}}, absent: true, within: 2m}
  - clearFaults: {}

  # A deletion that is tried again gets a second chance, so the first of these meets no fault, and the second only one.
  - {fault: {outage: {zones: [dead]}}, immediately: true}
  - apply:
      manifest: |
        apiVersion: v1
        kind: List
        items:
          - &server
            apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
            kind: OpenStackServer
            metadata: {name: failed}
            spec: &spec
              availabilityZone: dead
              identityRef: {name: cloud-config, cloudName: openstack}
              flavor: ${OPENSTACK_FLAVOR}
              image: {filter: {name: "${OPENSTACK_IMAGE_NAME}"}}
              sshKeyName: ""
              ports: [{network: {filter: {name: "${OPENSTACK_NETWORK_NAME}"}}}]
          - {<<: *server, metadata: {name: unread}, spec: {<<: *spec, availabilityZone: up}}
    immediately: true
  - expect: {object: &failed {kind: OpenStackServer, name: failed}, cel: self.status.instanceState == 'ERROR' && size(self.status.resources.ports) == 1, within: 2m}
  - expect: {object: &unread {kind: OpenStackServer, name: unread}, cel: self.status.ready, within: 2m}
  - {delete: {object: *failed}, immediately: true}
  - expect: {object: *failed, absent: true, within: 2m}
  - expect: {object: {kind: CloudPort, labels: {}}, count: 1, cel: "self.metadata.name == 'unread-0'", within: 2m}
  - fault: {openstack: {route: GetServer, status: 500, times: 1}}
  - {delete: {object: *unread}, immediately: true}
  - name: a server that Nova failed to report is not taken to be gone
    expect: {object: {kind: CloudServer, labels: {}}, absent: true, within: 2m}
  - expect: {object: {kind: CloudPort, labels: {}}, absent: true, within: 2m}
  - clearFaults: {}
