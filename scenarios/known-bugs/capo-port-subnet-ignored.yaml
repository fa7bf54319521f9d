apiVersion: simctl/v1
kind: Scenario
name: capo-port-subnet-ignored
description: A port that names a subnet and no network should be on that subnet.
labels: [periodic, known-bug]
provider: capo
steps:
  - addZones: {names: [az-1]}
  - addCluster:
      name: web
      patches:
        OpenStackCluster:
          spec:
            network: {filter: {name: other}}
            subnets: [{filter: {name: other-a}}]
            bastion:
              enabled: true
              spec:
                flavor: ${OPENSTACK_FLAVOR}
                image: {filter: {name: "${OPENSTACK_IMAGE_NAME}"}}
                ports: [{fixedIPs: [{subnet: {filter: {name: other-b}}}]}]
  - expect:
      object: {kind: CloudPort, name: web-bastion-0}
      cel: self.subnets == ['other-b']
      within: 30s
      knownBug: openStackMachineSpecToOpenStackServerSpec replaces the fixedIPs of a port that has no network with the cluster's subnets.
      instead: {cel: "self.subnets == ['other-a']"}
