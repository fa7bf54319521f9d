apiVersion: simctl/v1
kind: Scenario
name: capx-metro-holds-failure-domains
description: >-
  A failure domain cannot be deleted while a Machine, a NutanixMetro or a NutanixMetroSite refers to it, and is let go
  as soon as the last of them is being deleted.
labels: [pr, zones]
provider: capx
steps:
  - addZones: {names: [pe-1, pe-2, pe-3, pe-4]}
  - {addZones: {names: [pe-free], patches: {NutanixFailureDomain: {metadata: {finalizers: [simctl.example/kept]}}}}, immediately: true}
  # A finalizer of the scenario's keeps each user in sight while it is being deleted.
  - apply:
      manifest: |
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: NutanixMetro
        metadata: {name: pair, finalizers: [simctl.example/kept]}
        spec: {failureDomains: [{name: pe-1}, {name: pe-2}]}
        ---
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: NutanixMetroSite
        metadata: {name: east, finalizers: [simctl.example/kept]}
        spec: {metroRef: {name: other}, preferredFailureDomain: {name: pe-3}}
        ---
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: Machine
        metadata: {name: tenant, finalizers: [simctl.example/kept]}
        spec:
          clusterName: none
          failureDomain: pe-4
          bootstrap: {dataSecretName: none}
          infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: NutanixMachine, name: none}
    immediately: true
  - expect: {object: {kind: NutanixFailureDomain, labels: {}}, count: 5, cel: "self.metadata.finalizers.exists(f, f.contains('nutanix'))"}
  - {deleteZones: {names: [pe-1, pe-2, pe-3, pe-4, pe-free]}, immediately: true}
  - expect:
      object: {kind: NutanixFailureDomain, name: pe-free}
      cel: >-
        size(self.metadata.finalizers) == 1 && [self.status.conditions, self.status.v1beta2.conditions].all(list,
        list.exists(c, c.type == 'FailureDomainSafeForDeletion' && c.status == 'True'))
      within: 20s
  # CAPX tries again after twice the last wait. By the end of this hold, its next try is over 10 seconds away.
  - expect:
      object: {kind: NutanixFailureDomain, where: "self.metadata.name != 'pe-free'"}
      count: 4
      cel: >-
        self.status.conditions.exists(c, c.reason == 'FailureDomainInUse' && c.message.endsWith(
        {'pe-3': '[nutanixMetroSite:east]', 'pe-4': '[machine:tenant,cluster:none]', 'pe-1': '[nutanixMetro:pair]', 'pe-2': '[nutanixMetro:pair]'}[self.metadata.name]))
      within: 20s
      holds: 17s
  - {delete: {object: {kind: NutanixMetroSite, name: east}}, immediately: true}
  - {delete: {object: {kind: NutanixMetro, name: pair}}, immediately: true}
  - {delete: {object: {kind: Machine, name: tenant}}, immediately: true}
  - name: only a watch on each kind can tell CAPX
    expect: {object: {kind: NutanixFailureDomain, where: "self.metadata.name != 'pe-free'"}, absent: true, within: 8s}
