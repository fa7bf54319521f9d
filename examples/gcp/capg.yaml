apiVersion: simctl/v1
kind: Provider
name: capg
description: Cluster API Provider GCP, against a simulated Compute Engine.
# In CAPG's own repository this would be {checkout: ../..}. capg.mod holds its dependencies at simctl's versions, so that they are compiled once.
source: {module: sigs.k8s.io/cluster-api-provider-gcp, version: v1.13.1, modFile: capg.mod}
cloud: gcp

# Each cluster has a key, so nothing asks for this. If anything did, simctl would refuse the call and report it.
env: {GCE_METADATA_HOST: metadata.invalid}

# There is no zone here: CAPG asks Compute Engine for them.
cluster:
  - apiVersion: v1
    kind: Secret
    metadata: {name: "${NAME}-key"}
    stringData: {credentials: "${GCP_KEY}"}
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: GCPCluster
    metadata: {name: "${NAME}"}
    spec:
      project: ${GCP_PROJECT}
      region: ${GCP_REGION}
      network: {name: "${NAME}"}
      failureDomains: ${ZONES}
      credentialsRef: {name: "${NAME}-key", namespace: "${NAMESPACE}"}
      serviceEndpoints: {compute: "${GCP_ENDPOINT}"}

# CAPG takes the endpoint's host from its load balancer, and the port from here.
clusterSpec:
  clusterNetwork: {apiServerPort: "${ENDPOINT_PORT}"}

machineTemplate:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: GCPMachineTemplate
  metadata: {name: "${NAME}"}
  spec:
    template:
      spec: {instanceType: n1-standard-2, image: node-image}
