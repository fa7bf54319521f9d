apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: VSphereFailureDomain
metadata:
  name: rack-1
  labels:
    tier: gold
spec:
  region: {name: campus, type: Datacenter, tagCategory: region}
  zone: {name: rack-1, type: ComputeCluster, tagCategory: zone}
  topology: {datacenter: campus, computeCluster: rack-1}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: VSphereDeploymentZone
metadata:
  name: rack-1
spec:
  server: vcenter.invalid
  failureDomain: rack-1
  controlPlane: true
  placementConstraint:
    resourcePool: /campus/host/rack-1/Resources
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: VSphereCluster
metadata:
  name: web
  namespace: team-a
spec:
  server: vcenter.invalid
  failureDomainSelector:
    matchLabels:
      tier: gold
