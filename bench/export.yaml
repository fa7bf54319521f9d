# One cluster of the export row's fleet. NNN stands for its number.
- apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: VSphereFailureDomain
  metadata: {name: rack-NNN-a, finalizers: [vspherefailuredomain.infrastructure.cluster.x-k8s.io], <<: &metadata {namespace: team-NNN, uid: 00000000-0000-0000-0000-000000000NNN, generation: 3, resourceVersion: 1000NNN,
    creationTimestamp: "2026-01-01T00:00:00Z", labels: {cluster.x-k8s.io/cluster-name: web}}}
  spec: {region: {name: north, type: Datacenter, tagCategory: k8s-region}, zone: {name: rack-NNN-a, type: ComputeCluster, tagCategory: k8s-zone},
    topology: {datacenter: north, computeCluster: rack-NNN-a}}
  status: {conditions: null}
- apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: VSphereDeploymentZone
  metadata: {name: rack-NNN-a, finalizers: [vspheredeploymentzone.infrastructure.cluster.x-k8s.io], <<: *metadata}
  spec: {server: vcenter-NNN.example.invalid, failureDomain: rack-NNN-a, placementConstraint: {resourcePool: rack-NNN-a}}
  status: {ready: true, conditions: &last4 [&NodeHealthy
      {type: NodeHealthy, status: "True", reason: NodeHealthy, message: "", observedGeneration: 3, lastTransitionTime: "2026-01-01T00:00:00Z"}, &NodeReady
      {type: NodeReady, status: "True", reason: NodeReady, message: "", observedGeneration: 3, lastTransitionTime: "2026-01-01T00:00:00Z"}, &HealthCheckSucceeded
      {type: HealthCheckSucceeded, status: "True", reason: HealthCheckSucceeded, message: "", observedGeneration: 3, lastTransitionTime: "2026-01-01T00:00:00Z"}, &FailureDomainsReady
      {type: FailureDomainsReady, status: "True", reason: FailureDomainsReady, message: "", observedGeneration: 3, lastTransitionTime: "2026-01-01T00:00:00Z"}]}
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata: {name: web-control-plane-a, finalizers: [machine.cluster.x-k8s.io], <<: *metadata}
  spec: &machine-a {clusterName: web, failureDomain: rack-NNN-a, version: v1.35.0, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachine, name: web-a}}
  status: {phase: Running, conditions: &last9 [&Ready
      {type: Ready, status: "True", reason: Ready, message: "", observedGeneration: 3, lastTransitionTime: "2026-01-01T00:00:00Z"}, &Available
      {type: Available, status: "True", reason: Available, message: "", observedGeneration: 3, lastTransitionTime: "2026-01-01T00:00:00Z"}, &UpToDate
      {type: UpToDate, status: "True", reason: UpToDate, message: "", observedGeneration: 3, lastTransitionTime: "2026-01-01T00:00:00Z"}, &InfrastructureReady
      {type: InfrastructureReady, status: "True", reason: InfrastructureReady, message: "", observedGeneration: 3, lastTransitionTime: "2026-01-01T00:00:00Z"}, &BootstrapConfigReady
      {type: BootstrapConfigReady, status: "True", reason: BootstrapConfigReady, message: "", observedGeneration: 3, lastTransitionTime: "2026-01-01T00:00:00Z"}, *NodeHealthy, *NodeReady, *HealthCheckSucceeded, *FailureDomainsReady]}
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata: {name: web-worker-a, finalizers: [machine.cluster.x-k8s.io], <<: *metadata}
  spec: *machine-a
  status: {phase: Running, conditions: *last9}
- apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: VSphereFailureDomain
  metadata: {name: rack-NNN-b, finalizers: [vspherefailuredomain.infrastructure.cluster.x-k8s.io], <<: *metadata}
  spec: {region: {name: north, type: Datacenter, tagCategory: k8s-region}, zone: {name: rack-NNN-b, type: ComputeCluster, tagCategory: k8s-zone},
    topology: {datacenter: north, computeCluster: rack-NNN-b}}
  status: {conditions: null}
- apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: VSphereDeploymentZone
  metadata: {name: rack-NNN-b, finalizers: [vspheredeploymentzone.infrastructure.cluster.x-k8s.io], <<: *metadata}
  spec: {server: vcenter-NNN.example.invalid, failureDomain: rack-NNN-b, placementConstraint: {resourcePool: rack-NNN-b}}
  status: {ready: true, conditions: *last4}
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata: {name: web-control-plane-b, finalizers: [machine.cluster.x-k8s.io], <<: *metadata}
  spec: &machine-b {clusterName: web, failureDomain: rack-NNN-b, version: v1.35.0, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachine, name: web-b}}
  status: {phase: Running, conditions: *last9}
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata: {name: web-worker-b, finalizers: [machine.cluster.x-k8s.io], <<: *metadata}
  spec: *machine-b
  status: {phase: Running, conditions: *last9}
- apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: VSphereFailureDomain
  metadata: {name: rack-NNN-c, finalizers: [vspherefailuredomain.infrastructure.cluster.x-k8s.io], <<: *metadata}
  spec: {region: {name: north, type: Datacenter, tagCategory: k8s-region}, zone: {name: rack-NNN-c, type: ComputeCluster, tagCategory: k8s-zone},
    topology: {datacenter: north, computeCluster: rack-NNN-c}}
  status: {conditions: null}
- apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: VSphereDeploymentZone
  metadata: {name: rack-NNN-c, finalizers: [vspheredeploymentzone.infrastructure.cluster.x-k8s.io], <<: *metadata}
  spec: {server: vcenter-NNN.example.invalid, failureDomain: rack-NNN-c, placementConstraint: {resourcePool: rack-NNN-c}}
  status: {ready: true, conditions: *last4}
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata: {name: web-control-plane-c, finalizers: [machine.cluster.x-k8s.io], <<: *metadata}
  spec: &machine-c {clusterName: web, failureDomain: rack-NNN-c, version: v1.35.0, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachine, name: web-c}}
  status: {phase: Running, conditions: *last9}
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata: {name: web-worker-c, finalizers: [machine.cluster.x-k8s.io], <<: *metadata}
  spec: *machine-c
  status: {phase: Running, conditions: *last9}
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: MachineDeployment
  metadata: {name: web-workers, finalizers: [machinedeployment.cluster.x-k8s.io], <<: *metadata}
  spec: {clusterName: web, replicas: 3, template: {spec: {failureDomain: rack-NNN-a}}}
  status: {replicas: 3, conditions: *last9}
- apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: VSphereCluster
  metadata: {name: web, finalizers: [vspherecluster.infrastructure.cluster.x-k8s.io], <<: *metadata}
  spec: {server: vcenter-NNN.example.invalid, failureDomainSelector: {}}
  status: {failureDomains: &domains [{name: rack-NNN-a, controlPlane: true}, {name: rack-NNN-b, controlPlane: true}, {name: rack-NNN-c, controlPlane: true}], initialization: {provisioned: true}, conditions: &last6 [*InfrastructureReady, *BootstrapConfigReady, *NodeHealthy, *NodeReady, *HealthCheckSucceeded, *FailureDomainsReady]}
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Cluster
  metadata: {name: web, finalizers: [cluster.cluster.x-k8s.io], <<: *metadata}
  spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereCluster, name: web}}
  status: {failureDomains: *domains, initialization: {infrastructureProvisioned: true}, conditions: *last9}
