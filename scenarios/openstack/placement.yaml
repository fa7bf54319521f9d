apiVersion: simctl/v1
kind: Scenario
name: capo-placement
description: >-
  The control plane keeps to the zones that its cluster names, and a worker can go to any. With
  controlPlaneOmitAvailabilityZone, Nova is asked for no zone.
labels: [pr, placement]
provider: capo
steps:
  - addZones: {names: [az-1, az-2, az-3, az-4]}
  - addCluster:
      name: web
      zones: [az-3]
      controlPlane: {replicas: 1}
      workers: [{name: pinned, replicas: 1, failureDomain: az-2}]
      patches:
        # A pool would wait 15 seconds for its control plane to be stable.
        MachineDeployment:
          metadata: {annotations: {machineset.cluster.x-k8s.io/skip-preflight-checks: ControlPlaneIsStable}}
  - addCluster: {name: omit, controlPlane: {replicas: 1}, patches: {OpenStackCluster: {spec: {controlPlaneOmitAvailabilityZone: true}}}}
  - expect: {cluster: web, machines: {role: controlPlane, zones: {az-3: 1}, onlyEverIn: [az-3]}, within: 2m}
  - name: no zone is open to this control plane, so one that ignored the flag could not be right by luck
    expect: {object: {kind: CloudVM, where: "self.name.startsWith('omit-')"}, count: 1, cel: "self.zone == '' && self.poweredOn", within: 2m}
  - expect: {cluster: web, machines: {pool: pinned, zones: {az-2: 1}}, within: 3m}
---
apiVersion: simctl/v1
kind: Scenario
name: capo-omit-zone
description: With controlPlaneOmitAvailabilityZone, Nova is asked for no zone for the control plane, and a worker still gets its own.
labels: [periodic, placement]
provider: capo
steps:
  - addZones: {names: [az-1, az-2]}
  - addCluster:
      name: web
      controlPlane: {replicas: 1}
      workers: [{name: pinned, replicas: 1, failureDomain: az-2}]
      patches:
        OpenStackCluster: {spec: {controlPlaneOmitAvailabilityZone: true}}
        # A pool would wait 15 seconds for its control plane to be stable.
        MachineDeployment:
          metadata: {annotations: {machineset.cluster.x-k8s.io/skip-preflight-checks: ControlPlaneIsStable}}
  - expect: {cluster: web, failureDomains: [az-1, az-2], within: 60s}
  - expect: {cluster: web, machines: {pool: pinned, zones: {az-2: 1}}, within: 3m}
  - expect: {object: {kind: CloudVM, labels: {}}, count: 2, cel: "self.name.startsWith('web-pinned-') == (self.zone != '')", within: 3m}
---
apiVersion: simctl/v1
kind: Scenario
name: capo-zone-outage
description: >-
  The control plane is spread over three zones. When one goes down and its hosts are disabled, its Machine is replaced in
  another.
labels: [periodic, outages]
provider: capo
steps:
  - addZones: {names: [az-1, az-2, az-3]}
  - addCluster: {name: web, controlPlane: {replicas: 3}, healthCheck: 5s}
  - expect: {cluster: web, machines: {zones: {az-1: 1, az-2: 1, az-3: 1}}, within: 5m}
  - patch: {object: {kind: CloudZone, name: az-2}, merge: {spec: {available: false}}}
  - {patch: {object: {kind: OpenStackCluster, name: web}, merge: {metadata: {annotations: {look-again: "1"}}}}, immediately: true}
  - expect: {cluster: web, failureDomains: [az-1, az-3], within: 15s}
  - fault: {outage: {zones: [az-2]}}
  - expect: {cluster: web, machines: {spread: [2, 1], in: [az-1, az-3]}, within: 5m}
---
apiVersion: simctl/v1
kind: Scenario
name: capo-cloud-faults
description: A Machine gets one server in its zone though a token is refused, Neutron fails and Nova is slow to build.
labels: [periodic, faults]
provider: capo
steps:
  - addZones: {names: [az-1]}
  - fault: {openstack: {route: ListAvailabilityZones, status: 401, times: 1}}
  - fault: {openstack: {route: CreatePort, status: 500, times: 2}}
  - fault: {openstack: {route: CreateServer, pending: 3s}}
  - addCluster: {name: web, controlPlane: {replicas: 1}}
  - expect: {cluster: web, machines: {zones: {az-1: 1}}, within: 4m}
  - expect:
      within: 4m
      calls:
        - {method: ListAvailabilityZones, refused: true}
        - {method: CreatePort, refused: true}
        - {method: CreateServer, zone: az-1}
  - expect: {vms: {count: 1}, holds: 2s}
---
apiVersion: simctl/v1
kind: Scenario
name: capo-move
description: After clusterctl move, CAPO finds a Machine's server, port and volume again, and makes and deletes none.
labels: [periodic, placement]
provider: capo
steps:
  - addZones: {names: [north, south]}
  - openstack: {volumeZones: [south]}
  - addCluster:
      name: shop
      zones: [south]
      controlPlane: {replicas: 1}
      patches: {OpenStackMachineTemplate: {spec: {template: {spec: {rootVolume: {sizeGiB: 20, availabilityZone: {from: Machine}}}}}}}
  - expect: {cluster: shop, machines: {zones: {south: 1}}, within: 3m}
  - expect: {noCalls: [{method: CreateServer}, {method: DeleteServer}, {method: CreatePort}, {method: CreateVolume}], always: true}
  - move: {}
  - expect: {object: {kind: OpenStackServer, labels: {}}, count: 1, cel: self.status.ready, within: 60s}
  - expect: {cluster: shop, machines: {zones: {south: 1}}, within: 60s}
