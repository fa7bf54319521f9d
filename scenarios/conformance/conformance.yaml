apiVersion: simctl/v1
kind: Scenario
name: conformance-zones
description: Zones come and go, and the cluster's failure domains follow.
labels: [periodic, conformance]
provider: "*"
steps:
  - addZones: {names: [north, east]}
  - addCluster: {name: web}
  - name: Lists its zones
    expect: {cluster: web, failureDomains: [east, north], within: 2m}
  - addZones: {names: [west]}
  - name: Adds a new zone unasked
    expect: {cluster: web, failureDomains: [east, north, west], within: 1m, optional: true}
  - setZones: {cluster: web}
  - name: Adds it once the cluster is updated
    expect: {cluster: web, failureDomains: [east, north, west], within: 1m}
  - deleteZones: {names: [north]}
  - name: Drops a removed zone unasked
    expect: {cluster: web, failureDomains: [east, west], within: 1m, optional: true}
  - setZones: {cluster: web}
  - name: Drops it once the cluster is updated
    expect: {cluster: web, failureDomains: [east, west], within: 1m}
---
apiVersion: simctl/v1
kind: Scenario
name: conformance-machines
description: >-
  The control plane spreads over the zones and stays spread through a rollout, pools keep their zones, and deleting the
  cluster removes its VMs.
labels: [periodic, conformance]
provider: "*"
steps:
  - addZones: {names: [hill, dale, shore]}
  - addCluster:
      name: web
      controlPlane: {replicas: 3}
      workers: [{name: jobs, replicas: 1, failureDomain: shore}]
  - name: Spreads the control plane
    expect: {cluster: web, machines: {role: controlPlane, zones: {dale: 1, hill: 1, shore: 1}}, within: 5m}
  - name: Puts a pool in its zone
    expect: {cluster: web, machines: {pool: jobs, zones: {shore: 1}}, within: 7m}
  - rollout: {cluster: web, pool: jobs}
  - name: Keeps it there through a rollout
    expect: {cluster: web, machines: {pool: jobs, count: 1, replaced: true, onlyEverIn: [shore]}, within: 5m}
  - rollout: {cluster: web}
  - name: Keeps the control plane spread through a rollout
    expect: {cluster: web, machines: {role: controlPlane, count: 3, maxSkew: 0, replaced: true}, within: 10m}
  - delete: {object: {kind: Cluster, name: web}}
  - name: Deletes a cluster's VMs
    expect: {vms: {count: 0}, within: 5m}
---
apiVersion: simctl/v1
kind: Scenario
name: conformance-outage
description: While one zone is down the others still get Machines, and when it is back so are its own.
labels: [periodic, conformance]
provider: "*"
steps:
  - addZones: {names: [safe]}
  - addCluster:
      name: web
      controlPlane: {replicas: 1}
      workers: [{name: lost, replicas: 0, failureDomain: frail}, {name: spare, replicas: 0, failureDomain: safe}]
  - expect: {cluster: web, machines: {zones: {safe: 1}}, within: 5m}
  - addZones: {names: [frail]}
  - setZones: {cluster: web}
  - expect: {cluster: web, failureDomains: [frail, safe], within: 1m}
  - scale: {cluster: web, pool: lost, replicas: 1}
  - expect: {cluster: web, machines: {pool: lost, zones: {frail: 1}}, within: 5m}
  - fault: {outage: {zones: [frail]}}
  - setZones: {cluster: web}
  - name: Drops a zone that is down
    expect: {cluster: web, failureDomains: [safe], within: 1m, optional: true}
  - scale: {cluster: web, pool: spare, replicas: 1}
  - name: Makes Machines in other zones meanwhile
    expect: {cluster: web, machines: {pool: spare, zones: {safe: 1}}, within: 5m}
  - clearFaults: {}
  - setZones: {cluster: web}
  - name: Has the zone and its Machine again afterwards
    expect: {cluster: web, failureDomains: [frail, safe], within: 5m}
  - name: Has the zone and its Machine again afterwards
    expect: {cluster: web, machines: {zones: {frail: 1, safe: 2}}, within: 5m}
---
apiVersion: simctl/v1
kind: Scenario
name: conformance-restart
description: A manager that was killed catches up with the zones, and keeps the VMs that it made.
labels: [periodic, conformance]
provider: "*"
steps:
  - addZones: {names: [old]}
  - addCluster: {name: web, controlPlane: {replicas: 1}}
  - expect: {cluster: web, machines: {zones: {old: 1}}, within: 5m}
  - addZones: {names: [new]}
  # The provider's webhooks refuse every change while it is down, so it dies with this one barely seen.
  - {setZones: {cluster: web}, immediately: true}
  - {killManager: {}, immediately: true}
  - startManager: {}
  - name: Catches up after a restart
    expect: {cluster: web, failureDomains: [new, old], within: 1m}
  - name: Makes no second VM after a restart
    expect: {vms: {zones: {old: 1}}, holds: 10s}
---
apiVersion: simctl/v1
kind: Scenario
name: conformance-class
description: A cluster whose class is in another namespace has the zones of its own, and its pool gets the one that it names.
labels: [periodic, conformance]
provider: "*"
featureGates: {ClusterTopology: true}
steps:
  - addZones: {names: [left, right]}
  - addCluster:
      name: web
      class: {name: shared, namespace: classes, generate: true}
      controlPlane: {replicas: 1}
      workers: [{name: jobs, replicas: 1, failureDomain: right}]
  - name: Works with a class in another namespace
    expect: {cluster: web, failureDomains: [left, right], within: 2m}
  - name: Works with a class in another namespace
    expect: {cluster: web, machines: {pool: jobs, zones: {right: 1}}, within: 5m}
---
apiVersion: simctl/v1
kind: Scenario
name: conformance-deletion
description: A cluster is provisioned and can be deleted, whether or not its provider has zones.
labels: [periodic, conformance]
provider: "*"
steps:
  - addCluster: {name: plain}
  - name: Provisions a cluster with no zones
    expect:
      object: {kind: Cluster, name: plain}
      cel: self.status.initialization.infrastructureProvisioned
      within: 5m
      optional: true
  - delete: {object: {kind: Cluster, name: plain}}
  - name: Deletes a cluster
    expect: {object: {kind: Cluster, name: plain}, absent: true, within: 10m}
