apiVersion: simctl/v1
kind: Scenario
name: govmomi-placement
description: A VM is cloned into the compute cluster of its Machine's failure domain.
labels: [pr, placement]
provider: capv-govmomi
steps:
  - addZones: {names: [place-a], labels: {tier: gold}}
  - addZones: {names: [place-b]}
  - addCluster:
      name: web
      selector: {matchLabels: {tier: gold}}
      controlPlane: {replicas: 1}
  - expect: {cluster: web, machines: {zones: {place-a: 1}}, within: 3m}
---
apiVersion: simctl/v1
kind: Scenario
name: govmomi-zone-in-use
description: A deployment zone cannot be deleted while a Machine is in it, and goes once the cluster is deleted.
labels: [pr, placement]
provider: capv-govmomi
steps:
  - addZones: {names: [in-use-a]}
  - addCluster: {name: web, selector: {}, controlPlane: {replicas: 1}}
  - expect: {cluster: web, machines: {zones: {in-use-a: 1}}, within: 3m}
  - delete: {object: {kind: VSphereDeploymentZone, name: in-use-a}}
  - expect:
      object: {kind: VSphereDeploymentZone, name: in-use-a}
      cel: has(self.metadata.deletionTimestamp)
      within: 10s
      holds: 3s
  - delete: {object: {kind: Cluster, name: web}}
  - expect: {object: {kind: VSphereDeploymentZone, name: in-use-a}, absent: true, within: 3m}
  # CAPV may let the zone go before the VM, which it then cannot delete: see capv-zone-released-early.
  - name: let the cluster's deletion finish
    addZones: {names: [in-use-a]}
---
apiVersion: simctl/v1
kind: Scenario
name: govmomi-control-plane-spread
description: Three control-plane VMs run in three compute clusters, and a worker in the one that it names.
labels: [periodic, placement]
provider: capv-govmomi
steps:
  - addZones: {names: [spread-a, spread-b, spread-c]}
  - addCluster:
      name: web
      selector: {}
      controlPlane: {replicas: 3}
      workers: [{name: a, replicas: 1, failureDomain: spread-b}]
  - expect: {cluster: web, machines: {role: controlPlane, zones: {spread-a: 1, spread-b: 1, spread-c: 1}}, within: 5m}
  - expect: {cluster: web, machines: {pool: a, zones: {spread-b: 1}}, within: 5m}
---
apiVersion: simctl/v1
kind: Scenario
name: govmomi-generated-secrets
description: The same spread is reached when KubeadmControlPlane makes the certificate authority and the kubeconfig.
labels: [periodic, placement]
provider: capv-govmomi
steps:
  - addZones: {names: [secrets-a, secrets-b, secrets-c]}
  - addCluster:
      name: web
      selector: {}
      controlPlane: {replicas: 3, generateSecrets: true}
      workers: [{name: a, replicas: 1, failureDomain: secrets-b}]
  - expect: {cluster: web, machines: {role: controlPlane, zones: {secrets-a: 1, secrets-b: 1, secrets-c: 1}}, within: 5m}
  - expect: {cluster: web, machines: {pool: a, zones: {secrets-b: 1}}, within: 5m}
---
apiVersion: simctl/v1
kind: Scenario
name: govmomi-selector-placement
description: A selector keeps the control plane to two of three compute clusters.
labels: [periodic, placement]
provider: capv-govmomi
steps:
  - addZones: {names: [narrow-a, narrow-b], labels: {tier: gold}}
  - addZones: {names: [narrow-c], labels: {tier: bronze}}
  - addCluster:
      name: web
      selector: {matchLabels: {tier: gold}}
      controlPlane: {replicas: 3}
  - expect: {cluster: web, machines: {spread: [2, 1], onlyEverIn: [narrow-a, narrow-b]}, within: 5m}
