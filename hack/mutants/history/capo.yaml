# Cluster API Provider OpenStack. history.go describes the fields.
- pull: 537
  fault: The control plane may use zones that controlPlaneAvailabilityZones leaves out.
  scenario: capo-availability-zones
  filter: capo
  edits:
    - {file: &cluster controllers/openstackcluster_controller.go, func: reconcileNormal, find: Zones) > 0, put: Zones) < 0}
- pull: 757
  fault: The bastion asks for no zone although it is given one.
  scenario: capo-bastion-and-balancer
  filter: capo
  edits:
    - {file: *cluster, func: bastionToOpenStackServerSpec, find: Zone != nil, put: $0 && false}
- pull: 1165
  fault: A cluster keeps a zone that Nova no longer has.
  scenario: capo-availability-zones
  filter: capo
  edits:
    - {file: *cluster, func: reconcileNormal, match: '(\S+FailureDomains) = make.*', put: "if $1 == nil { $0 }"}
- pull: 1168
  fault: A zone that is named internal is left out, although Nova offers it.
  scenario: capo-availability-zones
  filter: capo
  edits:
    - {file: *cluster, func: reconcileNormal, find: "found :=", put: 'if az.ZoneName == "internal" { continue }; $0'}
- pull: 1318
  fault: The control plane is given zones in spite of controlPlaneOmitAvailabilityZone.
  scenario: capo-availability-zones
  filter: capo
  edits:
    - {file: *cluster, func: reconcileNormal, find: "found :=", put: $0 true ||}
- pull: 1680
  fault: Deleting a cluster on a shared network deletes the ports of every cluster whose name begins with its own.
  scenario: capo-bastion-and-balancer
  filter: capo
  edits:
    - {file: *cluster, func: reconcileDelete, match: 'if \S+ManagedSubnets\)', put: "if err := networkingService.DeleteClusterPorts(openStackCluster); err != nil { return ctrl.Result{}, err }; $0"}
- pull: 1263
  fault: A Machine with no zone gets no server.
  scenario: capo-placement
  filter: capo
  edits:
    - {file: controllers/openstackmachine_controller.go, func: getOrCreateMachineServer, find: var failureDomain, put: 'if machine.Spec.FailureDomain == "" { return nil, errors.New("no zone") }; $0'}
- pull: 1030
  part: dangling
  fault: Volumes outlive their Machine if its server was never made.
  scenario: capo-server-deletion
  filter: capo
  edits:
    - {file: &server controllers/openstackserver_controller.go, func: reconcileDelete, match: '\S+DeleteVolumes\(.*\);', put: error(nil);}
- pull: 1648
  fault: The ports of a server that is in ERROR outlive it.
  scenario: capo-server-deletion
  filter: capo
  edits:
    - {file: *server, func: reconcileDelete, find: Resources != nil, put: $0 && (instanceStatus == nil || instanceStatus.State() != infrav1.InstanceStateError)}
- pull: 2167
  fault: An OpenStackServer that is deleted while it has no status, as after a move, does not find its ports again first.
  scenario: capo-server-deletion
  filter: capo
  edits:
    - {file: *server, func: Reconcile, match: 'if \S+Resolved == nil.*', put: "if false {"}
- pull: 1479
  part: unavailable
  fault: A zone that Nova lists as not available is still a failure domain.
  scenario: capo-availability-zones
  filter: capo
  edits:
    - {file: pkg/cloud/services/compute/availabilityzone.go, find: State.Available, put: $0 || true}
- pull: 1030
  part: zone
  fault: A root volume's zone is not passed to Cinder.
  scenario: capo-volumes-and-ports
  filter: capo
  edits:
    - {file: &instance pkg/cloud/services/compute/instance.go, func: getBlockDevices, match: '&(\S+)\.BlockDeviceVolume', put: "&infrav1.BlockDeviceVolume{Type: $1.Type}"}
- pull: 1668
  fault: A Machine gets no additional volumes, in any zone.
  scenario: capo-volumes-and-ports
  filter: capo
  edits:
    - {file: *instance, func: getBlockDevices, match: 'range \S+AdditionalBlockDevices', put: "$0[:0]"}
- pull: 2008
  fault: A volume that names no zone asks for its Machine's, which Cinder may not have.
  scenario: capo-volumes-and-ports
  filter: capo
  edits:
    - {file: *instance, func: resolveVolumeOpts, find: if volumeOpts, put: az = instanceSpec.FailureDomain; $0}
- pull: 1660
  fault: A Machine whose port is already gone is never deleted.
  scenario: capo-server-deletion
  filter: capo
  edits:
    - {file: pkg/cloud/services/networking/port.go, func: DeletePort, find: IsNotFound(err), put: $0 && false}
- pull: 2004
  fault: The API server's load balancer asks for no zone although it is given one.
  scenario: capo-bastion-and-balancer
  filter: capo
  edits:
    - {file: pkg/cloud/services/loadbalancer/loadbalancer.go, func: getOrCreateAPILoadBalancer, find: Zone != nil, put: $0 && false}
- pull: 1479
  part: change
  fault: controlPlaneAvailabilityZones cannot be changed.
  scenario: capo-availability-zones
  filter: capo
  edits:
    - {file: &webhook pkg/webhooks/openstackcluster_webhook.go, match: '(\S+PlaneAvailabilityZones = .*\s+){2}', put: ""}
- pull: 1769
  fault: controlPlaneOmitAvailabilityZone cannot be changed.
  scenario: capo-availability-zones
  filter: capo
  edits:
    - {file: *webhook, match: '(\S+OmitAvailabilityZone = .*\s+){2}', put: ""}
