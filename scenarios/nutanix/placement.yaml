apiVersion: simctl/v1
kind: Scenario
name: capx-placement
description: >-
  The control plane keeps to the failure domains that its cluster names, and a worker can go to any. One that is in use
  cannot be deleted until the cluster is, which leaves nothing.
labels: [pr, placement]
provider: capx
steps:
  - addZones: {names: [pe-empty, pe-1, pe-2, pe-3]}
  - addCluster:
      name: web
      zones: [pe-3]
      controlPlane: {replicas: 1}
      workers:
        - {name: unnamed, replicas: 1, failureDomain: pe-1}
        - {name: plain, replicas: 1}
      patches:
        # A pool would wait 15 seconds for its control plane to be stable.
        MachineDeployment:
          metadata: {annotations: {machineset.cluster.x-k8s.io/skip-preflight-checks: ControlPlaneIsStable}}
  - expect: {cluster: web, machines: {role: controlPlane, count: 1, onlyEverIn: [pe-3]}, within: 2m}
  - expect: {cluster: web, machines: {pool: unnamed, zones: {pe-1: 1}}, within: 3m}
  - expect: {cluster: web, machines: {pool: plain, count: 1}, within: 3m}
  - name: each VM has its Prism Element's subnet and no other, and one with no zone stays where its template says
    expect:
      object: {kind: CloudVM, labels: {}}
      count: 3
      cel: self.networks == [self.cluster + '-subnet'] && self.name.startsWith('web-plain-') == (self.cluster == 'Default')
      within: 3m
  - name: each Machine reports its zone, if it has one
    expect:
      object: {kind: Machine, labels: {}}
      count: 3
      cel: "has(self.spec.failureDomain) ? self.status.failureDomain == self.spec.failureDomain : !has(self.status.failureDomain)"
      within: 3m
  - {deleteZones: {names: [pe-1, pe-empty]}, immediately: true}
  - expect: {object: {kind: NutanixFailureDomain, name: pe-empty}, absent: true, within: 20s}
  - expect:
      object: {kind: NutanixFailureDomain, name: pe-1}
      cel: >-
        [self.status.conditions, self.status.v1beta2.conditions].all(list, list.exists(c,
        c.type == 'FailureDomainSafeForDeletion' && c.status == 'False' && c.reason == 'FailureDomainInUse' && c.message.contains('machine:web-unnamed')))
      within: 20s
      holds: 1s
  - {delete: {object: {kind: Cluster, name: web}}, immediately: true}
  - expect: {object: {kind: NutanixFailureDomain, name: pe-1}, absent: true, within: 2m}
  - expect: {object: {kind: Cluster, name: web}, absent: true, within: 2m}
  - expect: {object: {kind: NutanixCluster, name: web}, absent: true, within: 2m}
  - expect: {object: {kind: Machine, labels: {}}, absent: true, within: 2m}
  - expect: {vms: {count: 0}, within: 2m}
---
apiVersion: simctl/v1
kind: Scenario
name: capx-inline-placement
description: >-
  Domains in the deprecated spec.failureDomains are listed with their controlPlane values, place VMs, and come before a
  NutanixFailureDomain of the same name.
