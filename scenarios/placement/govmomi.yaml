apiVersion: simctl/v1
kind: Scenario
name: govmomi-placement
description: >-
  In a compute cluster, a host group and another datacenter, a VM gets all that its zone gives. The control plane keeps
  out of zones for workers, and deleting the cluster leaves nothing.
labels: [pr, placement]
provider: capv-govmomi
steps:
  # The failure domains have other names than their deployment zones.
  - addZones:
      names: [place-a, place-e]
      labels: &gold {tier: gold}
      patches: &workers
        VSphereFailureDomain: {metadata: {name: "domain-of-${NAME}"}}
        VSphereDeploymentZone: {spec: {failureDomain: "domain-of-${NAME}", controlPlane: false}}
  - addZones:
      names: [place-b]
      labels: *gold
      patches:
        VSphereFailureDomain:
          metadata: {name: domain-of-place-b}
          spec: {topology: {networks: null, networkConfigurations: [{networkName: place-b-network}, {networkName: "${VSPHERE_NETWORK}", dhcp4: true}]}}
        VSphereDeploymentZone: {spec: {failureDomain: domain-of-place-b}}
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
description: >-
  What a zone gives replaces a Machine's own, and what it leaves out is kept. A Machine with no zone keeps everything.
  None of that can be changed afterwards.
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
                  dhcp6: true
                  nameservers: [192.0.2.53, 192.0.2.54]
                  searchDomains: [a.example, b.example]
                  addressesFromPools:
                    - {apiGroup: ipam.cluster.x-k8s.io, kind: InClusterIPPool, name: zonal}
                    - {apiGroup: ipam.cluster.x-k8s.io, kind: GlobalInClusterIPPool, name: spare}
                  dhcp4Overrides:
                    {hostname: four, routeMetric: 4, sendHostname: true, useDNS: true, useDomains: route, useHostname: true, useMTU: true, useNTP: true, useRoutes: "true"}
                  dhcp6Overrides:
                    {hostname: six, routeMetric: 6, sendHostname: false, useDNS: false, useDomains: "false", useHostname: false, useMTU: false, useNTP: false, useRoutes: "false"}
                - networkName: ${VSPHERE_NETWORK}
                - networkName: ${ZONE_NETWORK}
                  nameservers: [192.0.2.55]
                  searchDomains: [c.example]
                  addressesFromPools: [{apiGroup: ipam.cluster.x-k8s.io, kind: InClusterIPPool, name: third}]
  - name: add a zone that is a whole datacenter, with a tag of another name, and gives one network and nothing else
    addZones:
      names: [overrides-sparse]
      patches:
        VSphereFailureDomain:
          spec:
            zone: {name: "${ZONE_REGION}", type: Datacenter, tagCategory: k8s-region}
            topology: {computeCluster: null, hosts: null, datastore: null}
        VSphereDeploymentZone: {spec: {placementConstraint: null}}
    immediately: true
  - {addCluster: {name: web, selector: {}}, immediately: true}
  # With no bootstrap data each gets a VSphereVM, and no VM.
  - apply:
      manifest: |
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: VSphereMachine
        metadata: {name: overridden-infra}
        spec:
          template: ${VSPHERE_TEMPLATE}
          server: 127.0.0.1:1
          datacenter: own
          resourcePool: own
          folder: own
          datastore: own
          network:
            devices:
              - {networkName: first, dhcp4: true, mtu: 9000, nameservers: [192.0.2.1]}
              - {networkName: second, dhcp4: true, dhcp6: true, nameservers: [192.0.2.2], searchDomains: [own.example], dhcp4Overrides: {routeMetric: 2}}
        ---
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: Machine
        metadata: {name: overridden}
        spec:
          clusterName: web
          failureDomain: overrides
          bootstrap: {dataSecretName: none}
          infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachine, name: overridden-infra}
        ---
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: VSphereMachine
        metadata: {name: amended-infra}
        spec:
          template: ${VSPHERE_TEMPLATE}
          datacenter: own
          resourcePool: own
          folder: own
          datastore: own
          network: {devices: [{networkName: first, dhcp4: true}, {networkName: second, dhcp4: true}]}
        ---
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: Machine
        metadata: {name: amended}
        spec:
          clusterName: web
          failureDomain: overrides-sparse
          bootstrap: {dataSecretName: none}
          infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachine, name: amended-infra}
        ---
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: VSphereMachine
        metadata: {name: zoneless-infra}
        spec:
          template: ${VSPHERE_TEMPLATE}
          datacenter: ${VSPHERE_DATACENTER}
          resourcePool: own
          folder: own
          datastore: own
          storagePolicyName: own
          network: {devices: [{networkName: first, dhcp4: true}]}
        ---
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: Machine
        metadata: {name: zoneless}
        spec:
          clusterName: web
          bootstrap: {dataSecretName: none}
          infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachine, name: zoneless-infra}
    immediately: true
  - name: the zone's server, datacenter, pool, folder and datastore replace the Machine's
    expect:
      object: &overridden {kind: VSphereVM, name: overridden}
      cel: >-
        self.spec.server == '${VSPHERE_SERVER}' && self.spec.datacenter == '/dc0' && self.spec.resourcePool.endsWith('/Resources/overrides') &&
        self.spec.folder == '/dc0/vm/overrides-machines' && self.spec.datastore == '/dc0/datastore/overrides-datastore'
      within: 60s
  - name: a network configuration replaces what it sets of a card
    expect:
      object: *overridden
      cel: >-
        [self.spec.network.devices[0]].all(d, d.networkName == 'overrides-network' && !(has(d.dhcp4) && d.dhcp4) && d.dhcp6 && d.mtu == 9000 &&
        d.nameservers == ['192.0.2.53', '192.0.2.54'] && d.searchDomains == ['a.example', 'b.example'] &&
        d.addressesFromPools.map(p, p.kind + '/' + p.name) == ['InClusterIPPool/zonal', 'GlobalInClusterIPPool/spare'] &&
        [d.dhcp4Overrides].all(o, o.hostname == 'four' && o.routeMetric == 4 && o.useDomains == 'route' && o.useRoutes == 'true' &&
        o.sendHostname && o.useDNS && o.useHostname && o.useMTU && o.useNTP) &&
        [d.dhcp6Overrides].all(o, o.hostname == 'six' && o.routeMetric == 6 && o.useDomains == 'false' && o.useRoutes == 'false' &&
        !o.sendHostname && !o.useDNS && !o.useHostname && !o.useMTU && !o.useNTP))
      within: 60s
  - name: one that only names a network keeps the rest of the card, and one too many adds a card
    expect:
      object: *overridden
      cel: >-
        self.spec.network.devices.map(d, d.networkName) == ['overrides-network', '${VSPHERE_NETWORK}', '/dc0/network/overrides-network'] &&
        [self.spec.network.devices[1]].all(d, d.dhcp4 && d.dhcp6 && d.nameservers == ['192.0.2.2'] && d.searchDomains == ['own.example'] &&
        d.dhcp4Overrides.routeMetric == 2) &&
        [self.spec.network.devices[2]].all(d, d.nameservers == ['192.0.2.55'] && d.searchDomains == ['c.example'] && d.addressesFromPools.map(p, p.name) == ['third'])
      within: 60s
  - name: a Machine keeps what its zone leaves out
    expect:
      object: {kind: VSphereVM, name: amended}
      cel: >-
        self.spec.datacenter == '/dc0' && [self.spec.resourcePool, self.spec.folder, self.spec.datastore] == ['own', 'own', 'own'] &&
        self.spec.network.devices.map(d, d.networkName) == ['/dc0/network/overrides-sparse-network', 'second'] && self.spec.network.devices.all(d, d.dhcp4)
      within: 60s
  - name: a Machine with no zone keeps its own placement, on its cluster's server
    expect:
      object: &vm {kind: VSphereVM, name: zoneless}
      cel: >-
        self.spec.server == '${VSPHERE_SERVER}' && self.spec.network.devices.map(d, d.networkName) == ['first'] &&
        [self.spec.resourcePool, self.spec.folder, self.spec.datastore, self.spec.storagePolicyName].all(name, name == 'own')
      within: 60s
  - expect: {object: {kind: VSphereDeploymentZone, labels: {}}, count: 2, cel: self.status.ready, within: 60s}
  - patch:
      object: &machine {kind: VSphereMachine, name: zoneless-infra}
      merge: &moved {spec: {datacenter: other, resourcePool: other, folder: other, datastore: other, storagePolicyName: other}}
      rejected: cannot be modified
    immediately: true
  - patch:
      object: *machine
      merge: &unplaced {spec: {datacenter: null, resourcePool: null, folder: null, datastore: null, storagePolicyName: null}}
      rejected: cannot be modified
    immediately: true
  - {patch: {object: *vm, merge: *moved, rejected: cannot be modified}, immediately: true}
  - {patch: {object: *vm, merge: *unplaced, rejected: cannot be modified}, immediately: true}
