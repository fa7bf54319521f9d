apiVersion: simctl/v1
kind: Scenario
name: selector-matching
description: Each form of selector picks the right zones, by the labels of the VSphereDeploymentZone alone.
labels: [pr, selectors]
provider: capv-govmomi
steps:
  - addZones: {names: [cpd1], labels: {site: east, fast: "true"}, patches: {VSphereFailureDomain: {metadata: {labels: {cpd: cpd1}}}}}
  - addZones: {names: [cpd2], labels: {site: west}}
  - addZones: {names: [cpd3]}
  - addCluster: {name: no-selector}
  - addCluster: {name: empty, selector: {}}
  - addCluster: {name: match-labels, selector: {matchLabels: {site: west}}}
  - addCluster: {name: in, selector: {matchExpressions: [{key: site, operator: In, values: [east, west]}]}}
  - addCluster: {name: not-in, selector: {matchExpressions: [{key: site, operator: NotIn, values: [west]}]}}
  - addCluster: {name: exists, selector: {matchExpressions: [{key: fast, operator: Exists}]}}
  - addCluster: {name: does-not-exist, selector: {matchExpressions: [{key: site, operator: DoesNotExist}]}}
  - addCluster: {name: by-cpd, selector: {matchLabels: {cpd: cpd1}}}
  - addCluster:
      name: invalid
      patches: {VSphereCluster: {spec: {failureDomainSelector: {matchExpressions: [{key: site, operator: Exists, values: [east]}]}}}}
    immediately: true
  - expect: {cluster: empty, failureDomains: [cpd1, cpd2, cpd3], within: 60s}
  - expect: {cluster: match-labels, failureDomains: [cpd2], within: 60s}
  - expect: {cluster: in, failureDomains: [cpd1, cpd2], within: 60s}
  - expect: {cluster: not-in, failureDomains: [cpd1, cpd3], within: 60s}
  - expect: {cluster: exists, failureDomains: [cpd1], within: 60s}
  - expect: {cluster: does-not-exist, failureDomains: [cpd3], within: 60s}
  - expect: {cluster: no-selector, failureDomains: [], within: 60s, holds: 1s}
  - name: a selector that is not valid selects nothing, rather than everything
    expect: {object: {kind: VSphereCluster, name: invalid}, cel: "has(self.metadata.ownerReferences) && (!has(self.status) || !has(self.status.failureDomains))", within: 60s, holds: 1s}
  - name: the label on the VSphereFailureDomain selects nothing
    expect: {cluster: by-cpd, failureDomains: [], within: 60s, holds: 1s}
  - patch:
      object: {kind: VSphereDeploymentZone, name: cpd1}
      merge: {metadata: {labels: {cpd: cpd1}}}
  - name: the label on the VSphereDeploymentZone selects it
    expect: {cluster: by-cpd, failureDomains: [cpd1], within: 10s}