labels: [pr, placement]
provider: capx
steps:
  - addZones: {names: [pe-1, pe-2, pe-3, site-c]}
  - addCluster:
      name: web
      controlPlane: {replicas: 1}
      workers: [{name: a, replicas: 1, failureDomain: site-c}]
      patches:
        # A pool would wait 15 seconds for its control plane to be stable.
        MachineDeployment:
          metadata: {annotations: {machineset.cluster.x-k8s.io/skip-preflight-checks: ControlPlaneIsStable}}
        NutanixCluster:
          spec:
            controlPlaneFailureDomains: null
            failureDomains:
              - {name: site-a, controlPlane: false, cluster: {type: name, name: pe-1}, subnets: [{type: name, name: pe-1-subnet}]}
              - {name: site-b, controlPlane: true, cluster: {type: name, name: pe-2}, subnets: [{type: name, name: pe-2-subnet}]}
              - {name: site-c, controlPlane: false, cluster: {type: name, name: pe-3}, subnets: [{type: name, name: pe-3-subnet}]}
              - {name: site-d, controlPlane: false, cluster: {type: name, name: pe-1}, subnets: [{type: name, name: pe-1-subnet}]}
  - addCluster:
      name: shop
      controlPlane: {replicas: 1}
      patches:
        NutanixCluster:
          spec:
            controlPlaneFailureDomains: null
            failureDomains: [{name: site-a, controlPlane: false, cluster: {type: name, name: pe-1}, subnets: [{type: name, name: pe-1-subnet}]}]
  - name: no domain is open to this control plane, so one that ignored the flag could not be right by luck
    expect: {object: {kind: Machine, labels: {cluster.x-k8s.io/cluster-name: shop}}, count: 1, cel: "!has(self.spec.failureDomain)", within: 2m}
  - expect: {cluster: web, failureDomains: [site-a, site-b, site-c, site-d], within: 60s}
  - expect:
      object: {kind: Cluster, name: web}
      cel: self.status.failureDomains.filter(d, has(d.controlPlane) && d.controlPlane).map(d, d.name) == ['site-b']
      within: 60s
  - expect: {cluster: web, machines: {role: controlPlane, zones: {site-b: 1}, onlyEverIn: [site-b]}, within: 2m}
  - expect: {cluster: web, machines: {pool: a, zones: {site-c: 1}}, within: 3m}
  - name: each VM is on its domain's Prism Element, and has its subnet and no other
    expect:
      object: {kind: CloudVM, labels: {}}
      count: 3
      cel: >-
        self.networks == [self.cluster + '-subnet'] &&
        self.cluster == (self.name.startsWith('shop-') ? 'Default' : self.name.startsWith('web-a-') ? 'pe-3' : 'pe-2')
      within: 3m
  - name: each Machine reports its zone
    expect: {object: {kind: Machine, labels: {cluster.x-k8s.io/cluster-name: web}}, count: 2, cel: self.status.failureDomain == self.spec.failureDomain, within: 3m}
---
apiVersion: simctl/v1
kind: Scenario
name: capx-identifiers
description: >-
  A VM gets the Prism Element and the subnets of its domain, by name or by UUID, whatever else has those names. Its data
  disk is on that element too.
