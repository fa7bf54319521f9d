package model

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

const createInfraAnnotation = "powervs.cluster.x-k8s.io/create-infra"

// vpcRegions are compiled into CAPIBM, each with the zones REGION-1 to REGION-3.
var vpcRegions = []string{"au-syd", "br-sao", "ca-tor", "eu-de", "eu-es", "eu-gb", "jp-osa", "jp-tok", "us-east", "us-south"}

// subnetName is what CAPIBM looks a subnet up by.
type subnetName struct{ region, name string }

func (w *world) indexSubnets() {
	w.subnetClusters = map[subnetName][]object{}
	for _, infra := range w.list(powerVSKind, "") {
		seen := map[string]bool{}
		for _, subnet := range infra.Items("spec", "vpcSubnets") {
			key := subnetName{infra.Text("spec", "vpc", "region"), subnet.Text("name")}
			// One owner from each of two VPCs is enough to show every clash.
			owners := w.subnetClusters[key]
			if key.name != "" && subnet.Text("id") == "" && !seen[key.name] && (len(owners) == 0 || len(owners) == 1 && vpcOf(owners[0]) != vpcOf(infra)) {
				w.subnetClusters[key] = append(owners, infra)
			}
			seen[key.name] = true
		}
	}
}

func vpcOf(infra object) string {
	return cmp.Or(infra.Text("spec", "vpc", "id"), infra.Text("spec", "vpc", "name"), infra.Name()+"-vpc")
}

func (s *subject) judgePowerVS() {
	if create, _ := strconv.ParseBool(s.infra.Text("metadata", "annotations", createInfraAnnotation)); !create {
		s.find(Finding{Reason: InfrastructureNotMade, Message: "CAPIBM creates no VPC subnets for this cluster",
			Fix: "annotate the IBMPowerVSCluster with " + createInfraAnnotation + "=true"})
		return
	}
	region := s.infra.Text("spec", "vpc", "region")
	if !slices.Contains(vpcRegions, region) {
		s.find(Finding{Reason: UnknownRegion, Message: fmt.Sprintf("CAPIBM knows no VPC region %q", region),
			Fix: fmt.Sprintf("set spec.vpc.region to one of %v", vpcRegions)})
		return
	}
	zones := []string{region + "-1", region + "-2", region + "-3"}
	prefix := s.infra.Name() + "-vpcsubnet-"
	subnets := s.infra.Items("spec", "vpcSubnets")
	if len(subnets) == 0 {
		for _, zone := range zones {
			s.Subnets = append(s.Subnets, Subnet{Name: prefix + zone, Zone: zone, Message: "spec.vpcSubnets is empty, so each zone of the region gets a subnet"})
		}
	}
	seen := map[string]bool{}
	for i, subnet := range subnets {
		if s.existingSubnet(subnet) {
			continue
		}
		planned := Subnet{Name: cmp.Or(subnet.Text("name"), prefix+strconv.Itoa(i)), Zone: subnet.Text("zone"), Message: "its zone is given"}
		if planned.Zone == "" {
			planned.Zone, planned.Message = zones[i%len(zones)], fmt.Sprintf("it has no zone, and is number %d in spec.vpcSubnets, which take the region's zones in turn", i+1)
		} else if !slices.Contains(zones, planned.Zone) {
			s.find(Finding{Reason: UnknownSubnetZone, Message: fmt.Sprintf("Subnet %s asks for zone %s, which is not among those that CAPIBM knows in %s", planned.Name, planned.Zone, region),
				Fix: "use one of " + some(zones)})
		}
		if seen[planned.Name] {
			s.find(Finding{Reason: DuplicateSubnet, Message: "Two subnets are named " + planned.Name + ", which CAPIBM refuses", Fix: "rename one"})
		}
		seen[planned.Name] = true
		s.checkSubnet(subnet, region)
		s.Subnets = append(s.Subnets, planned)
	}
	s.unsettle("A subnet that already exists in IBM Cloud under one of these names is adopted in whatever zone it is")
}

func (s *subject) checkSubnet(subnet object, region string) {
	name := subnet.Text("name")
	if cidr := subnet.Text("cidr"); cidr != "" {
		s.find(Finding{Reason: CIDRIgnored, Message: "The subnet that asks for " + cidr + " gets 256 addresses of IBM Cloud's choosing",
			Fix: "create the subnet yourself, and give its id", Defect: SubnetCIDRIgnored})
	}
	for _, other := range s.world.subnetClusters[subnetName{region, name}] {
		if vpcOf(other) != vpcOf(s.infra) {
			s.find(Finding{Reason: SubnetNameShared,
				Message: fmt.Sprintf("%s/%s also has a subnet named %s; in one account, the later cluster adopts the other's", namespaceOf(other), other.Name(), name),
				Fix:     "give each cluster's subnets names of their own", Defect: SubnetAdopted})
			return
		}
	}
}

// existingSubnet records a subnet that is given by id, and reports whether it is one.
func (s *subject) existingSubnet(subnet object) bool {
	id := subnet.Text("id")
	if id != "" {
		s.Subnets = append(s.Subnets, Subnet{Name: cmp.Or(subnet.Text("name"), id), Message: "it is given by id, so only IBM Cloud knows its zone"})
	}
	return id != ""
}

func (s *subject) judgeVPC() {
	for _, field := range []string{"controlPlaneSubnets", "workerSubnets"} {
		subnets := s.infra.Items("spec", "network", field)
		if len(subnets) == 0 {
			s.unsettle("spec.network.%s is empty, so the subnets' zones are not in the input", field)
		}
		for _, subnet := range subnets {
			if !s.existingSubnet(subnet) {
				s.Subnets = append(s.Subnets, Subnet{Name: subnet.Text("name"), Zone: subnet.Text("zone"), Message: "as written in spec.network." + field})
			}
		}
	}
}
