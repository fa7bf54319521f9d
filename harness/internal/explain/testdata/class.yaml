apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata: {name: racks}
spec:
  infrastructure:
    ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: VSphereClusterTemplate, name: racks}
  variables:
    - {name: server, required: true, schema: {openAPIV3Schema: {type: string}}}
    - {name: spread, required: false, schema: {openAPIV3Schema: {type: boolean, default: yes}}}
    - {name: port, required: false, schema: {openAPIV3Schema: {type: integer}}}
    - name: match
      required: false
      schema:
        openAPIV3Schema:
          type: object
          default: {}
          properties:
            labels: {type: object, maxProperties: 2, default: {tier: gold}, additionalProperties: {type: string}}
  patches:
    - name: server
      definitions:
        - selector: &infrastructure
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: VSphereClusterTemplate
            matchResources: {infrastructureCluster: true}
          jsonPatches:
            - {op: add, path: /spec/template/spec/server, valueFrom: {variable: server}}
    - name: zones
      enabledIf: "{{ .spread }}"
      definitions:
        - selector: *infrastructure
          jsonPatches:
            - op: add
              path: /spec/template/spec/failureDomainSelector
              valueFrom: {template: "matchLabels: {{ toJson .match.labels }}"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: VSphereClusterTemplate
metadata: {name: racks}
spec: {template: {spec: {}}}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: web}
spec:
  topology:
    class: racks
    version: v1.35.0
    variables:
      - {name: server, value: vcenter.example.invalid}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: VSphereFailureDomain
metadata: {name: rack-1}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: VSphereDeploymentZone
metadata: {name: rack-1, labels: {tier: gold}}
spec: {server: "vcenter.example.invalid", failureDomain: rack-1, placementConstraint: {resourcePool: rack-1}}