labels: [pr, placement]
provider: capx
steps:
  - {prism: {addElement: east, uuid: 00000000-0000-4000-8000-0000000000e1}, immediately: true}
  - {prism: {addElement: west, uuid: 00000000-0000-4000-8000-0000000000e2}, immediately: true}
  - {prism: {addSubnet: nodes, elements: [east], uuid: 00000000-0000-4000-8000-0000000000a1}, immediately: true}
  - {prism: {addSubnet: nodes, elements: [west], uuid: 00000000-0000-4000-8000-0000000000a2}, immediately: true}
  - {prism: {addSubnet: stretched, elements: [east, west], uuid: 00000000-0000-4000-8000-0000000000a3}, immediately: true}
  - {prism: {addSubnet: overlay, uuid: 00000000-0000-4000-8000-0000000000a4}, immediately: true}
  - name: each domain has the name of the other's Prism Element
    apply:
      manifest: |
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: NutanixFailureDomain
        metadata: {name: east}
        spec:
          prismElementCluster: {type: name, name: west}
          subnets: [{type: name, name: nodes}, {type: name, name: stretched}, {type: name, name: overlay}, {type: name, name: west-subnet}]
        ---
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: NutanixFailureDomain
        metadata: {name: west}
        spec:
          prismElementCluster: {type: uuid, uuid: 00000000-0000-4000-8000-0000000000e1}
          subnets: [{type: uuid, uuid: 00000000-0000-4000-8000-0000000000a4}, {type: uuid, uuid: 00000000-0000-4000-8000-0000000000a1}]
    immediately: true
  - addCluster: {name: web, zones: [east, west]}
  - addCluster:
      name: inline
      patches:
        NutanixCluster:
          spec:
            controlPlaneFailureDomains: null
            failureDomains:
              - {name: east, controlPlane: false, cluster: {type: name, name: east}, subnets: [{type: name, name: east-subnet}, {type: name, name: nodes}]}
              - name: west
                controlPlane: true
                cluster: {type: uuid, uuid: 00000000-0000-4000-8000-0000000000e2}
                subnets: [{type: uuid, uuid: 00000000-0000-4000-8000-0000000000a3}, {type: uuid, uuid: 00000000-0000-4000-8000-0000000000a2}]
  # Machines with no bootstrap data, since none needs to be a Node.
  - apply:
      manifest: |
        apiVersion: v1
        kind: List
        items:
          - {apiVersion: v1, kind: Secret, metadata: {name: empty}, stringData: {value: ""}}
          - &infrastructure
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: NutanixMachine
            metadata: {name: by-name}
            spec: &size
              vcpuSockets: 2
              vcpusPerSocket: 1
              memorySize: 4Gi
              systemDiskSize: 40Gi
              image: {type: name, name: "${NUTANIX_MACHINE_TEMPLATE_IMAGE_NAME}"}
              dataDisks: [{diskSize: 1Gi, storageConfig: {diskMode: Standard, storageContainer: {type: name, name: data}}}]
          - {<<: *infrastructure, metadata: {name: by-uuid}}
          - {<<: *infrastructure, metadata: {name: inline}}
          - {<<: *infrastructure, metadata: {name: nowhere}}
          - <<: *infrastructure
            metadata: {name: own}
            spec:
              <<: *size
              cluster: {type: uuid, uuid: 00000000-0000-4000-8000-0000000000e2}
              subnet: [{type: uuid, uuid: 00000000-0000-4000-8000-0000000000a4}, {type: name, name: nodes}]
          - &machine
            apiVersion: cluster.x-k8s.io/v1beta2
            kind: Machine
            metadata: {name: own}
            spec: &spec
              clusterName: web
              bootstrap: {dataSecretName: empty}
              infrastructureRef: &ref {apiGroup: infrastructure.cluster.x-k8s.io, kind: NutanixMachine, name: own}
          - {<<: *machine, metadata: {name: by-uuid}, spec: {<<: *spec, failureDomain: west, infrastructureRef: {<<: *ref, name: by-uuid}}}
          - {<<: *machine, metadata: {name: inline}, spec: {<<: *spec, clusterName: inline, failureDomain: west, infrastructureRef: {<<: *ref, name: inline}}}
          - {<<: *machine, metadata: {name: by-name}, spec: {<<: *spec, failureDomain: east, infrastructureRef: {<<: *ref, name: by-name}}}
          - {<<: *machine, metadata: {name: nowhere}, spec: {<<: *spec, infrastructureRef: {<<: *ref, name: nowhere}}}
    immediately: true
  - expect: {cluster: web, failureDomains: [east, west], within: 60s}
  - name: each VM has its element, its subnets in order, and its element's storage container
    expect:
      object: {kind: CloudVM, labels: {}}
      count: 4
      cel: >-
        self.datastore == self.cluster + '/data' && [self.cluster] + self.networks == {'by-name': ['west', 'nodes', 'stretched', 'overlay', 'west-subnet'],
        'by-uuid': ['east', 'overlay', 'nodes'], 'inline': ['west', 'stretched', 'nodes'], 'own': ['west', 'overlay', 'nodes']}[self.name]
      within: 2m
  - name: each Machine is provisioned, and reports its domain and not its element
    expect:
      object: {kind: Machine, where: "self.metadata.name != 'nowhere'"}
      count: 4
      cel: "has(self.spec.providerID) && self.status.?failureDomain.orValue('') == self.spec.?failureDomain.orValue('')"
      within: 2m
  - name: a Machine with neither a domain nor a subnet is refused
    expect: {object: {kind: NutanixMachine, name: nowhere}, cel: "self.status.failureMessage.contains('at least one subnet')", within: 2m}

  - name: an inline domain can be removed, or opened to the control plane
    patch:
      object: &inline {kind: NutanixCluster, name: inline}
      merge: {spec: {failureDomains: [{name: east, controlPlane: true, cluster: {type: name, name: east}, subnets: [{type: name, name: nodes}]}]}}
    immediately: true
  - expect: {object: {kind: Cluster, name: inline}, cel: "self.status.failureDomains.map(d, d.name) == ['east'] && self.status.failureDomains[0].controlPlane"}
  - name: named domains can take the place of inline ones
    patch: {object: *inline, merge: {spec: {failureDomains: null, controlPlaneFailureDomains: [{name: west}]}}}
    immediately: true
  - expect: {cluster: inline, failureDomains: [west]}
