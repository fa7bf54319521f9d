# Cluster API Provider Nutanix. history.go describes the fields.
- pull: 446
  fault: An inline domain cannot have two subnets that are both given by name, or both by UUID.
  scenario: capx-schemas
  filter: capx
  edits:
    - {file: &cluster config/crd/bases/infrastructure.cluster.x-k8s.io_nutanixclusters.yaml, match: &subnets '( +)minItems: 1\n', put: &keyed "$0${1}x-kubernetes-list-type: map\n${1}x-kubernetes-list-map-keys: [type]\n"}
    - {file: &template config/crd/bases/infrastructure.cluster.x-k8s.io_nutanixclustertemplates.yaml, match: *subnets, put: *keyed}
- pull: 538
  fault: controlPlaneFailureDomains is a set of objects, which server-side apply refuses.
  scenario: capx-schemas
  filter: capx
  edits:
    - {file: *cluster, match: &keys 'map-keys:\s+- name\s+\S+ map(\s+failureDomains:)', put: &set "type: set$1"}
    - {file: *template, match: *keys, put: *set}
- pull: 554
  fault: A cluster is admitted with both inline and named domains.
  scenario: capx-schemas
  filter: capx
  edits:
    - {file: *cluster, find: &both "!(has(self.failureDomains)", put: &never "!(false"}
    - {file: *template, find: *both, put: *never}
- pull: 551
  fault: A move leaves NutanixFailureDomains behind.
  scenario: capx-schemas
  filter: capx
  edits:
    - {file: &domain config/crd/bases/infrastructure.cluster.x-k8s.io_nutanixfailuredomains.yaml, match: ' +labels:\s+\S+/move.*\n', put: ""}
- pull: 560
  fault: A domain or a machine is admitted with the same subnet twice.
  scenario: capx-schemas
  filter: capx
  edits:
    - {file: *domain, find: size(self.subnets), put: "0"}
    - {file: config/crd/bases/infrastructure.cluster.x-k8s.io_nutanixmachines.yaml, find: size(self.subnet), put: "0"}
    - {file: config/crd/bases/infrastructure.cluster.x-k8s.io_nutanixmachinetemplates.yaml, find: size(self.subnet), put: "0"}
- pull: 746
  fault: A metro's domains can be changed, and so can a site's metro and preferred domain.
  scenario: capx-schemas
  filter: capx
  edits:
    - {file: config/crd/bases/infrastructure.cluster.x-k8s.io_nutanixmetros.yaml, find: oldSelf, put: self}
    - {file: &site config/crd/bases/infrastructure.cluster.x-k8s.io_nutanixmetrosites.yaml, match: 'oldSelf(\s+.* metroRef)', put: self$1}
    - {file: *site, find: oldSelf, put: self}
- pull: 550
  fault: A NutanixMachine whose VM exists already neither reports its domain nor is checked against it.
  scenario: capx-domain-moved
  filter: capx
  edits:
    - {file: &machine controllers/nutanixmachine_controller.go, find: r.checkFailureDomainStatus(rctx), put: error(nil)}
- pull: 552
  fault: A Machine in an inline domain gets no VM, since only NutanixFailureDomains are looked for.
  scenario: capx-inline-placement
  filter: capx
  edits:
    - {file: *machine, func: getFailureDomainSpec, find: Domains) > 0, put: Domains) < 0}
- pull: 739
  fault: A Machine on a metro or a metro site gets no VM.
  scenario: capx-metro-placement
  filter: capx
  edits:
    - {file: *machine, func: getFailureDomainSpec, find: isNutanixMetroFailure, put: false && $0}
    - {file: *machine, func: getFailureDomainSpec, find: isNutanixMetroSite, put: false && $0}
- pull: 730
  fault: A domain can be deleted while a metro or a metro site uses it.
  scenario: capx-metro-holds-failure-domains
  filter: capx
  edits:
    - {file: controllers/nutanixfailuredomain_controller.go, func: reconcileDelete, find: "usedItems :=", put: "metroes, metroSites = nil, nil; $0"}
- pull: 618
  fault: An overlay subnet, which is of no Prism Element, is not found by name.
  scenario: capx-identifiers
  filter: capx
  edits:
    - {file: &helpers controllers/helpers.go, func: GetSubnetUUID, find: Type == nil, put: $0 || subnet.ClusterReference == nil}
- pull: 635
  fault: A subnet is not found by name if Prism Central gives its Prism Element only in the list, or only on its own.
  scenario: capx-identifiers
  filter: capx
  edits:
    - {file: *helpers, func: GetSubnetUUID, match: 'subnetBelongsToCluster\(.*\)', put: 'subnet.ClusterReferenceList != nil && ptr.Deref(subnet.ClusterReference, "") == peUUID'}
