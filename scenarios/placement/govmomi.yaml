apiVersion: simctl/v1
kind: Scenario
name: govmomi-placement
description: >-
  In a compute cluster, a host group and another datacenter, a VM gets all that its zone gives. The control plane keeps
  out of zones for workers, and deleting the cluster leaves nothing.
labels: [pr, placement]
provider: capv-govmomi
steps:
  # KubeadmControlPlane picks at random, so the more zones it must avoid, the surer the test.
  - addZones: {names: [place-a, place-e], labels: &gold {tier: gold}, patches: &workers {VSphereDeploymentZone: {spec: {controlPlane: false}}}}
  - addZones:
      names: [place-b]
      labels: *gold
      patches:
        VSphereFailureDomain:
          spec:
            topology:
              networks: null
              networkConfigurations:
                - networkName: place-b-network
                  dhcp6: true
                  nameservers: [192.0.2.53]
                  searchDomains: [b.example]
                  dhcp4Overrides: {routeMetric: 4}
                  dhcp6Overrides: {routeMetric: 6}
                - {networkName: "${VSPHERE_NETWORK}", dhcp4: true}
    immediately: true
  - addZones: {names: [place-c], labels: *gold, patches: *workers, vcenter: {hostGroup: true}}
    immediately: true
  - addZones: {names: [place-d], labels: *gold, patches: *workers, vcenter: {datacenter: west}}
    immediately: true
  - addZones: {names: [place-unselected]}
    immediately: true
  - addCluster:
      name: web
      selector: {matchLabels: *gold}
      controlPlane: {replicas: 1}
      workers:
        - {name: rack, replicas: 1, failureDomain: place-c}
        - {name: far, replicas: 1, failureDomain: place-d}
      patches:
        # A pool would wait 15 seconds for its control plane to be stable.
        MachineDeployment:
          metadata: {annotations: {machineset.cluster.x-k8s.io/skip-preflight-checks: ControlPlaneIsStable}}
  - expect: {cluster: web, failureDomains: [place-a, place-b, place-c, place-d, place-e], within: 60s}
  - expect: {cluster: web, machines: {role: controlPlane, zones: {place-b: 1}, onlyEverIn: [place-b]}, within: 2m}
  - expect: {cluster: web, machines: {pool: rack, zones: {place-c: 1}}, within: 3m}
  - expect: {cluster: web, machines: {pool: far, zones: {place-d: 1}}, within: 3m}
  - name: each VM has its zone's pool, folder, datastore, network and host
    expect:
      object: {kind: CloudVM, labels: {}}
      count: 3
      cel: >-
        self.resourcePool.endsWith('/Resources/' + self.zone) && self.folder.endsWith('/vm/' + self.zone + '-machines') &&
        self.datastore.endsWith('/' + self.zone + '-datastore') && self.networks[0].endsWith('/' + self.zone + '-network') &&
        size(self.networks) == (self.zone == 'place-b' ? 2 : 1) && self.host == self.zone + '-host'
      within: 3m
  - name: a zone's network configurations amend the template's card, and add another
    expect:
      object: {kind: VSphereVM, labels: {cluster.x-k8s.io/control-plane: ""}}
      cel: >-
        [self.spec.network.devices[0]].all(d, d.dhcp4 && d.dhcp6 && d.nameservers == ['192.0.2.53'] &&
        d.searchDomains == ['b.example'] && d.dhcp4Overrides.routeMetric == 4 && d.dhcp6Overrides.routeMetric == 6) &&
        self.spec.network.devices[1].dhcp4
      within: 3m
  - name: the VM of the host group joins its VM group before it is powered on
    expect:
      calls:
        - {method: CloneVM_Task, target: web-rack}
        - {method: ReconfigureComputeResource_Task, target: stretched}
        - {method: PowerOnVM_Task, target: web-rack}
      within: 3m
  - {delete: {object: {kind: Cluster, name: web}}, immediately: true}
  - expect: {object: {kind: Cluster, name: web}, absent: true, within: 2m}
  - expect: {object: {kind: VSphereCluster, name: web}, absent: true, within: 2m}
  - expect: {object: {kind: Machine, labels: {}}, absent: true, within: 2m}
  - expect: {vms: {count: 0}, within: 2m}