---
apiVersion: simctl/v1
kind: Scenario
name: capx-metro-domains
description: A cluster can name a metro or a metro site. One that is missing is left out, and each fault of their domains is reported.
labels: [pr, zones]
provider: capx
steps:
  - addZones: {names: [pe-1, pe-2]}
  - {addZones: {names: [pe-bad], patches: {NutanixFailureDomain: {spec: {prismElementCluster: {name: nowhere}}}}}, immediately: true}
  - apply:
      manifest: |
        apiVersion: v1
        kind: List
        items:
          - {apiVersion: &v infrastructure.cluster.x-k8s.io/v1beta1, kind: NutanixMetro, metadata: {name: good}, spec: {failureDomains: [{name: pe-1}, {name: pe-2}]}}
          - {apiVersion: *v, kind: NutanixMetro, metadata: {name: bad}, spec: {failureDomains: [{name: pe-lost}, {name: pe-bad}]}}
          - {apiVersion: *v, kind: NutanixMetroSite, metadata: {name: good}, spec: {metroRef: {name: good}, preferredFailureDomain: {name: pe-1}}}
          - {apiVersion: *v, kind: NutanixMetroSite, metadata: {name: bad}, spec: {metroRef: {name: bad}, preferredFailureDomain: {name: pe-bad}}}
          - {apiVersion: *v, kind: NutanixMetroSite, metadata: {name: lost}, spec: {metroRef: {name: bad}, preferredFailureDomain: {name: pe-lost}}}
    immediately: true
  - addCluster: {name: web, zones: [pe-1]}
  - expect: {cluster: web, failureDomains: [pe-1], within: 60s}
  - patch:
      object: &web {kind: NutanixCluster, name: web}
      merge:
        spec:
          controlPlaneFailureDomains:
            - {name: NutanixMetro/absent}
            - {name: NutanixMetro/bad}
            - {name: NutanixMetro/good}
            - {name: NutanixMetroSite/absent}
            - {name: NutanixMetroSite/bad}
            - {name: NutanixMetroSite/good}
            - {name: NutanixMetroSite/lost}
  - expect:
      object: *web
      cel: >-
        ['NutanixMetro/good', 'NutanixMetroSite/good'].all(name, self.status.failureDomains[name].controlPlane) &&
        !['NutanixMetro/absent', 'NutanixMetroSite/absent', 'NutanixMetroSite/lost'].exists(name, name in self.status.failureDomains)
      within: 10s
  - name: one line for each fault, in the order of the references
    expect:
      object: *web
      cel: >-
        self.status.conditions.exists(c, c.type == 'FailureDomainsValidated' && c.status == 'False' &&
        c.message.matches('^.*absent.*\\n.*pe-lost.*\\n.*pe-bad.*\\n.*absent.*\\n.*pe-bad.*\\n.*pe-lost.*$'))
      within: 10s
---
apiVersion: simctl/v1
kind: Scenario
name: capx-metro-placement
description: >-
  Each group of Machines on a metro is shared between its two domains, and those of a site go to the preferred one. A
  domain that is down is passed over. Each VM is protected by the recovery plan of its own Prism Element.
