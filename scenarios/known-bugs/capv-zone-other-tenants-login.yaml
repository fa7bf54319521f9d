apiVersion: simctl/v1
kind: Scenario
name: capv-zone-other-tenants-login
description: >-
  A zone should not be checked with the login of a cluster that does not select it, nor be lost when that login fails.
labels: [periodic, known-bug]
provider: capv-govmomi
steps:
  - vcenter: {setUser: {name: amber, password: amber-old-Passw0rd}}
  - apply:
      manifest: |
        apiVersion: v1
        kind: Secret
        metadata: {name: amber}
        stringData: {username: amber, password: amber-old-Passw0rd}
  - addCluster:
      name: amber
      selector: {matchLabels: {tenant: amber}}
      patches: {VSphereCluster: {spec: {identityRef: {kind: Secret, name: amber}}}}
  - expect: {cluster: amber, failureDomains: [], within: 60s}
  # CAPV takes the first login in a list that has no order. With none of its own, blue cannot come first by luck.
  - addCluster: {name: blue, selector: {matchLabels: {tenant: blue}}}
  - addZones: {names: [tenant-blue], labels: {tenant: blue}}
  - expect: {object: {kind: VSphereDeploymentZone, name: tenant-blue}, cel: self.status.ready, within: 60s}
  - expect: {cluster: blue, failureDomains: [tenant-blue], within: 60s}
  - expect:
      noCalls: [{zone: tenant-blue, user: amber}]
      holds: 1s
      knownBug: CAPV checks a zone with the login of any cluster on its server, whatever that selects (CAPV issue 4025).
      instead: {calls: [{zone: tenant-blue, user: amber}]}
  - name: the password of amber changes
    vcenter: {setUser: {name: amber, password: amber-new-Passw0rd}}
  - vcenter: {dropSessions: true}
  - patch: {object: {kind: VSphereDeploymentZone, name: tenant-blue}, merge: {metadata: {annotations: {nudge: "1"}}}}
  - expect:
      cluster: blue
      failureDomains: [tenant-blue]
      holds: 10s
      knownBug: A zone is not ready, and so is lost to the clusters that select it, when another tenant's login fails.
      instead:
        object: {kind: VSphereDeploymentZone, name: tenant-blue}
        cel: self.status.conditions.exists(c, c.type == 'VCenterAvailable' && c.message.contains('Login failure'))