---
apiVersion: simctl/v1
kind: Scenario
name: govmomi-zone-overrides
description: A zone's server and address pools replace a Machine's own, and a card that the zone does not mention is kept.
labels: [pr, placement]
provider: capv-govmomi
requires: [{kind: VSphereFailureDomain, field: spec.topology.networkConfigurations}]
steps:
  - addZones:
      names: [overrides]
      patches:
        VSphereFailureDomain:
          spec:
            topology:
              networks: null
              networkConfigurations:
                - networkName: overrides-network
                  dhcp4: false
                  addressesFromPools: [{apiGroup: ipam.cluster.x-k8s.io, kind: InClusterIPPool, name: zonal}]
  - {addCluster: {name: web, selector: {}}, immediately: true}
  # With no bootstrap data it gets a VSphereVM, and no VM.
  - apply:
      manifest: |
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: VSphereMachine
        metadata: {name: overridden}
        spec:
          server: 127.0.0.1:1
          template: ${VSPHERE_TEMPLATE}
          network: {devices: [{networkName: first, dhcp4: true}, {networkName: second, dhcp4: true}]}
        ---
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: Machine
        metadata: {name: overridden}
        spec:
          clusterName: web
          failureDomain: overrides
          bootstrap: {dataSecretName: none}
          infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachine, name: overridden}
    immediately: true
  - expect:
      object: {kind: VSphereVM, name: overridden}
      cel: >-
        self.spec.server != '127.0.0.1:1' && self.spec.network.devices.map(d, d.networkName) == ['overrides-network', 'second'] &&
        self.spec.network.devices.filter(d, has(d.dhcp4) && d.dhcp4).map(d, d.networkName) == ['second'] &&
        self.spec.network.devices[0].addressesFromPools.map(p, p.name) == ['zonal']
      within: 60s
---
apiVersion: simctl/v1
kind: Scenario
name: govmomi-zone-in-use
description: A deployment zone cannot be deleted while a Machine is in it, and goes once the cluster is deleted.
labels: [pr, placement]
provider: capv-govmomi
steps:
  - addZones: {names: [in-use-a, in-use-empty]}
  - addCluster: {name: web, selector: {}}
  # It never gets a VM, which CAPV could not delete once the zone has gone: see capv-zone-released-early.
  # No other scenario's Machine may have its name: see capv-zone-namesake-machines.
  - apply:
      manifest: |
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: Machine
        metadata: {name: in-use}
        spec:
          clusterName: web
          failureDomain: in-use-a
          bootstrap: {dataSecretName: none}
          infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachine, name: none}
    immediately: true
  - expect: {cluster: web, failureDomains: [in-use-a, in-use-empty], within: 60s}
  - deleteZones: {names: [in-use-a, in-use-empty]}
  - expect: {object: {kind: VSphereDeploymentZone, name: in-use-empty}, absent: true, within: 20s}
  - expect: {object: {kind: VSphereDeploymentZone, name: in-use-a}, cel: has(self.metadata.deletionTimestamp), within: 20s, holds: 2s}
  - requires: [{kind: VSphereDeploymentZone, field: status.conditions}]
    expect:
      object: {kind: VSphereDeploymentZone, name: in-use-a}
      cel: >-
        ['VCenterAvailable', 'PlacementConstraintReady', 'FailureDomainValidated'].all(t,
        self.status.conditions.exists(c, c.type == t && c.status == 'False' && c.reason == 'Deleting'))
      within: 20s
  - {delete: {object: {kind: Cluster, name: web}}, immediately: true}
  - expect: {object: {kind: VSphereDeploymentZone, name: in-use-a}, absent: true, within: 2m}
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