---
apiVersion: simctl/v1
kind: Scenario
name: govmomi-storage-policy
description: >-
  A storage policy chooses among the datastores that a VM's zone can reach and that are not in maintenance, and the
  whole VM goes there.
labels: [pr, placement]
provider: capv-govmomi
steps:
  - addZones: {names: [policy-a, policy-b, policy-c], patches: {VSphereFailureDomain: {spec: {topology: {datastore: null}}}}}
  - {vcenter: {beginMaintenance: policy-b}, immediately: true}
  - addCluster: {name: web, selector: {}}
  # With empty bootstrap data it gets a VM, and no guest.
  - apply:
      manifest: |
        apiVersion: v1
        kind: Secret
        metadata: {name: empty}
        stringData: {value: ""}
        ---
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: VSphereMachine
        metadata: {name: stored-infra}
        spec:
          template: ${VSPHERE_TEMPLATE}
          storagePolicyName: ${VSPHERE_ZONAL_STORAGE_POLICY}
          network: {devices: [{networkName: first, dhcp4: true}]}
        ---
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: Machine
        metadata: {name: stored}
        spec:
          clusterName: web
          failureDomain: policy-b
          bootstrap: {dataSecretName: empty}
          infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachine, name: stored-infra}
    immediately: true
  - name: the other zones' datastores are out of reach and its own is in maintenance, so none will do
    expect:
      object: {kind: VSphereVM, name: stored}
      cel: self.status.conditions.exists(c, c.status == 'False' && c.message.contains('no compatible datastores'))
      within: 60s
    requires: [{kind: VSphereVM, field: status.conditions}]
  - {vcenter: {endMaintenance: policy-b}, immediately: true}
  - name: the VM is on the datastore that the policy chose
    expect: {object: {kind: CloudVM, labels: {}}, count: 1, cel: "self.zone == 'policy-b' && self.datastore == '/dc0/datastore/policy-b-datastore'", within: 2m}
  - {delete: {object: {kind: Cluster, name: web}}, immediately: true}
  - expect: {object: {kind: Cluster, name: web}, absent: true, within: 2m}
