package history

// Subnet is a subnet as its cloud sees it.
type Subnet struct {
	// ID is unique in the cloud, and Name in the VPC.
	ID, Name   string
	VPC, VPCID string
	Zone, CIDR string
	// Preexisting is set if a step made it, and not the provider.
	Preexisting bool
}

// Object returns the form in which the subnet is recorded, under a name that reports can show.
func (s Subnet) Object() Object {
	return Object{
		"kind": SubnetKind, "metadata": map[string]any{"name": s.VPC + "/" + s.Zone + "/" + s.Name},
		"id": s.ID, "name": s.Name, "vpc": s.VPC, "vpcID": s.VPCID, "zone": s.Zone, "cidr": s.CIDR, "preexisting": s.Preexisting,
	}
}

// Subnets returns the subnets that exist.
func (v View) Subnets() []Subnet {
	var subnets []Subnet
	for _, o := range v.List(Scope{Kind: SubnetKind}) {
		subnets = append(subnets, Subnet{
			ID: o.Text("id"), Name: o.Text("name"), VPC: o.Text("vpc"), VPCID: o.Text("vpcID"),
			Zone: o.Text("zone"), CIDR: o.Text("cidr"), Preexisting: o.Bool("preexisting"),
		})
	}
	return subnets
}
