package ibm

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/model"
	"github.com/capi-sim/simctl/harness/internal/result"
)

var (
	powerVSKind = model.Kind{Group: model.InfraGroup, Name: "IBMPowerVSCluster", Namespaced: true, Schema: &model.Schema{
		Versions: []string{"v1beta2", "v1beta3"}, Newer: []string{"spec.topology", "spec.subnets", "spec.workspace", "spec.vpc.type"},
		Fields: model.Fields{"spec.vpc": model.Mapping, "spec.vpcSubnets": model.List, "spec.vpcSubnets[]": model.Mapping},
	}}
	vpcKind = model.Kind{Group: model.InfraGroup, Name: "IBMVPCCluster", Namespaced: true, Schema: &model.Schema{
		Versions: model.Beta,
		Fields:   model.Fields{"spec.network": model.Mapping, "spec.network.controlPlaneSubnets": model.List, "spec.network.workerSubnets": model.List},
	}}

	subnetAdopted = &model.Defect{ID: "subnet-adopted-across-vpcs",
		Summary: "CAPIBM v0.14.0 adopts any subnet of the same name, even in another VPC"}
	subnetCIDRIgnored = &model.Defect{ID: "subnet-cidr-ignored",
		Summary: "CAPIBM v0.14.0 ignores vpcSubnets[].cidr"}
	ownershipLost = &model.Defect{ID: "ownership-lost-in-crash",
		Summary: "CAPIBM v0.14.0 takes what it made just before a crash for somebody else's, and never deletes it"}
	removedSubnetKept = &model.Defect{ID: "removed-subnet-kept",
		Summary: "CAPIBM v0.14.0 keeps a subnet that is removed from vpcSubnets, until the cluster is deleted"}
	networkNotDeleted = &model.Defect{ID: "vpc-network-not-deleted",
		Summary: "CAPIBM v0.14.0 deletes nothing that it made for an IBMVPCCluster with spec.network"}

	powerVSTraces = []model.Trace{{
		Defect: ownershipLost, Cause: `crash after .*`, Shows: result.Fact{Kind: powerVSKind.Name, Path: `status\.\S+\.controllerCreated`, Value: `unset|false`},
		Follows: []result.Fact{{Kind: powerVSKind.Name, Path: `status\.\S+`, Value: `\{(id|hostname id state|id powerVSConnection vpcConnection)\}`}},
	}, {
		Defect: removedSubnetKept, Cause: `(paused )?to one-subnet`, Shows: result.Fact{Kind: powerVSKind.Name, Path: `status\.vpcSubnet`, Value: `\{\S+-0 \S+-1\}`},
		Follows: []result.Fact{{Kind: subnetKind, Path: "count", Value: "2"}, {Kind: subnetKind, Path: "names", Value: `\{\S+-0 \S+-1\}`}},
	}}
)

// leaked goes by tags, since CAPIBM tags no network but that of an IBMVPCCluster with spec.network. A CloudVM shows none.
func leaked(resource history.Object) *model.Defect {
	if len(resource.Texts("tags")) > 0 {
		return networkNotDeleted
	}
	return nil
}

const spreadsSubnets = "CAPIBM publishes none, and spreads subnets instead"

var capibm = model.Model{
	{Provider: "capibm", Kind: powerVSKind, Instead: spreadsSubnets, Judge: judgePowerVS, Traces: powerVSTraces, Leaked: leaked},
	{Provider: "capibm", Kind: vpcKind, Instead: spreadsSubnets, Judge: func(*model.World) func(*model.Subject) { return judgeVPC }},
}

const (
	reasonInfrastructureNotMade model.Reason = "InfrastructureNotMade"
	reasonUnknownRegion         model.Reason = "UnknownRegion"
	reasonUnknownSubnetZone     model.Reason = "UnknownSubnetZone"
	reasonDuplicateSubnet       model.Reason = "DuplicateSubnet"
	reasonSubnetNameShared      model.Reason = "SubnetNameShared"
	reasonCIDRIgnored           model.Reason = "CIDRIgnored"
)

const createInfraAnnotation = "powervs.cluster.x-k8s.io/create-infra"

// vpcRegions are compiled into CAPIBM, each with the zones REGION-1 to REGION-3.
var vpcRegions = []string{"au-syd", "br-sao", "ca-tor", "eu-de", "eu-es", "eu-gb", "jp-osa", "jp-tok", "us-east", "us-south"}

// subnetName is what CAPIBM looks a subnet up by.
type subnetName struct{ region, name string }

// subnetOwners are the clusters that have a subnet of each name.
type subnetOwners map[subnetName][]history.Object

func judgePowerVS(w *model.World) func(*model.Subject) {
	all := subnetOwners{}
	for _, infra := range w.List(powerVSKind, "") {
		seen := map[string]bool{}
		for _, subnet := range infra.Items("spec", "vpcSubnets") {
			key := subnetName{infra.Text("spec", "vpc", "region"), subnet.Text("name")}
			// One owner from each of two VPCs is enough to show every clash.
			owners := all[key]
			if key.name != "" && subnet.Text("id") == "" && !seen[key.name] && (len(owners) == 0 || len(owners) == 1 && vpcOf(owners[0]) != vpcOf(infra)) {
				all[key] = append(owners, infra)
			}
			seen[key.name] = true
		}
	}
	return all.judge
}

