apiVersion: simctl/v1
kind: Scenario
name: api-break-watches
description: CAPV watches Zones again after its watches were broken.
labels: [periodic, faults]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-1, zone-2]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], within: 60s}
  - expect: {object: {kind: VSphereCluster, name: web}, quiet: true, within: 30s, holds: 2s}
  - fault: {api: {manager: capv, kind: Zone, breakWatches: true}}
  - addZones: {names: [zone-3]}
  - deleteZones: {names: [zone-1]}
  - clearFaults: {}
  - expect: {cluster: web, failureDomains: [zone-2, zone-3], within: 60s}
  - expect: {object: {kind: VSphereCluster, name: web}, quiet: true, within: 30s, holds: 2s}
  - addZones: {names: [zone-4]}
  - expect: {cluster: web, failureDomains: [zone-2, zone-3, zone-4], within: 60s}
---
apiVersion: simctl/v1
kind: Scenario
name: api-delay-events
description: Zone changes whose events come late still reach the cluster.
labels: [periodic, faults]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-1, zone-2]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], within: 60s}
  - expect: {object: {kind: VSphereCluster, name: web}, quiet: true, within: 30s, holds: 2s}
  - fault: {api: {manager: capv, kind: Zone, delayEvents: 8s}}
  - addZones: {names: [zone-3]}
  - deleteZones: {names: [zone-1]}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], holds: 2s}
  - expect: {cluster: web, failureDomains: [zone-2, zone-3], within: 30s}
---
apiVersion: simctl/v1
kind: Scenario
name: api-drop-events
description: CAPV misses Zone changes while their events are dropped, and catches up when it lists again.
labels: [periodic, faults]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-1, zone-2]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], within: 60s}
  - expect: {object: {kind: VSphereCluster, name: web}, quiet: true, within: 30s, holds: 2s}
  - fault: {api: {manager: capv, kind: Zone, dropEvents: true}}
  - addZones: {names: [zone-3]}
  - deleteZones: {names: [zone-1]}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], holds: 3s}
  - clearFaults: {}
  - expect: {cluster: web, failureDomains: [zone-2, zone-3], within: 60s}
---
apiVersion: simctl/v1
kind: Scenario
name: api-fail-writes
description: Cluster API keeps trying to copy the list while its writes to the Cluster fail.
labels: [periodic, faults]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-1, zone-2]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], within: 60s}
  - expect: {object: {kind: VSphereCluster, name: web}, quiet: true, within: 30s, holds: 2s}
  - fault: {api: {manager: capi, kind: Cluster, failWrites: true}}
  - addZones: {names: [zone-3]}
  - deleteZones: {names: [zone-1]}
  - expect:
      object: {kind: VSphereCluster, name: web}
      cel: self.status.failureDomains.map(d, d.name) == ['zone-2', 'zone-3']
      within: 10s
  - expect:
      object: {kind: Cluster, name: web}
      cel: self.status.failureDomains.map(d, d.name) == ['zone-1', 'zone-2']
      holds: 3s
  - clearFaults: {}
  - expect: {cluster: web, failureDomains: [zone-2, zone-3], within: 60s}
---
apiVersion: simctl/v1
kind: Scenario
name: ibm-errors
description: CAPIBM reports that IBM Cloud cannot create subnets, and makes each once when it can.
labels: [periodic, faults]
provider: capibm
steps:
  - fault: {ibmcloud: {route: CreateSubnet, status: 500}}
  - addCluster: {name: errors}
  - expect:
      object: {kind: IBMPowerVSCluster, name: errors}
      cel: self.status.conditions.exists(c, c.type == 'VPCSubnetReady' && c.status == 'False' && c.message.contains('injected fault'))
      within: 60s
  - expect: {vpc: errors-vpc, subnets: [], holds: 1s}
  - clearFaults: {}
  - expect:
      cluster: errors
      within: 90s
      subnets:
        - {name: errors-vpcsubnet-eu-es-1, zone: eu-es-1}
        - {name: errors-vpcsubnet-eu-es-2, zone: eu-es-2}
        - {name: errors-vpcsubnet-eu-es-3, zone: eu-es-3}
