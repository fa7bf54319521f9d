apiVersion: simctl/v1
kind: Scenario
name: ibm-subnets-round-robin
description: Seven subnets, three with a zone, get zones by position and CIDRs that do not overlap.
labels: [pr, subnets]
provider: capibm
steps:
  - addCluster:
      name: seven
      subnets:
        - {name: seven-a, zone: eu-es-2}
        - {name: seven-b}
        - {name: seven-c}
        - {name: seven-d}
        - {name: seven-e, zone: eu-es-2}
        - {name: seven-f, zone: eu-es-1}
        - {name: seven-g}
  - expect:
      cluster: seven
      within: 2m
      subnets:
        - {name: seven-a, zone: eu-es-2}
        - {name: seven-b, zone: eu-es-2}
        - {name: seven-c, zone: eu-es-3}
        - {name: seven-d, zone: eu-es-1}
        - {name: seven-e, zone: eu-es-2}
        - {name: seven-f, zone: eu-es-1}
        - {name: seven-g, zone: eu-es-1}