labels: [pr, placement]
provider: capx
steps:
  - {prism: {addElement: east}, immediately: true}
  - {prism: {addElement: west}, immediately: true}
  - {addZones: {names: [dead]}, immediately: true}
  - {fault: {outage: {zones: [dead]}}, immediately: true}
  # CAPX changes its choice if its cache is behind its own write: see capx-metro-choice-changed.
  - {fault: {api: {manager: capx, kind: NutanixMachine, delayWrites: 1s}}, immediately: true}
  - apply:
      manifest: |
        apiVersion: v1
        kind: List
        items:
          - apiVersion: &v infrastructure.cluster.x-k8s.io/v1beta1
            kind: NutanixFailureDomain
            metadata: {name: left}
            spec: {prismElementCluster: {type: name, name: west}, subnets: [{type: name, name: west-subnet}]}
          - apiVersion: *v
            kind: NutanixFailureDomain
            metadata: {name: right}
            spec: {prismElementCluster: {type: name, name: east}, subnets: [{type: name, name: east-subnet}]}
          - {apiVersion: *v, kind: NutanixMetro, metadata: {name: pair}, spec: {failureDomains: [{name: left}, {name: right}]}}
          - {apiVersion: *v, kind: NutanixMetro, metadata: {name: lame}, spec: {failureDomains: [{name: dead}, {name: right}]}}
          - {apiVersion: *v, kind: NutanixMetroSite, metadata: {name: second}, spec: {metroRef: {name: pair}, preferredFailureDomain: {name: right}, groupNameLabel: batch}}
          - {apiVersion: *v, kind: NutanixMetroSite, metadata: {name: gone}, spec: {metroRef: {name: lame}, preferredFailureDomain: {name: dead}}}
    immediately: true
  - addCluster: {name: web, zones: [NutanixMetro/pair, NutanixMetroSite/gone]}
  # Machines with no bootstrap data, labelled as their owners would. Within a group they are placed in the order of their names.
  - apply:
      manifest: |
        apiVersion: v1
        kind: List
        items:
          - {apiVersion: v1, kind: Secret, metadata: {name: empty}, stringData: {value: ""}}
          - &infrastructure
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: NutanixMachine
            metadata: {name: alone, labels: &web {cluster.x-k8s.io/cluster-name: web}}
            spec: {vcpuSockets: 2, vcpusPerSocket: 1, memorySize: 4Gi, systemDiskSize: 40Gi, image: {type: name, name: "${NUTANIX_MACHINE_TEMPLATE_IMAGE_NAME}"}}
          - {<<: *infrastructure, metadata: {name: control, labels: *web}}
          - {<<: *infrastructure, metadata: {name: set-1, labels: *web}}
          - {<<: *infrastructure, metadata: {name: set-2, labels: *web}}
          - {<<: *infrastructure, metadata: {name: set-3, labels: *web}}
          - {<<: *infrastructure, metadata: {name: site, labels: *web}}
          - {<<: *infrastructure, metadata: {name: site-down, labels: *web}}
          - &machine
            apiVersion: cluster.x-k8s.io/v1beta2
            kind: Machine
            metadata: {name: alone}
            spec: &spec
              clusterName: web
              bootstrap: {dataSecretName: empty}
              failureDomain: NutanixMetro/lame
              infrastructureRef: &ref {apiGroup: infrastructure.cluster.x-k8s.io, kind: NutanixMachine, name: alone}
          - <<: *machine
            metadata: {name: control, labels: {cluster.x-k8s.io/control-plane: ""}}
            spec: &pair {<<: *spec, failureDomain: NutanixMetro/pair, infrastructureRef: {<<: *ref, name: control}}
          - {<<: *machine, metadata: {name: set-1, labels: &set {cluster.x-k8s.io/set-name: set}}, spec: {<<: *pair, infrastructureRef: {<<: *ref, name: set-1}}}
          - {<<: *machine, metadata: {name: set-2, labels: *set}, spec: {<<: *pair, infrastructureRef: {<<: *ref, name: set-2}}}
          - {<<: *machine, metadata: {name: site}, spec: {<<: *spec, failureDomain: NutanixMetroSite/second, infrastructureRef: {<<: *ref, name: site}}}
          - {<<: *machine, metadata: {name: site-down}, spec: {<<: *spec, failureDomain: NutanixMetroSite/gone, infrastructureRef: {<<: *ref, name: site-down}}}
    immediately: true
  - name: each metro has a policy for both its elements
    expect:
      object: {kind: CloudProtectionPolicy, labels: {}}
      count: 2
      cel: "size(self.categories) == 2 && self.elements == [self.metadata.name.endsWith('-pair') ? 'west' : 'dead', 'east']"
      within: 2m
  - name: and a plan for each element, which maps the domains' subnets
    expect:
      object: {kind: CloudRecoveryPlan, labels: {}}
      count: 4
      cel: >-
        self.zone == self.elements[self.metadata.name.endsWith('-0') ? 0 : 1] && self.subnets == self.elements.map(e, e + '-subnet') &&
        self.categories == ['k8s-vha-native-site=' + self.metadata.name]
      within: 2m
  - name: each VM is on its element, and in the category of that element's plan
    expect:
      object: {kind: CloudVM, labels: {}}
      count: 6
      cel: >-
        self.networks == [self.cluster + '-subnet'] && self.cluster == (self.name in ['control', 'set-1'] ? 'west' : 'east') &&
        self.groups.filter(g, g.startsWith('k8s-vha-')) == ['k8s-vha-native-site=k8s-vha-capx-web-' +
        (self.name in ['alone', 'site-down'] ? 'lame' : 'pair') + '-default-' + (self.cluster == 'west' ? '0' : '1')]
      within: 2m
  - name: each VM says which element it prefers, and a site's has its group
    expect:
      object: {kind: CloudCustomAttributes, labels: {}}
      count: 6
      cel: >-
        ('metro-preferred-pe:' + (self.metadata.name in ['control', 'set-1'] ? 'west' : 'east')) in self.values &&
        ('metro-node-group-name:batch' in self.values) == (self.metadata.name == 'site')
      within: 2m
  - name: each Machine reports its metro or its site
    expect: {object: {kind: Machine, labels: {}}, count: 6, cel: has(self.spec.providerID) && self.status.failureDomain == self.spec.failureDomain, within: 2m}
  - name: and its NutanixMachine says where it is at home
    expect:
      object: {kind: NutanixMachine, where: "self.metadata.name != 'set-3'"}
      count: 6
      cel: >-
        ['failuredomain', 'pe'].map(k, self.metadata.labels['metro.nutanix.com/native-' + k]) ==
        (self.metadata.name in ['control', 'set-1'] ? ['left', 'west'] : ['right', 'east'])
      within: 2m

  - patch: {object: {kind: NutanixVirtualHADomain, name: web-pair}, merge: {spec: {metroRef: {name: lame}}}, rejected: metroRef is immutable}
    immediately: true
  - {patch: {object: {kind: NutanixVirtualHADomain, name: web-pair}, merge: {spec: {metroRef: null}}, rejected: Required value}, immediately: true}
  - {delete: {object: {kind: NutanixMetro, name: pair}}, immediately: true}
  - {delete: {object: {kind: NutanixMetroSite, name: second}}, immediately: true}
  - {fault: {prism: {route: DeleteVM, pending: 20s, times: 1}}, immediately: true}
  - {delete: {object: {kind: Machine, name: set-2}}, immediately: true}
  - expect: {calls: [{method: DeleteVM, target: set-2}], within: 60s}
  - apply:
      manifest: |
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: Machine
        metadata: {name: set-3, labels: {cluster.x-k8s.io/set-name: set}}
        spec:
          clusterName: web
          bootstrap: {dataSecretName: empty}
          failureDomain: NutanixMetro/pair
          infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: NutanixMachine, name: set-3}
    immediately: true
  - name: a Machine that is being deleted leaves its place to the next
    expect: {object: {kind: CloudVM, where: "self.name == 'set-3'"}, cel: self.cluster == 'east' && self.poweredOn, within: 2m}
  - name: a metro and a site stay while they are in use
    expect: {object: {kind: NutanixMetro, name: pair}, cel: "self.status.conditions.exists(c, c.status == 'False' && c.message.contains('machine:set-1'))", within: 2m}
  - expect: {object: {kind: NutanixMetroSite, name: second}, cel: "self.status.conditions.exists(c, c.status == 'False' && c.message.contains('machine:site,'))", within: 2m}
  - {delete: {object: {kind: Machine, labels: {}}}, immediately: true}
  - {delete: {object: {kind: Cluster, name: web}}, immediately: true}
  - expect: {object: {kind: Cluster, name: web}, absent: true, within: 3m}
  - expect: {object: {kind: CloudRecoveryPlan, labels: {}}, absent: true, within: 3m}
  - expect: {object: {kind: CloudProtectionPolicy, labels: {}}, absent: true, within: 3m}
  - expect: {object: {kind: CloudCategory, labels: {}}, absent: true, within: 3m}
  - expect: {object: {kind: NutanixMetroSite, name: second}, absent: true, within: 3m}
  - expect: {object: {kind: NutanixMetro, name: pair}, absent: true, within: 3m}
