package ibmcloud_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"testing"

	"github.com/IBM/vpc-go-sdk/vpcv1"

	"github.com/capi-sim/simctl/sim/ibmcloud"
	"github.com/capi-sim/simctl/sim/rest"
)

func TestSubnetRefusals(t *testing.T) {
	a := newAccount(t)
	vpc := got(a.createVPC("net"))
	equal(t, *got(a.createSubnet(vpc, "first", "eu-es-2", "", 256)).Ipv4CIDRBlock, "10.251.64.0/24")
	equal(t, fmt.Sprint(a.lastCall()), fmt.Sprint(rest.Call{Route: "CreateSubnet", Target: "first", Owner: "team", Status: 201}))
	changes := a.changes.Load()
	for _, c := range []struct {
		name, zone, cidr string
		addresses        int64
		want             string
	}{
		{"a", "eu-es-2", "10.251.64.0/18", 0, "CIDR 10.251.64.0/18 overlaps 10.251.64.0/24 of subnet first"},
		{"a", "eu-es-1", "10.251.65.0/24", 0, "not within the zone's address prefix 10.251.0.0/18"},
		{"a", "eu-es-1", "10.251.0.0/16", 0, "not within"},
		{"a", "eu-es-1", "10.251.0.1/24", 0, "not a network"},
		{"a", "eu-de-1", "", 256, `zone "eu-de-1" is not in region eu-es`},
		{"a", "eu-es-1", "", 100, "power of 2"},
		{"a", "eu-es-2", "", 16384, "no free block"},
		{"first", "eu-es-1", "", 256, "already exists"},
	} {
		wantError(t, refusal(a.createSubnet(vpc, c.name, c.zone, c.cidr, c.addresses)), c.want)
	}
	equal(t, len(a.Subnets()), 1)
	equal(t, a.changes.Load(), changes)

	// Names and addresses are a VPC's own, and a region sees only its own subnets.
	equal(t, *got(a.createSubnet(got(a.createVPC("second")), "first", "eu-es-2", "", 256)).Ipv4CIDRBlock, "10.251.64.0/24")
	equal(t, len(got(a.region("eu-de").ListSubnets(&vpcv1.ListSubnetsOptions{})).Subnets), 0)
}

func TestAllocationsStayInTheirZoneAndApart(t *testing.T) {
	a := newAccount(t)
	vpc := got(a.createVPC("net"))
	prefixes := map[string]netip.Prefix{}
	for _, p := range got(a.vpc.ListVPCAddressPrefixes(&vpcv1.ListVPCAddressPrefixesOptions{VPCID: vpc.ID})).AddressPrefixes {
		prefixes[*p.Zone.Name] = netip.MustParsePrefix(*p.CIDR)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 120 {
		if all := a.Subnets(); len(all) > 0 && random.IntN(3) == 0 {
			must(a.vpc.DeleteSubnet(&vpcv1.DeleteSubnetOptions{ID: &all[random.IntN(len(all))].ID}))
		}
		size := int64(8) << random.IntN(7)
		equal(t, *got(a.createSubnet(vpc, fmt.Sprint("s", i), fmt.Sprint("eu-es-", 1+random.IntN(3)), "", size)).TotalIpv4AddressCount, size)
		all := a.Subnets()
		newest := all[len(all)-1]
		equal(t, prefixes[newest.Zone].Contains(newest.CIDR.Addr()) && newest.CIDR == newest.CIDR.Masked(), true)
		for _, other := range all[:len(all)-1] {
			if other.CIDR.Overlaps(newest.CIDR) {
				t.Fatalf("%+v overlaps %+v", newest, other)
			}
		}
	}
}

func TestPagingSurvivesDeletions(t *testing.T) {
	a := newAccount(t)
	must(0, a.AddVPC("team", "eu-es", "net"))
	for i := range 55 {
		must(0, a.AddSubnet(ibmcloud.Subnet{ResourceGroup: "team", VPC: "net", Name: fmt.Sprint("s", i), Zone: "eu-es-1"}))
	}
	pager := must(a.vpc.NewSubnetsPager(&vpcv1.ListSubnetsOptions{}))
	first := must(pager.GetNext())
	equal(t, len(first), 50)
	must(a.vpc.DeleteSubnet(&vpcv1.DeleteSubnetOptions{ID: first[0].ID}))
	second := must(pager.GetNext())
	equal(t, len(second), 5)
	equal(t, *second[0].Name, "s50")
	equal(t, pager.HasNext(), false)

	equal(t, a.Subnets()[0].Added, true)
	a.RemoveResourceGroup("other")
	equal(t, len(a.Subnets()), 54)
	a.RemoveResourceGroup("team")
	equal(t, len(a.Subnets()), 0)
}

func TestPublishedPrefixes(t *testing.T) {
	a := newAccount(t)
	for region, want := range map[string]string{
		"us-south": "10.240", "us-east": "10.241", "eu-gb": "10.242", "eu-de": "10.243", "jp-tok": "10.244", "au-syd": "10.245",
		"jp-osa": "10.248", "ca-tor": "10.249", "br-sao": "10.250", "eu-es": "10.251", "ca-mon": "10.253", "in-che": "10.254",
	} {
		client := a.region(region)
		vpc := got(client.CreateVPC(&vpcv1.CreateVPCOptions{Name: &region, ResourceGroup: &vpcv1.ResourceGroupIdentity{ID: &a.group}}))
		third := got(client.ListVPCAddressPrefixes(&vpcv1.ListVPCAddressPrefixesOptions{VPCID: vpc.ID})).AddressPrefixes[2]
		equal(t, *third.Zone.Name+" "+*third.CIDR, region+"-3 "+want+".128.0/18")
		equal(t, must(ibmcloud.AddressPrefix(region, region+"-3")).String(), *third.CIDR)
	}

	vpc := got(a.createVPC("net"))
	equal(t, *got(a.createSubnet(vpc, "first", "eu-es-2", "", 256)).Ipv4CIDRBlock, "10.251.64.0/24")
	if _, _, err := a.createSubnet(vpc, "outside", "eu-es-2", "10.244.64.0/24", 0); err == nil {
		t.Error("a client made a subnet outside the prefixes")
	}
	add := func(cidr string) error {
		return a.AddSubnet(ibmcloud.Subnet{ResourceGroup: "team", VPC: "net", Name: "old", Zone: "eu-es-3", CIDR: netip.MustParsePrefix(cidr)})
	}
	equal(t, add("10.251.0.0/24") != nil, true)
	equal(t, add("10.244.130.0/24"), nil)
	own := got(a.vpc.ListVPCAddressPrefixes(&vpcv1.ListVPCAddressPrefixesOptions{VPCID: vpc.ID})).AddressPrefixes[3]
	equal(t, fmt.Sprint(*own.CIDR, " ", *own.IsDefault), "10.244.130.0/24 false")
}
