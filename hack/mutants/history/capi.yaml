# Cluster API. history.go describes the fields.
- pull: 2379
  part: fullest
  fault: The control plane removes its oldest Machine, whichever zone that is in.
  scenario: control-plane-zones
  filter: capx && placement
  edits:
    - {file: &plane controlplane/kubeadm/internal/control_plane.go, func: MachineInFailureDomainWithMostMachines, match: '\.Filter\(.*', put: "; _ = fd"}
- pull: 2379
  part: unlisted
  fault: The control plane does not first remove a Machine whose zone is no longer listed, or no longer for it.
  scenario: control-plane-rollout-zones
  filter: capx && placement
  edits:
    - {file: *plane, func: FailureDomainWithMostMachines, find: Domains) > 0, put: Domains) < 0}
- pull: 2768
  fault: The control plane shrinks only in its fullest zone, and is stuck if no Machine there may be removed.
  scenario: control-plane-rollout-zones
  filter: capx && placement
  edits:
    - {file: *plane, func: FailureDomainWithMostMachines, find: "notInFailureDomains :=", put: "eligibleMachines = c.Machines; $0"}
- pull: 2833
  fault: A rollout counts only old Machines when it picks the zone to shrink, so it may empty a zone while another has two.
  scenario: control-plane-zones
  filter: capx && placement
  edits:
    - {file: *plane, func: FailureDomainWithMostMachines, find: c.Machines, put: eligibleMachines}
- pull: 3405
  fault: A rollout counts old Machines too when it picks a zone for a new one, so the new ones can end up unevenly spread.
  scenario: control-plane-rollout-zones
  filter: capx && placement
  edits:
    - {file: *plane, func: NextFailureDomainForScaleUp, find: c.UpToDateMachines(), put: c.Machines}
- pull: 11598
  fault: Of the zones with equally few new Machines, a rollout picks any, and not the one with the fewest of all.
  scenario: control-plane-rollout-zones
  filter: capx && placement
  edits:
    - {file: *plane, func: NextFailureDomainForScaleUp, find: c.Machines, put: "nil"}
- pull: 3948
  fault: The control plane shrinks in its fullest zone although a Machine elsewhere is annotated for deletion.
  scenario: control-plane-zones
  filter: capx && placement
  edits:
    - {file: &scale controlplane/kubeadm/internal/controllers/scale.go, func: &select selectMachineForInPlaceUpdateOrScaleDown, match: 'case (\S+Annotation\(outdated)', put: case false && $1}
    - {file: *scale, func: *select, match: 'case (\S+Annotation\(controlPlane)', put: case false && $1}
- pull: 10196
  fault: A rollout goes by zones alone, and does not begin with an old Machine whose control-plane components are failing.
  scenario: control-plane-rollout-zones
  filter: capx && placement
  edits:
    - {file: *scale, func: *select, match: 'case (\S+Unhealthy)', put: case false && $1}
- pull: 13266
  fault: A Machine's status lacks the zone that its provider reports.
  scenario: capx-placement
  filter: capx && placement
  edits:
    - {file: internal/controllers/machine/machine_controller_phases.go, find: m.Status.FailureDomain =, put: _ =}
- pull: 13059
  fault: A worker that is updated in place keeps its old zone when its pool's has changed.
  scenario: worker-updated-in-place
  filter: capo && placement
  edits:
    - {file: internal/controllers/machineset/machineset_controller.go, func: completeMoveMachine, match: 's\.machineSet\S+FailureDomain', put: currentMachine.Spec.FailureDomain}
- pull: 5479
  fault: A Cluster keeps a zone that its provider no longer lists.
  scenario: capo-availability-zones
  filter: capo
  edits:
    - file: &phases internal/controllers/cluster/cluster_controller_phases.go
      match: '\S+ = failureDomains'
      put: |-
        listed := map[string]bool{}
        for _, zone := range failureDomains { listed[zone.Name] = true }
        for _, zone := range cluster.Status.FailureDomains { if !listed[zone.Name] { failureDomains = append(failureDomains, zone) } }
        $0
    - {file: *phases, match: '\S+ = \S+FailureDomain\{\}', put: ""}