func vpcOf(infra history.Object) string {
	return cmp.Or(infra.Text("spec", "vpc", "id"), infra.Text("spec", "vpc", "name"), infra.Name()+"-vpc")
}

func (all subnetOwners) judge(s *model.Subject) {
	annotation := s.Infra.Text("metadata", "annotations", createInfraAnnotation)
	if create, _ := strconv.ParseBool(annotation); s.Unknown(annotation) || !create {
		s.Find(model.Finding{Reason: reasonInfrastructureNotMade, Message: "CAPIBM creates no VPC subnets for this cluster",
			Fix: "if it should create them, and the rest of its infrastructure, annotate a new IBMPowerVSCluster with " + createInfraAnnotation + "=true"})
		return
	}
	region := s.Infra.Text("spec", "vpc", "region")
	if s.Unknown(region) || !slices.Contains(vpcRegions, region) {
		s.Find(model.Finding{Reason: reasonUnknownRegion, Message: fmt.Sprintf("CAPIBM knows no VPC region %q", region),
			Fix: fmt.Sprintf("set spec.vpc.region to one of %v", vpcRegions)})
		return
	}
	zones := []string{region + "-1", region + "-2", region + "-3"}
	prefix := s.Infra.Name() + "-vpcsubnet-"
	subnets := s.Infra.Items("spec", "vpcSubnets")
	if len(subnets) == 0 {
		for _, zone := range zones {
			s.Subnets = append(s.Subnets, model.Subnet{Name: prefix + zone, Zone: zone, Message: "spec.vpcSubnets is empty, so each zone of the region gets a subnet"})
		}
	}
	seen := map[string]bool{}
	for i, subnet := range subnets {
		if existingSubnet(s, subnet) {
			continue
		}
		planned := model.Subnet{Name: cmp.Or(subnet.Text("name"), prefix+strconv.Itoa(i)), Zone: subnet.Text("zone"), Message: "its zone is given"}
		if planned.Zone == "" {
			planned.Zone, planned.Message = zones[i%len(zones)], fmt.Sprintf("it has no zone, and is number %d in spec.vpcSubnets, which take the region's zones in turn", i+1)
		} else if s.Unknown(planned.Zone) || !slices.Contains(zones, planned.Zone) {
			s.Find(model.Finding{Reason: reasonUnknownSubnetZone, Message: fmt.Sprintf("Subnet %s asks for zone %s, which is not among those that CAPIBM knows in %s", planned.Name, planned.Zone, region),
				Fix: "use one of " + model.Some(zones)})
		}
		if seen[planned.Name] {
			s.Find(model.Finding{Reason: reasonDuplicateSubnet, Message: "Two subnets are named " + planned.Name + ", which CAPIBM refuses", Fix: "rename one"})
		}
		seen[planned.Name] = true
		all.check(s, subnet, region)
		s.Subnets = append(s.Subnets, planned)
	}
	s.Assume("A subnet that already exists in IBM Cloud under one of these names is adopted in whatever zone it is")
}

func (all subnetOwners) check(s *model.Subject, subnet history.Object, region string) {
	name := subnet.Text("name")
	if cidr := subnet.Text("cidr"); cidr != "" {
		s.Find(model.Finding{Reason: reasonCIDRIgnored, Message: "The subnet that asks for " + cidr + " gets 256 addresses of IBM Cloud's choosing",
			Fix: "create the subnet yourself, and give its id", Defect: subnetCIDRIgnored})
	}
	for _, other := range all[subnetName{region, name}] {
		if vpcOf(other) != vpcOf(s.Infra) {
			s.Find(model.Finding{Reason: reasonSubnetNameShared,
				Message: fmt.Sprintf("%s/%s also has a subnet named %s; in one account, the later cluster adopts the other's", model.NamespaceOf(other), other.Name(), name),
				Fix:     "give each cluster's subnets names of their own", Defect: subnetAdopted})
			return
		}
	}
}

// existingSubnet records a subnet that is given by id, and reports whether it is one.
func existingSubnet(s *model.Subject, subnet history.Object) bool {
	id := subnet.Text("id")
	if id != "" {
		s.Subnets = append(s.Subnets, model.Subnet{Name: cmp.Or(subnet.Text("name"), id), Message: "it is given by id, so only IBM Cloud knows its zone"})
	}
	return id != ""
}

func judgeVPC(s *model.Subject) {
	for _, field := range []string{"controlPlaneSubnets", "workerSubnets"} {
		subnets := s.Infra.Items("spec", "network", field)
		if len(subnets) == 0 {
			s.Assume("spec.network.%s is empty, so the subnets' zones are not in the input", field)
		}
		for _, subnet := range subnets {
			if !existingSubnet(s, subnet) && !s.Unknown(subnet.Text("zone")) {
				s.Subnets = append(s.Subnets, model.Subnet{Name: subnet.Text("name"), Zone: subnet.Text("zone"), Message: "as written in spec.network." + field})
			}
		}
	}
}
