apiVersion: simctl/v1
kind: Scenario
name: govmomi-stretched-storage
description: >-
  In a stretched cluster whose failure domains name their sites' datastores, each VM has its own site's, under a
  policy that both satisfy.
labels: [periodic, placement]
provider: capv-govmomi
steps:
  - addZones: {names: [site-a], vcenter: {hostGroup: true}, patches: {VSphereDeploymentZone: {spec: {controlPlane: false}}}}
  - addZones: {names: [site-b], vcenter: {hostGroup: true}}
  - addCluster:
      name: web
      selector: {}
      controlPlane: {replicas: 1}
      workers: [{name: a, replicas: 1, failureDomain: site-a}]
      patches:
        # The pool would wait 15 seconds for its control plane to be stable.
        MachineDeployment:
          metadata: {annotations: {machineset.cluster.x-k8s.io/skip-preflight-checks: ControlPlaneIsStable}}
        VSphereMachineTemplate: {spec: {template: {spec: {datastore: null, storagePolicyName: "${VSPHERE_ZONAL_STORAGE_POLICY}"}}}}
  - expect: {cluster: web, machines: {zones: {site-a: 1, site-b: 1}}, within: 5m}
  - expect:
      object: {kind: CloudVM, labels: {}}
      cel: self.host == self.zone + '-host' && self.datastore == '/dc0/datastore/' + self.zone + '-datastore'
      holds: 1s
