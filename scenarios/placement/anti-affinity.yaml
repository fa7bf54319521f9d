apiVersion: simctl/v1
kind: Scenario
name: govmomi-anti-affinity
description: >-
  With NodeAntiAffinity, the control plane and each pool have a cluster module that holds their VMs, and goes with them.
  Where every zone is for workers, the control plane gets none.
labels: [pr, placement]
provider: capv-govmomi
featureGates: {NodeAntiAffinity: true}
waive: {deletions-finish: "On a busy machine CAPV can make a module twice and lose one; see capv-cluster-module-leaked. The steps check the deletion."}
steps:
  - addZones: {names: [apart], patches: {VSphereDeploymentZone: {spec: {controlPlane: false}}}}
  - addCluster:
      name: web
      selector: {}
      controlPlane: {replicas: 1}
      workers: [{name: jobs, replicas: 1}, {name: idle, replicas: 0}]
      patches:
        # A pool would wait 15 seconds for its control plane to be stable.
        MachineDeployment:
          metadata: {annotations: {machineset.cluster.x-k8s.io/skip-preflight-checks: ControlPlaneIsStable}}
  - expect: {cluster: web, failureDomains: [apart], within: 60s}
  - name: no Machine is given the zone for workers
    expect: {object: {kind: Machine, labels: {}}, count: 2, cel: "!has(self.spec.failureDomain)", within: 2m}
  - expect: {cluster: web, machines: {count: 2}, within: 3m}
  - name: the worker is alone in a module
    expect: {object: {kind: CloudClusterModule, where: "self.members.exists(m, m.startsWith('web-jobs-'))"}, cel: size(self.members) == 1, within: 3m}
  - name: so is the control plane's VM
    expect: {object: {kind: CloudClusterModule, where: "self.members.exists(m, !m.startsWith('web-jobs-'))"}, cel: size(self.members) == 1, within: 3m}
  - expect:
      object: &infra {kind: VSphereCluster, name: web}
      cel: size(self.spec.clusterModules) == 3 && self.status.conditions.exists(c, c.type == 'ClusterModulesReady' && c.status == 'True')
      within: 3m
    requires: [{kind: VSphereCluster, field: status.conditions}]
  - {delete: {object: {kind: MachineDeployment, name: web-idle}}, immediately: true}
  - name: a pool's module goes with it
    expect: {calls: [&removal {method: DELETE vcenter/cluster/modules}], within: 60s}
  - expect: {object: *infra, cel: size(self.spec.clusterModules) == 2, within: 60s}
  - {delete: {object: {kind: Cluster, name: web}}, immediately: true}
  - name: the others go with the cluster
    expect: {calls: [*removal, *removal, *removal], within: 3m}
  - expect: {object: *infra, absent: true, within: 3m}
  - expect: {vms: {count: 0}, within: 3m}