---
apiVersion: simctl/v1
kind: Scenario
name: govmomi-worker-only-zone
description: A zone with controlPlane false gets workers and no control-plane VM. Its pool scales and rolls out in place.
labels: [periodic, placement]
provider: capv-govmomi
steps:
  - addZones: {names: [mixed-a, mixed-b]}
  - addZones:
      names: [workers-only]
      patches: {VSphereDeploymentZone: {spec: {controlPlane: false}}}
  - addCluster:
      name: web
      selector: {}
      controlPlane: {replicas: 3}
      workers: [{name: a, replicas: 1, failureDomain: workers-only}]
  - expect: {cluster: web, failureDomains: [mixed-a, mixed-b, workers-only], within: 60s}
  - expect: {cluster: web, machines: {role: controlPlane, spread: [2, 1], onlyEverIn: [mixed-a, mixed-b]}, within: 5m}
  - expect: {cluster: web, machines: {pool: a, zones: {workers-only: 1}}, within: 5m}
  - rollout: {cluster: web, pool: a}
  - expect: {cluster: web, machines: {pool: a, zones: {workers-only: 1}, replaced: true}, within: 5m}
  - scale: {cluster: web, pool: a, replicas: 2}
  - expect: {cluster: web, machines: {role: worker, count: 2, onlyEverIn: [workers-only]}, within: 5m}
---
apiVersion: simctl/v1
kind: Scenario
name: govmomi-rollout-spread
description: The control plane is still spread evenly after a rollout, and scaling it down leaves no VM over.
labels: [periodic, placement]
provider: capv-govmomi
steps:
  - addZones: {names: [roll-a, roll-b, roll-c]}
  - addCluster: {name: web, selector: {}, controlPlane: {replicas: 3}}
  - expect: {cluster: web, machines: {role: controlPlane, count: 3, maxSkew: 0}, within: 5m}
  - rollout: {cluster: web}
  - expect: {cluster: web, machines: {role: controlPlane, count: 3, maxSkew: 0, replaced: true}, within: 8m}
  - expect: {vms: {zones: {roll-a: 1, roll-b: 1, roll-c: 1}}, holds: 1s}
  - scale: {cluster: web, replicas: 1}
  - expect: {cluster: web, machines: {spread: [1]}, within: 5m}
  - expect: {vms: {count: 1}, holds: 1s}
---
apiVersion: simctl/v1
kind: Scenario
name: govmomi-cluster-deletion
description: Deleting a cluster leaves no VM behind.
labels: [periodic, placement]
provider: capv-govmomi
steps:
  - addZones: {names: [delete-a]}
  - addCluster:
      name: web
      selector: {}
      controlPlane: {replicas: 1}
      workers: [{name: a, replicas: 1, failureDomain: delete-a}]
  - expect: {cluster: web, machines: {zones: {delete-a: 2}}, within: 5m}
  - delete: {object: {kind: Cluster, name: web}}
  - expect: {object: {kind: Cluster, name: web}, absent: true, within: 5m}
  - expect: {vms: {count: 0}, holds: 1s}
---
apiVersion: simctl/v1
kind: Scenario
name: govmomi-zone-named-differently
description: A deployment zone need not have the name of its failure domain, and its VM gets all that it names.
labels: [periodic, placement]
provider: capv-govmomi
steps:
  - addZones: {names: [named-rack]}
  - apply:
      manifest: |
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
        kind: VSphereDeploymentZone
        metadata: {name: named-team, labels: {team: red}}
        spec:
          server: ${VSPHERE_SERVER}
          failureDomain: named-rack
          placementConstraint: {resourcePool: named-rack-cluster/Resources/named-rack, folder: named-rack-machines}
  - addCluster: {name: web, selector: {matchLabels: {team: red}}, controlPlane: {replicas: 1}}
  - expect: {cluster: web, machines: {zones: {named-team: 1}, onlyEverIn: [named-team], maxSkew: 0}, within: 3m}
  - expect:
      object: {kind: CloudVM, labels: {}}
      cel: >-
        self.folder == '/dc0/vm/named-rack-machines' && self.datastore == '/dc0/datastore/named-rack-datastore' &&
        self.networks == ['/dc0/network/named-rack-network'] && self.host == 'named-rack-host'
      holds: 1s
