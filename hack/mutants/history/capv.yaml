# Cluster API Provider vSphere. history.go describes the fields.
- pull: 1301
  part: names
  fault: A Machine gets no VM if its deployment zone and that zone's failure domain have different names.
  scenario: govmomi-placement
  filter: capv-govmomi
  edits:
    - {file: controllers/vspherevm_controller.go, func: Reconcile, match: 'Name: \w+Zone.Spec.FailureDomain', put: "Name: failureDomain"}
    - {file: &machine pkg/services/vimmachine.go, func: generateOverrideFunc, match: 'Name: \w+Zone.Spec.FailureDomain', put: "Name: failureDomainName"}
- pull: 1301
  part: in-use
  fault: A deployment zone can be deleted while Machines are in it.
  scenario: govmomi-zone-in-use
  filter: capv-govmomi
  edits:
    - {file: &zone controllers/vspheredeploymentzone_controller.go, func: reconcileDelete, find: Zone) > 0, put: Zone) < 0}
- pull: 1301
  part: owner
  fault: A failure domain has no owner, and outlives its last deployment zone.
  scenario: selector-zone-ownership
  filter: capv-govmomi
  edits:
    - {file: *zone, func: updateOwnerReferences, match: '\S+SetOwnerReferences.*', put: ""}
    - {file: *zone, func: reconcileDelete, find: References) == 0, put: References) < 0}
- pull: 1426
  fault: Deleting a deployment zone panics for as long as any Machine has no zone.
  scenario: govmomi-zone-in-use
  filter: capv-govmomi
  edits:
    - {file: *zone, func: reconcileDelete, find: return machine., put: 'if machine.Spec.FailureDomain == "" { panic("no zone") }; $0'}
- pull: 2351
  fault: A deployment zone whose failure domain is missing is never deleted.
  scenario: selector-zone-ownership
  filter: capv-govmomi
  edits:
    - {file: *zone, func: reconcileDelete, match: 'if \w+.IsNotFound.*', put: $0 return nil}
- pull: 2556
  fault: A paused deployment zone is reconciled all the same.
  scenario: selector-paused
  filter: capv-govmomi
  edits:
    - {file: *zone, func: Reconcile, find: isPaused ||, put: false && $0}
- pull: 1555
  fault: A cluster that has lost its last zone keeps the condition that it had for its zones.
  scenario: selector-last-removed
  filter: capv-govmomi
  edits:
    - {file: &cluster controllers/vspherecluster_reconciler.go, func: reconcileDeploymentZones, match: '\w+conditions.Delete.*', put: ""}
- pull: 1894
  fault: A cluster gets every zone of its server, whatever its selector says.
  scenario: selector-matching
  filter: capv-govmomi
  edits:
    - {file: *cluster, func: reconcileDeploymentZones, find: ", &opts", put: ""}
- pull: 1951
  fault: A cluster with no selector gets every zone of its server.
  scenario: selector-matching
  filter: capv-govmomi
  edits:
    - {file: *cluster, func: reconcileDeploymentZones, find: Selector == nil, put: $0 && false}
    - {file: *cluster, func: reconcileDeploymentZones, find: var deploymentZoneList, put: "if clusterCtx.VSphereCluster.Spec.FailureDomainSelector == nil { opts.LabelSelector = nil }; $0"}
- pull: 3746
  fault: A cluster's deployment zones are listed in a changing order.
  scenario: selector-control-plane
  filter: capv-govmomi
  edits:
    - {file: *cluster, func: reconcileDeploymentZones, find: SortFunc, put: IsSortedFunc}
- pull: 3049
  part: check
  fault: A zone is ready although a network in its networkConfigurations does not exist.
  scenario: selector-zone-reasons
  filter: capv-govmomi
  edits:
    - {file: controllers/vspheredeploymentzone_controller_domain.go, func: reconcileTopology, find: .NetworkConfigurations, put: "$0[:0]"}
- pull: 3049
  part: vm
  fault: A VM does not get its zone's networkConfigurations.
  scenario: govmomi-zone-overrides
  filter: capv-govmomi
  edits:
    - {file: *machine, func: generateOverrideFunc, find: Configurations) > 0, put: Configurations) < 0}