---
apiVersion: simctl/v1
kind: Scenario
name: capx-metro-control-plane
description: A control plane on a metro is shared between its two Prism Elements, and a pool on a site keeps to the preferred one.
labels: [periodic, placement]
provider: capx
steps:
  - addZones: {names: [pe-1, pe-2, pe-3]}
  # See capx-metro-choice-changed.
  - {fault: {api: {manager: capx, kind: NutanixMachine, delayWrites: 1s}}, immediately: true}
  - apply:
      manifest: |
        apiVersion: v1
        kind: List
        items:
          - {apiVersion: &v infrastructure.cluster.x-k8s.io/v1beta1, kind: NutanixMetro, metadata: {name: pair}, spec: {failureDomains: [{name: pe-3}, {name: pe-2}]}}
          - {apiVersion: *v, kind: NutanixMetroSite, metadata: {name: second}, spec: {metroRef: {name: pair}, preferredFailureDomain: {name: pe-2}}}
  - addCluster:
      name: web
      zones: [NutanixMetro/pair]
      controlPlane: {replicas: 3}
      workers: [{name: a, replicas: 1, failureDomain: NutanixMetroSite/second}]
  - expect: {cluster: web, machines: {role: controlPlane, count: 3}, within: 6m}
  - expect: {cluster: web, machines: {pool: a, count: 1}, within: 6m}
  - expect: {vms: {zones: {pe-3: 2, pe-2: 2}}, holds: 1s}
