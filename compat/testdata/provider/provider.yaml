# A provider that simctl has no code for: this file is all it knows. The manager here is
# CAPV's, which in supervisor mode finds its zones without calling a cloud.
apiVersion: simctl/v1
kind: Provider
name: example
description: Zones are namespaced objects, and every cluster of the namespace gets them.

# For your own checkout, write {checkout: ../..}, relative to this file.
source: {module: sigs.k8s.io/cluster-api-provider-vsphere, version: v1.16.1}
main: .
kustomize: config/supervisor

variables:
  EXP_NAMESPACE_SCOPED_ZONES: "true"
files:
  credentials.yaml: "{username: nobody, password: unused}"
flags: ["--credentials-file=${DIR}/credentials.yaml"]

crds:
  - path: config/deployments/integration-tests/crds
  - module: sigs.k8s.io/cluster-api-provider-vsphere/test
    version: v1.16.1
    path: infrastructure/vm-operator/config/9.1/external-crds/topology.tanzu.vmware.com_zones.yaml

zone:
  objects:
    - apiVersion: topology.tanzu.vmware.com/v1alpha1
      kind: Zone
      metadata: {name: "${NAME}"}
      spec:
        availabilityZoneReference: {apiVersion: topology.tanzu.vmware.com/v1alpha1, name: "${NAME}"}

cluster:
  - apiVersion: vmware.infrastructure.cluster.x-k8s.io/v1beta2
    kind: VSphereCluster
    metadata: {name: "${NAME}"}
    spec:
      controlPlaneEndpoint: {host: "${ENDPOINT_HOST}", port: "${ENDPOINT_PORT}"}
