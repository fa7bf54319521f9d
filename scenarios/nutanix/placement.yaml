apiVersion: simctl/v1
kind: Scenario
name: capx-placement
description: >-
  The control plane keeps to the failure domains that its cluster names, and a worker can go to any. One that is in use
  cannot be deleted until the cluster is, which leaves nothing.
labels: [pr, placement]
provider: capx
steps:
  - addZones: {names: [pe-1, pe-2, pe-3, pe-empty]}
  - addCluster:
      name: web
      zones: [pe-2, pe-3]
      controlPlane: {replicas: 1}
      workers:
        - {name: named, replicas: 1, failureDomain: pe-3}
        - {name: unnamed, replicas: 1, failureDomain: pe-1}
        - {name: plain, replicas: 1}
      patches:
        # A pool would wait 15 seconds for its control plane to be stable.
        MachineDeployment:
          metadata: {annotations: {machineset.cluster.x-k8s.io/skip-preflight-checks: ControlPlaneIsStable}}
  - expect: {cluster: web, machines: {role: controlPlane, count: 1, onlyEverIn: [pe-2, pe-3]}, within: 2m}
  - expect: {cluster: web, machines: {pool: named, zones: {pe-3: 1}}, within: 3m}
  - expect: {cluster: web, machines: {pool: unnamed, zones: {pe-1: 1}}, within: 3m}
  - expect: {cluster: web, machines: {pool: plain, count: 1}, within: 3m}
  - name: each VM has its Prism Element's subnet and no other, and one with no zone stays where its template says
    expect:
      object: {kind: CloudVM, labels: {}}
      count: 4
      cel: self.networks == [self.cluster + '-subnet'] && self.name.startsWith('web-plain-') == (self.cluster == 'Default')
      within: 3m
  - name: each Machine reports its zone, if it has one
    expect:
      object: {kind: Machine, labels: {}}
      count: 4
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
  - expect: {cluster: web, failureDomains: [site-a, site-b, site-c, site-d], within: 60s}
  - expect:
      object: {kind: Cluster, name: web}
      cel: self.status.failureDomains.filter(d, has(d.controlPlane) && d.controlPlane).map(d, d.name) == ['site-b']
      within: 60s
  - expect: {cluster: web, machines: {role: controlPlane, zones: {site-b: 1}, onlyEverIn: [site-b]}, within: 2m}
  - expect: {cluster: web, machines: {pool: a, zones: {site-c: 1}}, within: 3m}
  - expect: {vms: {zones: {pe-2: 1, pe-3: 1}}, within: 3m}
  - name: each VM has its zone's subnet and no other
    expect: {object: {kind: CloudVM, labels: {}}, count: 2, cel: "self.networks == [self.zone + '-subnet']", within: 3m}
  - name: each Machine reports its zone
    expect: {object: {kind: Machine, labels: {}}, count: 2, cel: self.status.failureDomain == self.spec.failureDomain, within: 3m}
  - {delete: {object: {kind: Cluster, name: web}}, immediately: true}
  - expect: {object: {kind: Cluster, name: web}, absent: true, within: 2m}
  - expect: {object: {kind: NutanixCluster, name: web}, absent: true, within: 2m}
  - expect: {object: {kind: Machine, labels: {}}, absent: true, within: 2m}
  - expect: {vms: {count: 0}, within: 2m}
