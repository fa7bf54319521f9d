# Cluster API Provider IBM Cloud. history.go describes the fields.
- pull: 1819
  fault: Subnets take their zones from the PowerVS region, and are refused if the VPC is in another.
  scenario: ibm-regions
  filter: capibm
  edits:
    - file: &power cloud/scope/powervs/powervs_cluster.go
      func: ReconcileVPCSubnets
      match: '(vpcZones, err := \S+?\().*'
      put: "near, _ := regionUtil.VPCRegionForPowerVSRegion(endpoints.ConstructRegionFromZone(*s.Zone())); ${1}near)"
- pull: 1793
  part: zones
  fault: Subnets that name no zone all go to the region's first.
  scenario: ibm-subnets-by-position
  filter: capibm
  edits:
    - {file: *power, func: ReconcileVPCSubnets, match: 'index%[^\]]+', put: "0"}
- pull: 1793
  part: cidr
  fault: A subnet takes its zone's whole address prefix, so a second one in that zone is refused.
  scenario: ibm-subnets-round-robin
  filter: capibm
  edits:
    - file: *power
      func: createVPCSubnet
      match: 'TotalIpv4.*'
      put: |-
        Ipv4CIDRBlock: func() *string {
          if all, _, _ := s.IBMVPCClient.ListVPCAddressPrefixes(&vpcv1.ListVPCAddressPrefixesOptions{VPCID: vpcID}); all != nil {
            for _, p := range all.AddressPrefixes { if *p.Zone.Name == *subnet.Zone { return p.CIDR } }
          }
          return nil
        }(),
- pull: 1728
  fault: The load balancer is not put on a subnet that is given by ID.
  scenario: ibm-subnets-by-id
  filter: capibm
  edits:
    - &unrecorded {file: *power, func: ReconcileVPCSubnets, match: '\S+Status\(ctx, \*subnetDetails.*', put: ""}
- pull: 1937
  fault: A subnet that is given by ID is missing from the status, and keeps the load balancer off those that are given by name.
  scenario: ibm-subnets-by-id
  filter: capibm
  edits:
    - *unrecorded
    - file: *power
      func: GetVPCSubnetIDs
      find: "string{}"
      put: |-
        $0
        for _, given := range s.IBMPowerVSCluster.Spec.VPCSubnets { if given.ID != nil { subnets = append(subnets, given.ID) } }
        if len(subnets) > 0 { return subnets }
- pull: 1776
  fault: Deletion takes all the subnets for gone once it meets one that is, and leaves the rest.
  scenario: ibm-subnets-by-id
  filter: capibm
  edits:
    - {file: *power, func: DeleteVPCSubnet, match: '(NotFoundCode \{\s+.*\s+)continue', put: "${1}return false, nil"}
    - {file: *power, func: DeleteVPCSubnet, find: requeue = true, put: "return true, nil"}
- pull: 1853
  fault: A workspace of the same name in another PowerVS zone is adopted.
  scenario: ibm-regions
  filter: capibm
  edits:
    - {file: *power, func: getServiceInstance, match: 'Zone:.*', put: ""}
- pull: 1777
  fault: The transit gateway routes globally although the workspace and the VPC are in one region.
  scenario: ibm-regions
  filter: capibm
  edits:
    - {file: *power, func: createTransitGateway, match: 'Global: .*', put: "Global: ptr.To(true),"}
- pull: 1834
  fault: A cluster is admitted with an unknown PowerVS zone or VPC region, or with local routing between two regions.
  scenario: ibm-regions
  filter: capibm
  edits:
    - {file: &webhook internal/webhooks/powervs/ibmpowervscluster.go, match: '!\S+ValidateZone', put: false && $0}
    - {file: *webhook, match: '!\S+ValidateVPCRegion', put: false && $0}
    - {file: *webhook, find: globalRouting != nil, put: false && $0}
- pull: 344
  fault: An IBMVPCCluster's subnet has no CIDR unless its zone is in us-south.
  scenario: ibm-vpc-single-zone
  filter: capibm
  edits:
    - file: &vpc cloud/scope/vpc/cluster.go
      func: CreateSubnet
      match: 's.getSubnetAddrPrefix.*'
      put: 'map[string]string{"us-south-1": "10.240.0.0/24", "us-south-2": "10.240.64.0/24", "us-south-3": "10.240.128.0/24"}[s.IBMVPCCluster.Spec.Zone], error(nil)'
- pull: 1033
  fault: An IBMVPCCluster whose subnet is already gone is never deleted.
  scenario: ibm-vpc-single-zone
  filter: capibm
  edits:
    - {file: *vpc, func: DeleteSubnet, find: "!found", put: false && $0}