---
apiVersion: simctl/v1
kind: Scenario
name: manager-kill
description: CAPV, killed as soon as a zone is created, finishes checking it when it is back.
labels: [periodic, faults]
provider: capv-govmomi
steps:
  - addZones: {names: [kill-a, kill-b]}
  - addCluster: {name: web, selector: {}}
  - expect: {cluster: web, failureDomains: [kill-a, kill-b], within: 60s}
  - addZones: {names: [kill-c]}
  - killManager: {name: capv}
  - vcenter: {detachTag: kill-a}
  - startManager: {name: capv}
  - expect: {object: {kind: VSphereDeploymentZone, name: kill-c}, cel: self.status.ready, within: 60s}
  - name: a new process checks every zone again
    expect: {cluster: web, failureDomains: [kill-b, kill-c], within: 60s, holds: 2s}
---
apiVersion: simctl/v1
kind: Scenario
name: manager-restart-gates
description: Restarting CAPV with NamespaceScopedZones moves a running cluster from AvailabilityZones to Zones, and back.
labels: [periodic, faults]
provider: capv-supervisor
steps:
  - addAvailabilityZones: {names: [zone-1, zone-2, zone-3]}
  - addZones: {names: [zone-2]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2, zone-3], within: 60s}
  - restartManager: {name: capv, featureGates: {NamespaceScopedZones: true}}
  - expect: {cluster: web, failureDomains: [zone-2], within: 60s}
  - restartManager: {name: capv, featureGates: {NamespaceScopedZones: false}}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2, zone-3], within: 60s}
---
apiVersion: simctl/v1
kind: Scenario
name: manager-stop
description: Zones changed while CAPV is stopped reach the cluster once it starts.
labels: [periodic, faults]
provider: capv-supervisor
featureGates: {NamespaceScopedZones: true}
steps:
  - addZones: {names: [zone-1, zone-2]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], within: 60s}
  - expect: {object: {kind: VSphereCluster, name: web}, quiet: true, within: 30s, holds: 2s}
  - stopManager: {name: capv}
  - addZones: {names: [zone-3]}
  - deleteZones: {names: [zone-1]}
  - expect: {cluster: web, failureDomains: [zone-1, zone-2], holds: 2s}
  - startManager: {name: capv}
  - expect: {cluster: web, failureDomains: [zone-2, zone-3], within: 60s}
---
apiVersion: simctl/v1
kind: Scenario
name: prism-element-removed
description: A failure domain goes when its Prism Element is unregistered, and comes back with it.
labels: [periodic, faults]
provider: capx
steps:
  - addZones: {names: [pe-1, pe-2]}
  - addCluster: {name: web}
  - expect: {cluster: web, failureDomains: [pe-1, pe-2], within: 60s}
  - prism: {removeElement: pe-2}
  # CAPX cannot watch Prism Central, and would look again only at its resync.
  - patch: {object: {kind: NutanixCluster, name: web}, merge: {metadata: {annotations: {nudge: "1"}}}}
  - expect: {cluster: web, failureDomains: [pe-1], within: 10s}
  - prism: {addElement: pe-2}
  - patch: {object: {kind: NutanixCluster, name: web}, merge: {metadata: {annotations: {nudge: "2"}}}}
  - expect: {cluster: web, failureDomains: [pe-1, pe-2], within: 10s}
---
apiVersion: simctl/v1
kind: Scenario
name: prism-slow
description: CAPX waits for a slow task in Prism Central, and makes one VM.
labels: [periodic, faults]
provider: capx
steps:
  - addZones: {names: [pe-1]}
  - fault: {prism: {route: CreateVM, pending: 15s}}
  - fault: {prism: {route: ListClusters, latency: 300ms}}
  - addCluster: {name: web, controlPlane: {replicas: 1}}
  - expect: {calls: [{method: CreateVM, target: web}], within: 3m}
  - expect: {vms: {count: 0}, holds: 3s}
  - expect: {cluster: web, machines: {zones: {pe-1: 1}}, within: 4m}
  - expect: {vms: {count: 1}, holds: 2s}
---
apiVersion: simctl/v1
kind: Scenario
name: vcenter-failing-tasks
description: A Machine reaches its zone, in one VM, though vCenter refuses the first clones and power-ons.
labels: [periodic, faults]
provider: capv-govmomi
steps:
  - addZones: {names: [retry-a]}
  - fault: {vcenter: {fail: CloneVM_Task, times: 2}}
  - fault: {vcenter: {fail: PowerOnVM_Task, times: 2}}
  - addCluster: {name: web, selector: {}, controlPlane: {replicas: 1}}
  - expect: {cluster: web, machines: {zones: {retry-a: 1}}, within: 4m}
  - expect: {vms: {zones: {retry-a: 1}}, holds: 2s}
  - expect:
      calls:
        - {method: CloneVM_Task, refused: true}
        - {method: CloneVM_Task, refused: true}
        - {method: CloneVM_Task}
        - {method: PowerOnVM_Task, refused: true}
        - {method: PowerOnVM_Task, refused: true}
        - {method: PowerOnVM_Task}
      within: 4m