- pull: 2134
  part: reach
  fault: A storage policy can choose a datastore that the VM's zone cannot reach.
  scenario: govmomi-storage-policy
  filter: capv-govmomi
  edits:
    - {file: &clone pkg/services/govmomi/vcenter/clone.go, func: Clone, match: '(dsList, err :=).*', put: '_ = cluster; $1 vmCtx.Session.Finder.DatastoreList(ctx, "*")'}
- pull: 2134
  part: home
  fault: Only a VM's disks go to the datastore that its storage policy chose, and the rest of it stays with the template.
  scenario: govmomi-storage-policy
  filter: capv-govmomi
  edits:
    - {file: *clone, func: Clone, match: '(Location.Disk = .*)\s+.*', put: $1}
- pull: 3498
  fault: A storage policy can choose a datastore that is in maintenance.
  scenario: govmomi-storage-policy
  filter: capv-govmomi
  edits:
    - {file: *clone, func: Clone, match: '\S+MaintenanceMode !=', put: false && $0}
- pull: 3118
  fault: A supervisor cluster has no zones, as it had none unless the manager's environment turned them on.
  scenario: zone-lifecycle
  filter: capv-supervisor
  edits:
    - {file: &supervisor controllers/vmware/vspherecluster_reconciler.go, func: getFailureDomains, find: "failureDomains :=", put: "if true { return nil, nil }; $0"}
- pull: 3146
  fault: A supervisor cluster gets every AvailabilityZone in place of its namespace's Zones.
  scenario: zone-gate-on
  filter: capv-supervisor
  edits:
    - {file: *supervisor, func: getFailureDomains, find: feature.Gates, put: false && $0}
- pull: 3778
  fault: A supervisor cluster's zones are listed in a changing order.
  scenario: zone-several-at-once
  filter: capv-supervisor
  edits:
    - {file: *supervisor, func: getFailureDomains, match: '\t\tslices.SortFunc', put: slices.IsSortedFunc}
    - {file: *supervisor, func: getFailureDomains, find: SortFunc, put: IsSortedFunc}
- pull: 3894
  fault: A pool's zone is not learnt from a VM that was placed before it joined the group, so the pool's next VM can go elsewhere.
  scenario: supervisor-auto-placement
  filter: capv-supervisor
  edits:
    - {file: &group controllers/vmware/virtualmachinegroup_reconciler.go, find: '== "AlreadyPlaced"', put: $0 && false}
- pull: 3950
  fault: No group is made, and so no worker is placed, while there are more VSphereMachines than the pools ask for.
  scenario: supervisor-auto-placement
  filter: capv-supervisor
  edits:
    - {file: *group, func: shouldCreateVirtualMachineGroup, find: Count <, put: Count !=}
- pull: 1573
  fault: A Machine's volumes do not ask for its zone.
  scenario: supervisor-placement
  filter: capv-supervisor
  edits:
    - {file: &vm pkg/services/vmoperator/vmopmachine.go, func: addVolumes, find: zonal &&, put: false && $0}
- pull: 1587
  fault: Volumes ask for a zone in a cluster that has only one, where storage is not zonal.
  scenario: supervisor-auto-placement
  filter: capv-supervisor
  edits:
    - {file: *vm, func: addVolumes, find: Domains) > 1, put: Domains) >= 0}
- pull: 3655
  fault: NodeAutoPlacement neither keeps a pool in one zone nor keeps pools apart.
  scenario: supervisor-auto-placement
  filter: capv-supervisor
  edits:
    - {file: *vm, func: ReconcileNormal, match: '\S+NodeAutoPlacement\)', put: false && $0}
- pull: 3805
  fault: A VSphereMachine does not report the zone that its VM is in.
  scenario: supervisor-placement
  filter: capv-supervisor
  edits:
    - {file: *vm, func: ReconcileNormal, match: '\S+Status.FailureDomain =', put: _ =}
- pull: 3835
  fault: Affinity rules, which cannot be changed, are added to a VM that was made before NodeAutoPlacement was turned on.
  scenario: supervisor-auto-placement
  filter: capv-supervisor
  edits:
    - {file: *vm, func: reconcileVMOperatorVM, match: 'CreationTimestamp\S+( \{\s+\S+Affinity =)', put: Spec.Affinity == nil$1}
