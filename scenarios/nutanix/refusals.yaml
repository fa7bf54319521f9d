apiVersion: simctl/v1
kind: Scenario
name: capx-element-unavailable
description: >-
  A Machine whose Prism Element is not available, or whose failure domain, metro or site is missing or invalid, fails
  with that reason before any VM is asked for.
labels: [pr, placement]
provider: capx
steps:
  - addZones: {names: [down]}
  - {addZones: {names: [no-element], patches: {NutanixFailureDomain: {spec: {prismElementCluster: {name: nowhere}}}}}, immediately: true}
  - {addZones: {names: [no-subnet], patches: {NutanixFailureDomain: {spec: {subnets: [{type: name, name: nowhere}]}}}}, immediately: true}
  - {fault: {outage: {zones: [down]}, optional: true}, immediately: true}
  - apply:
      manifest: |
        apiVersion: v1
        kind: List
        items:
          - {apiVersion: &v infrastructure.cluster.x-k8s.io/v1beta1, kind: NutanixMetro, metadata: {name: broken}, spec: {failureDomains: [{name: no-element}, {name: down}]}}
          - {apiVersion: *v, kind: NutanixMetro, metadata: {name: half}, spec: {failureDomains: [{name: down}, {name: missing}]}}
          - {apiVersion: *v, kind: NutanixMetroSite, metadata: {name: broken}, spec: {metroRef: {name: broken}, preferredFailureDomain: {name: down}}}
          - {apiVersion: *v, kind: NutanixMetroSite, metadata: {name: stranger}, spec: {metroRef: {name: broken}, preferredFailureDomain: {name: no-subnet}}}
    immediately: true
  - addCluster: {name: web, zones: [down]}
  # Machines with no control plane, since none gets as far as a guest.
  - apply:
      manifest: |
        apiVersion: v1
        kind: List
        items:
          - &infrastructure
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: NutanixMachine
            metadata: {name: down}
            spec:
              vcpuSockets: 2
              vcpusPerSocket: 1
              memorySize: 4Gi
              systemDiskSize: 40Gi
              image: {type: name, name: "${NUTANIX_MACHINE_TEMPLATE_IMAGE_NAME}"}
              cluster: {type: name, name: "${NUTANIX_PRISM_ELEMENT_CLUSTER_NAME}"}
              subnet: [{type: name, name: "${NUTANIX_SUBNET_NAME}"}]
          - {<<: *infrastructure, metadata: {name: no-element}}
          - {<<: *infrastructure, metadata: {name: no-subnet}}
          - {<<: *infrastructure, metadata: {name: missing}}
          - {<<: *infrastructure, metadata: {name: no-metro}}
          - {<<: *infrastructure, metadata: {name: no-site}}
          - {<<: *infrastructure, metadata: {name: both-bad}}
          - {<<: *infrastructure, metadata: {name: half}}
          - {<<: *infrastructure, metadata: {name: site-bad}}
          - {<<: *infrastructure, metadata: {name: stranger}}
          - &machine
            apiVersion: cluster.x-k8s.io/v1beta2
            kind: Machine
            metadata: {name: down}
            spec: &spec
              clusterName: web
              bootstrap: {dataSecretName: none}
              failureDomain: down
              infrastructureRef: &ref {apiGroup: infrastructure.cluster.x-k8s.io, kind: NutanixMachine, name: down}
          - {<<: *machine, metadata: {name: no-element}, spec: {<<: *spec, failureDomain: no-element, infrastructureRef: {<<: *ref, name: no-element}}}
          - {<<: *machine, metadata: {name: no-subnet}, spec: {<<: *spec, failureDomain: no-subnet, infrastructureRef: {<<: *ref, name: no-subnet}}}
          - {<<: *machine, metadata: {name: missing}, spec: {<<: *spec, failureDomain: missing, infrastructureRef: {<<: *ref, name: missing}}}
          - {<<: *machine, metadata: {name: no-metro}, spec: {<<: *spec, failureDomain: NutanixMetro/lost, infrastructureRef: {<<: *ref, name: no-metro}}}
          - {<<: *machine, metadata: {name: no-site}, spec: {<<: *spec, failureDomain: NutanixMetroSite/lost, infrastructureRef: {<<: *ref, name: no-site}}}
          - {<<: *machine, metadata: {name: both-bad}, spec: {<<: *spec, failureDomain: NutanixMetro/broken, infrastructureRef: {<<: *ref, name: both-bad}}}
          - {<<: *machine, metadata: {name: half}, spec: {<<: *spec, failureDomain: NutanixMetro/half, infrastructureRef: {<<: *ref, name: half}}}
          - {<<: *machine, metadata: {name: site-bad}, spec: {<<: *spec, failureDomain: NutanixMetroSite/broken, infrastructureRef: {<<: *ref, name: site-bad}}}
          - {<<: *machine, metadata: {name: stranger}, spec: {<<: *spec, failureDomain: NutanixMetroSite/stranger, infrastructureRef: {<<: *ref, name: stranger}}}
  - name: each is refused while it still has its template's element, and reports no zone
    expect:
      object: {kind: NutanixMachine, labels: {}}
      count: 10
      cel: >-
        self.status.failureMessage.contains({'down': 'the PE cluster down is not available', 'no-element': 'nowhere', 'no-subnet': 'nowhere',
        'missing': 'failure domain object "missing"', 'no-metro': 'NutanixMetro object by name "lost"',
        'no-site': 'NutanixMetroSite object by name "lost"', 'both-bad': '', 'half': 'by name "missing"', 'site-bad': 'nowhere',
        'stranger': 'no-subnet is not in the NutanixMetro broken'}[self.metadata.name]) &&
        self.spec.cluster.name == 'Default' && !has(self.status.failureDomain)
      within: 60s
  - expect: {noCalls: [{method: CreateVM}]}
---
apiVersion: simctl/v1
kind: Scenario
name: capx-domain-moved
description: A Machine does not become ready if its failure domain is moved to another Prism Element while its VM starts.
labels: [pr, placement]
provider: capx
waive: {vms-placed: The failure domain is moved from under the VM on purpose.}
steps:
  - addZones: {names: [pe-1, pe-2]}
  - {fault: {prism: {route: PowerOnVM, status: 500}}, immediately: true}
  - addCluster:
      name: web
      controlPlane: {replicas: 1}
      patches:
        NutanixCluster:
          spec:
            controlPlaneFailureDomains: null
            failureDomains: [{name: site, controlPlane: true, cluster: {type: name, name: pe-1}, subnets: [{type: name, name: pe-1-subnet}]}]
  - name: the VM is made, and cannot be started
    expect: {calls: [{method: PowerOnVM, refused: true}], within: 2m}
  - patch:
      object: {kind: NutanixCluster, name: web}
      merge: {spec: {failureDomains: [{name: site, controlPlane: true, cluster: {type: name, name: pe-2}, subnets: [{type: name, name: pe-2-subnet}]}]}}
    immediately: true
  - clearFaults: {}
  - expect: {calls: [{method: PowerOnVM}], within: 60s}
  - expect: {object: {kind: NutanixMachine, labels: {}}, cel: "!has(self.status.ready) || !self.status.ready", holds: 5s}