- pull: 12083
  fault: Zones that a provider gives as a map reach the Cluster in a random order, so its status is written again and again.
  scenario: class-zones
  filter: capo
  edits:
    - {file: &contract internal/contract/infrastructure_cluster.go, find: sort.Strings, put: sort.StringsAreSorted}
- pull: 12416
  fault: A Cluster's zones are out of order if its provider's list is, or if they were written through v1beta1.
  scenario: selector-externally-managed
  filter: capv-govmomi && selectors
  edits:
    - {file: *contract, find: slices.SortFunc, put: slices.IsSortedFunc}
    - {file: api/core/v1beta1/conversion.go, find: sort.Strings, put: sort.StringsAreSorted}
- pull: 5850
  fault: The zone of a pool in a Cluster's topology is ignored.
  scenario: class-zones
  filter: classes
  edits:
    - {file: &desired exp/topology/desiredstate/desired_state.go, func: computeMachineDeployment, find: 'FailureDomain != ""', put: $0 && false}
- pull: 5950
  fault: Workers stay in their zone when it is removed from the topology.
  scenario: class-zones
  filter: classes
  edits:
    - file: *desired
      func: computeMachineDeployment
      find: Class.FailureDomain
      put: |-
        $0
        if was := currentMachineDeployment; failureDomain == "" && was != nil && was.Object != nil { failureDomain = was.Object.Spec.Template.Spec.FailureDomain }
- pull: 7535
  fault: A pool does not get the zone of its class.
  scenario: class-zones
  filter: classes
  edits:
    - {file: *desired, func: computeMachineDeployment, match: '\w+Class\.FailureDomain', put: '""'}
- pull: 11366
  fault: A cluster's copies of templates are made in the namespace of its class.
  scenario: class-cross-namespace
  filter: classes
  edits:
    - {file: *desired, func: templateToTemplate, match: '\S+SetNamespace.*', put: ""}
- pull: 12050
  fault: A class's patches cannot read builtin.cluster.topology.classNamespace.
  scenario: class-zones
  filter: classes
  edits:
    - {file: internal/controllers/topology/cluster/patches/variables/variables.go, match: 'ClassNamespace:.*', put: ""}
    - {file: internal/webhooks/patch_validation.go, match: '"\S+classNamespace",', put: ""}
- pull: 11352
  part: watch
  fault: A change to a class does not wake its Clusters in other namespaces.
  scenario: class-zones
  filter: classes
  edits:
    - {file: internal/controllers/topology/cluster/cluster_controller.go, func: clusterClassToCluster, find: client.MatchingFields, put: "client.InNamespace(clusterClass.Namespace), $0"}
- pull: 11352
  part: in-use
  fault: A class can be deleted, or lose a pool's class, while a Cluster in another namespace uses it.
  scenario: class-zones
  filter: classes
  edits:
    - {file: internal/webhooks/clusterclass.go, func: getClustersUsingClusterClass, find: client.MatchingFields, put: "client.InNamespace(clusterClass.Namespace), $0"}
- pull: 11352
  part: rebase
  fault: A Cluster cannot change to a class in another namespace than its present class's.
  scenario: class-zones
  filter: classes
  edits:
    - file: internal/topology/check/compatibility.go
      func: ClusterClassesAreCompatible
      match: 'return allErrs\s+\}'
      put: |-
        if current.Namespace != desired.Namespace { allErrs = append(allErrs, field.Forbidden(field.NewPath("spec"), "the namespaces differ")) }
        $0
- pull: 11352
  part: lookup
  fault: A class is looked for only in the Cluster's namespace.
  scenario: class-zones
  filter: classes
  edits:
    - {file: api/core/v1beta2/cluster_types.go, func: GetClassKey, find: ClassRef.Namespace, put: "ClassRef.Namespace[:0]"}