---
apiVersion: simctl/v1
kind: Scenario
name: vcenter-latency
description: Zones are checked and offered through a slow vCenter.
labels: [periodic, faults]
provider: capv-govmomi
steps:
  - fault: {vcenter: {latency: 100ms}}
  - addZones: {names: [slow-a]}
  - addZones: {names: [slow-untagged], vcenter: {untagged: true}}
  - addCluster: {name: web, selector: {}}
  - expect: {cluster: web, failureDomains: [slow-a], within: 90s, holds: 2s}
---
apiVersion: simctl/v1
kind: Scenario
name: vcenter-lost-sessions
description: CAPV logs in again when vCenter has forgotten its sessions.
labels: [periodic, faults]
provider: capv-govmomi
steps:
  - addZones: {names: [session-a]}
  - addCluster: {name: web, selector: {}}
  - expect: {cluster: web, failureDomains: [session-a], within: 60s}
  - expect: {object: {kind: VSphereCluster, name: web}, quiet: true, within: 30s, holds: 2s}
  - vcenter: {dropSessions: true}
  - addZones: {names: [session-b]}
  - expect: {object: {kind: VSphereDeploymentZone, name: session-b}, cel: self.status.ready}
  - name: CAPV did run into its dead sessions
    expect: {calls: [{method: POST cis/session get, refused: true}, {method: Logout, refused: true}]}
  - expect: {cluster: web, failureDomains: [session-a, session-b], within: 30s, holds: 2s}
---
apiVersion: simctl/v1
kind: Scenario
name: vcenter-outage
description: A zone added while vCenter is down is left out, and offered once vCenter is back.
labels: [periodic, faults]
provider: capv-govmomi
steps:
  - addZones: {names: [outage-a]}
  - addCluster: {name: web, selector: {}}
  - expect: {cluster: web, failureDomains: [outage-a], within: 60s}
  - expect: {object: {kind: VSphereDeploymentZone, name: outage-a}, quiet: true, within: 30s, holds: 2s}
  - fault: {vcenter: {outage: true}}
  - addZones: {names: [outage-b]}
  - expect:
      object: {kind: VSphereDeploymentZone, name: outage-b}
      cel: self.status.conditions.exists(c, c.type == 'VCenterAvailable' && c.status == 'False')
  - expect: {cluster: web, failureDomains: [outage-a], within: 30s, holds: 2s}
  - clearFaults: {}
  - expect: {cluster: web, failureDomains: [outage-a, outage-b], within: 60s}
  - expect:
      object: {kind: VSphereCluster, name: web}
      cel: self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
      within: 60s
---
apiVersion: simctl/v1
kind: Scenario
name: vcenter-pool-removed
description: A zone whose pool is removed drops out at its next check, and returns by itself once it is mended.
labels: [periodic, faults]
provider: capv-govmomi
steps:
  - addZones: {names: [pool-kept, pool-lost]}
  - addCluster: {name: web, selector: {}}
  - expect: {cluster: web, failureDomains: [pool-kept, pool-lost], within: 60s}
  - expect: {object: {kind: VSphereDeploymentZone, name: pool-lost}, quiet: true, within: 30s, holds: 2s}
  - vcenter: {removePool: pool-lost}
  - name: nudge, since CAPV does not watch vCenter and checks a ready zone only at its resync
    patch:
      object: {kind: VSphereDeploymentZone, name: pool-lost}
      merge: {metadata: {annotations: {nudge: "1"}}}
  - expect: {cluster: web, failureDomains: [pool-kept], within: 10s}
  - expect:
      object: {kind: VSphereDeploymentZone, name: pool-lost}
      cel: self.status.conditions.exists(c, c.reason == 'ResourcePoolNotFound')
  - vcenter: {restorePool: pool-lost}
  - expect: {cluster: web, failureDomains: [pool-kept, pool-lost], within: 60s}
---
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
  - expect: {object: {kind: VSphereDeploymentZone, name: users-a}, quiet: true, within: 30s, holds: 2s}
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
