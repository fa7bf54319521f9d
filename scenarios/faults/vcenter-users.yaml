apiVersion: simctl/v1
kind: Scenario
name: vcenter-users
description: Each cluster logs in with its own Secret, and one with a wrong password waits until vCenter accepts it.
labels: [periodic, faults]
provider: capv-govmomi
steps:
  - vcenter: {setUser: {name: alice, password: alice-Passw0rd}}
  - vcenter: {setUser: {name: bob, password: bob-old-Passw0rd}}
  - apply:
      manifest: |
        apiVersion: v1
        kind: Secret
        metadata: {name: alice, namespace: "${NAMESPACE}"}
        stringData: {username: alice, password: alice-Passw0rd}
        ---
        apiVersion: v1
        kind: Secret
        metadata: {name: bob, namespace: "${NAMESPACE}"}
        stringData: {username: bob, password: bob-new-Passw0rd}
  - addCluster:
      name: web
      selector: {}
      patches: {VSphereCluster: {spec: {identityRef: {kind: Secret, name: alice}}}}
  - expect: {cluster: web, failureDomains: [], within: 60s}
  - addZones: {names: [users-a]}
  - expect: {object: {kind: VSphereDeploymentZone, name: users-a}, cel: self.status.ready}
  - expect: {cluster: web, failureDomains: [users-a]}
  - name: the zone is checked with the cluster's login
    expect: {calls: [{method: POST cis/tagging/tag-association list-attached-tags, user: alice}]}
  - addCluster:
      name: db
      selector: {}
      patches: {VSphereCluster: {spec: {identityRef: {kind: Secret, name: bob}}}}
  - expect:
      object: {kind: VSphereCluster, name: db}
      cel: self.status.conditions.exists(c, c.type == 'VCenterAvailable' && c.status == 'False' && c.message.contains('Login failure'))
      within: 60s
  - vcenter: {setUser: {name: bob, password: bob-new-Passw0rd}}
  - expect: {cluster: db, failureDomains: [users-a], within: 60s}
  - expect: {calls: [{method: POST cis/session, user: bob}]}