---
apiVersion: simctl/v1
kind: Scenario
name: govmomi-zone-by-id
description: A zone can name its compute cluster, pool, folder, datastore and network by their IDs.
labels: [pr, placement]
provider: capv-govmomi
steps:
  - addZones:
      names: [by-id-a, by-id-b]
      patches:
        VSphereFailureDomain:
          spec:
            topology:
              computeCluster: ClusterComputeResource:${ZONE_CLUSTER_ID}
              datastore: Datastore:${ZONE_DATASTORE_ID}
              networks: ["Network:${ZONE_NETWORK_ID}", "${VSPHERE_NETWORK}"]
        VSphereDeploymentZone: {spec: {placementConstraint: {resourcePool: "ResourcePool:${ZONE_POOL_ID}", folder: "Folder:${ZONE_FOLDER_ID}"}}}
  - addCluster: {name: web, selector: {}}
  # With empty bootstrap data it gets a VM, and no guest.
  - apply:
      manifest: |
        apiVersion: v1
        kind: Secret
        metadata: {name: empty}
        stringData: {value: ""}
        ---
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: VSphereMachine
        metadata: {name: by-id-infra}
        spec:
          template: ${VSPHERE_TEMPLATE}
          network: {devices: [{networkName: first, dhcp4: true}, {networkName: second, dhcp4: true}]}
        ---
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: Machine
        metadata: {name: by-id}
        spec:
          clusterName: web
          failureDomain: by-id-b
          bootstrap: {dataSecretName: empty}
          infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachine, name: by-id-infra}
    immediately: true
  - expect: {object: {kind: VSphereDeploymentZone, labels: {}}, count: 2, cel: self.status.ready, within: 60s}
  - expect:
      object: {kind: CloudVM, labels: {}}
      count: 1
      cel: >-
        self.resourcePool.endsWith('/Resources/by-id-b') && self.folder == '/dc0/vm/by-id-b-machines' &&
        self.datastore == '/dc0/datastore/by-id-b-datastore' && self.networks == ['/dc0/network/by-id-b-network', '${VSPHERE_NETWORK}']
      within: 2m
  - {delete: {object: {kind: Cluster, name: web}}, immediately: true}
  - expect: {object: {kind: Cluster, name: web}, absent: true, within: 2m}
---
apiVersion: simctl/v1
kind: Scenario
name: govmomi-zone-in-use
description: >-
  A deployment zone cannot be deleted while a Machine is in it, and goes once the cluster is deleted. Machines elsewhere,
  or in no zone, do not hold it.
labels: [pr, placement]
provider: capv-govmomi
steps:
  - addZones:
      names: [in-use-a, in-use-empty]
      patches: {VSphereFailureDomain: {metadata: {name: "domain-of-${NAME}"}}, VSphereDeploymentZone: {spec: {failureDomain: "domain-of-${NAME}"}}}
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
        ---
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: Machine
        metadata: {name: in-no-zone}
        spec:
          clusterName: web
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
  - expect: {object: {kind: VSphereFailureDomain, name: domain-of-in-use-a}, absent: true, within: 2m}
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
