apiVersion: simctl/v1
kind: Scenario
name: capx-schemas
description: >-
  The API server takes domains by server-side apply, and refuses those that are ambiguous or incomplete, and a change to
  where one points. clusterctl is told to move them.
labels: [pr, zones]
provider: capx
steps:
  - apply:
      manifest: |
        apiVersion: v1
        kind: List
        items:
          - apiVersion: &v infrastructure.cluster.x-k8s.io/v1beta1
            kind: NutanixFailureDomain
            metadata: {name: east}
            spec: {prismElementCluster: &element {type: name, name: pe-1}, subnets: &names [{type: name, name: a}, {type: name, name: b}]}
          - {apiVersion: *v, kind: NutanixMetro, metadata: {name: pair}, spec: {failureDomains: &domains [{name: north}, {name: south}]}}
          - {apiVersion: *v, kind: NutanixMetroSite, metadata: {name: site}, spec: {metroRef: {name: pair}, preferredFailureDomain: {name: south}}}
          - apiVersion: *v
            kind: NutanixCluster
            metadata: {name: named}
            spec: &named {controlPlaneEndpoint: &endpoint {host: unused.invalid, port: 6443}, controlPlaneFailureDomains: *domains}
          - apiVersion: *v
            kind: NutanixCluster
            metadata: {name: inline}
            spec: &inline
              controlPlaneEndpoint: *endpoint
              failureDomains:
                - {name: north, controlPlane: true, cluster: *element, subnets: *names}
                - {name: south, controlPlane: true, cluster: *element, subnets: [{type: uuid, uuid: 00000000-0000-4000-8000-0000000000a1}, {type: uuid, uuid: 00000000-0000-4000-8000-0000000000a2}]}
          - {apiVersion: *v, kind: NutanixClusterTemplate, metadata: {name: named}, spec: {template: {spec: *named}}}
          - {apiVersion: *v, kind: NutanixClusterTemplate, metadata: {name: inline}, spec: {template: {spec: *inline}}}
          - apiVersion: *v
            kind: NutanixMachine
            metadata: {name: spare}
            spec: &machine {vcpuSockets: 2, vcpusPerSocket: 1, memorySize: 4Gi, systemDiskSize: 40Gi, image: {type: name, name: any}, cluster: *element, subnet: *names}
          - {apiVersion: *v, kind: NutanixMachineTemplate, metadata: {name: spare}, spec: {template: {spec: *machine}}}
  - expect: {object: &domain {kind: NutanixFailureDomain, name: east}, cel: size(self.spec.subnets) == 2}
  - name: a move takes domains, metros and sites along, though no cluster owns them
    expect:
      object: {kind: CustomResourceDefinition, where: "self.spec.names.kind in ['NutanixFailureDomain', 'NutanixMetro', 'NutanixMetroSite', 'NutanixVirtualHADomain']"}
      count: 4
      cel: "'clusterctl.cluster.x-k8s.io/move' in self.metadata.labels"

  - {patch: {object: &cluster {kind: NutanixCluster, name: inline}, merge: &both {spec: {controlPlaneFailureDomains: [{name: east}]}}, rejected: Cannot set both}, immediately: true}
  - {patch: {object: {kind: NutanixClusterTemplate, name: inline}, merge: {spec: {template: *both}}, rejected: Cannot set both}, immediately: true}
  - {patch: {object: *cluster, merge: {spec: {failureDomains: [{name: north, controlPlane: true, cluster: &element {type: name, name: pe-2}}]}}, rejected: Required value}, immediately: true}
  - {patch: {object: *cluster, merge: {spec: {failureDomains: [{name: north, controlPlane: true, cluster: *element, subnets: []}]}}, rejected: at least 1 items}, immediately: true}
  - patch: {object: {kind: NutanixCluster, name: named}, merge: {spec: {controlPlaneFailureDomains: [{name: east}, {name: east}]}}, rejected: Duplicate value}
    immediately: true

  - {patch: {object: *domain, merge: {spec: {prismElementCluster: *element}}, rejected: prismElementCluster is immutable}, immediately: true}
  - {patch: {object: *domain, merge: {spec: {prismElementCluster: null}}, rejected: Required value}, immediately: true}
  - {patch: {object: *domain, merge: {spec: {prismElementCluster: {type: uuid}}}, rejected: "'uuid' must be set"}, immediately: true}
  - {patch: {object: *domain, merge: {spec: {prismElementCluster: {name: null}}}, rejected: "'name' must be set"}, immediately: true}
  - {patch: {object: *domain, merge: {spec: {subnets: [&a {type: name, name: a}]}}, rejected: subnets is immutable}, immediately: true}
  - {patch: {object: *domain, merge: {spec: {subnets: [*a, *a]}}, rejected: each subnet must be unique}, immediately: true}
  - {patch: {object: *domain, merge: {spec: {subnets: []}}, rejected: at least 1 items}, immediately: true}
  - {patch: {object: *domain, merge: {spec: {subnets: null}}, rejected: Required value}, immediately: true}

  - {patch: {object: &spare {kind: NutanixMachine, name: spare}, merge: &twice {spec: {subnet: [*a, *a]}}, rejected: each subnet must be unique}, immediately: true}
  - {patch: {object: {kind: NutanixMachineTemplate, name: spare}, merge: {spec: {template: *twice}}, rejected: each subnet must be unique}, immediately: true}
  - {name: a machine may leave its place to its domain, patch: {object: *spare, merge: {spec: {subnet: null, cluster: null}}}, immediately: true}

  - {patch: {object: &metro {kind: NutanixMetro, name: pair}, merge: {spec: {failureDomains: [{name: north}, {name: west}]}}, rejected: failureDomains is immutable}, immediately: true}
  - {patch: {object: *metro, merge: {spec: {failureDomains: [{name: north}]}}, rejected: at least 2 items}, immediately: true}
  - {patch: {object: *metro, merge: {spec: {failureDomains: [{name: north}, {name: south}, {name: west}]}}, rejected: at most 2 items}, immediately: true}
  - {patch: {object: *metro, merge: {spec: {failureDomains: null}}, rejected: Required value}, immediately: true}
  - {patch: {object: &site {kind: NutanixMetroSite, name: site}, merge: {spec: {metroRef: {name: other}}}, rejected: metroRef is immutable}, immediately: true}
  - {patch: {object: *site, merge: {spec: {metroRef: null}}, rejected: Required value}, immediately: true}
  - {patch: {object: *site, merge: {spec: {preferredFailureDomain: {name: north}}}, rejected: preferredFailureDomain is immutable}, immediately: true}
  - {patch: {object: *site, merge: {spec: {preferredFailureDomain: null}}, rejected: Required value}, immediately: true}

  - apply:
      manifest: "{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: NutanixFailureDomain, metadata: {name: empty}, spec: {}}"
      rejected: "spec.subnets: Required value"
    immediately: true
  - apply:
      manifest: "{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: NutanixMetro, metadata: {name: empty}, spec: {}}"
      rejected: "spec.failureDomains: Required value"
    immediately: true
  - apply:
      manifest: "{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: NutanixMetroSite, metadata: {name: empty}, spec: {}}"
      rejected: "spec.metroRef: Required value"
    immediately: true
  - apply:
      manifest: "{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: NutanixVirtualHADomain, metadata: {name: empty}, spec: {}}"
      rejected: "spec.metroRef: Required value"
    immediately: true
  - apply:
      manifest: "{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: NutanixVirtualHADomain, metadata: {name: nameless}, spec: {metroRef: {name: ''}}}"
      rejected: "must not be empty"
    immediately: true
