package ibm

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/sim/ibmcloud"
)

// vpcSubnets is true when a VPC, which may have been deleted since, holds exactly the wanted subnets, and no two overlap.
type vpcSubnets struct {
	VPC  string
	Want []ExpectedSubnet
}

func (vpcSubnets) Scopes() []history.Scope {
	return []history.Scope{{Kind: subnetKind}, {Kind: cloudVPCKind}}
}

func (c vpcSubnets) Eval(view history.View) judge.Finding {
	subnets := slices.DeleteFunc(subnetsOf(view), func(s recorded) bool { return s.VPC != c.VPC })
	rows := subnetRows(c.Want, subnets, func(_ recorded, want *ExpectedSubnet) string {
		if want == nil {
			return "unexpected"
		}
		return ""
	})
	if len(subnets) == 0 && view.Past(history.Scope{Kind: cloudVPCKind, Name: c.VPC}) == nil {
		rows = append(rows, judge.Row{Subject: "VPC " + c.VPC, State: "missing", Note: "it has never existed"})
	} else if len(rows) == 0 {
		rows = []judge.Row{{Subject: "VPC " + c.VPC, State: "no subnets"}}
	}
	return subnetFinding(view, rows)
}

// clusterSubnets is true when an IBMPowerVSCluster is provisioned and lists
// exactly the wanted subnets, they are in its VPC, the provider has made no
// others there, and no two subnets of that VPC overlap.
type clusterSubnets struct {
	Infrastructure history.Key
	Want           []ExpectedSubnet
}

func (c clusterSubnets) Scopes() []history.Scope {
	return []history.Scope{history.Scope(c.Infrastructure), {Kind: subnetKind}}
}

func (c clusterSubnets) Eval(view history.View) judge.Finding {
	cluster := view.Get(c.Infrastructure)
	if cluster == nil {
		return judge.Finding{Rows: []judge.Row{{Subject: c.Infrastructure.String(), State: "missing", Note: "it does not exist"}}}
	}
	listed := listedSubnets(cluster)
	subnets := slices.DeleteFunc(subnetsOf(view), func(s recorded) bool { return s.VPCID != cluster.Text("status", "vpc", "id") })
	rows := subnetRows(c.Want, subnets, func(s recorded, want *ExpectedSubnet) string {
		switch {
		case want == nil && s.Preexisting:
			return ""
		case want == nil:
			return "unexpected"
		case listed.Text(s.Name, "id") != s.ID:
			return "not in the cluster's status"
		case s.Preexisting && listed.Bool(s.Name, "controllerCreated"):
			return "the provider counts it as its own"
		}
		return ""
	})
	return subnetFinding(view, append([]judge.Row{c.clusterRow(cluster, subnetsOf(view))}, rows...))
}

// listedSubnets returns those of a cluster's status by name. After v0.14 they are a list.
func listedSubnets(cluster history.Object) history.Object {
	listed := history.Object{}
	maps.Copy(listed, cluster.Map("status", "vpcSubnet"))
	for _, subnet := range cluster.Items("status", "vpcSubnets") {
		listed[subnet.Text("name")] = map[string]any(subnet)
	}
	return listed
}

func (c clusterSubnets) clusterRow(cluster history.Object, all []recorded) judge.Row {
	row := judge.Row{Subject: c.Infrastructure.String(), State: "provisioned"}
	var notes []string
	if !capi.Provisioned(cluster) {
		row.State = "not provisioned"
		notes = append(notes, "should be provisioned")
		for _, condition := range cluster.Items("status", "conditions") {
			if condition.Text("status") == "False" && condition.Text("message") != "" && condition.Text("type") != "Ready" {
				notes = append(notes, condition.Text("type")+": "+condition.Text("message"))
			}
		}
	}
	listed := listedSubnets(cluster)
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		if !slices.ContainsFunc(c.Want, func(w ExpectedSubnet) bool { return w.Name == name }) {
			notes = append(notes, "unexpected: "+name)
		}
		for _, s := range all {
			if s.ID == listed.Text(name, "id") && s.VPCID != cluster.Text("status", "vpc", "id") {
				notes = append(notes, fmt.Sprintf("its subnet %s is in another VPC, %s", name, s.VPC))
			}
		}
	}
	row.Note = strings.Join(notes, "; ")
	return row
}

// subnetRows compares the subnets of one VPC with those wanted. more adds a
// complaint about a subnet, and gets a nil want for one that is not wanted.
func subnetRows(wanted []ExpectedSubnet, subnets []recorded, more func(recorded, *ExpectedSubnet) string) []judge.Row {
	slices.SortFunc(subnets, func(a, b recorded) int { return cmp.Compare(a.Name, b.Name) })
	var rows []judge.Row
	for _, s := range subnets {
		var want *ExpectedSubnet
		if i := slices.IndexFunc(wanted, func(w ExpectedSubnet) bool { return w.Name == s.Name }); i >= 0 {
			want = &wanted[i]
		}
		notes := slices.Concat(want.differences(s), overlaps(s, subnets))
		if note := more(s, want); note != "" {
			notes = append(notes, note)
		}
		rows = append(rows, judge.Row{Subject: "subnet " + s.Name, State: s.Zone + " " + s.CIDR, Note: strings.Join(notes, "; ")})
	}
	for _, want := range wanted {
		if !slices.ContainsFunc(subnets, func(s recorded) bool { return s.Name == want.Name }) {
			rows = append(rows, judge.Row{Subject: "subnet " + want.Name, State: "missing", Note: "should be in " + want.Zone})
		}
	}
	return rows
}

func (w *ExpectedSubnet) differences(s recorded) []string {
	if w == nil {
		return nil
	}
	var notes []string
	if s.Zone != w.Zone {
		notes = append(notes, "should be in "+w.Zone)
	}
	if w.CIDR != "" && s.CIDR != w.CIDR {
		notes = append(notes, "should have CIDR "+w.CIDR)
	}
	switch {
	case w.Adopted && !s.Preexisting:
		notes = append(notes, "created by the provider, not adopted")
	case !w.Adopted && s.Preexisting:
		notes = append(notes, "adopted, not created by the provider")
	}
	return notes
}

func overlaps(s recorded, siblings []recorded) []string {
	cidr, err := netip.ParsePrefix(s.CIDR)
	if err != nil {
		return []string{"has no valid CIDR"}
	}
	var notes []string
	for _, other := range siblings {
		if otherCIDR, err := netip.ParsePrefix(other.CIDR); err == nil && other.ID != s.ID && cidr.Overlaps(otherCIDR) {
			notes = append(notes, "overlaps "+other.Name)
		}
	}
	return notes
}

// subnetFinding is true if no row has a note. If not, it adds why the cloud
// last refused to create or delete each subnet, which is usually the cause.
func subnetFinding(view history.View, rows []judge.Row) judge.Finding {
	if !slices.ContainsFunc(rows, func(r judge.Row) bool { return r.Note != "" }) {
		return judge.Finding{OK: true, Rows: rows}
	}
	last := map[string]history.Event{}
	now, _ := view.Settled()
	for _, call := range view.Record().Events {
		if (call.Text == "CreateSubnet" || call.Text == "DeleteSubnet") && !call.At.After(now) {
			last[strings.TrimSpace(call.Text+" "+call.Target)] = call
		}
	}
	for _, subject := range slices.Sorted(maps.Keys(last)) {
		if refusal := last[subject].Error; refusal != "" {
			rows = append(rows, judge.Row{Subject: subject, State: "refused", Note: refusal})
		}
	}
	return judge.Finding{Rows: rows}
}

// The kinds that subnets and VPCs are recorded as.
const (
	subnetKind   = ibmcloud.SubnetKind
	cloudVPCKind = ibmcloud.VPCKind
)

// recorded is a subnet as its cloud sees it.
type recorded struct {
	// ID is unique in the cloud, and Name in the VPC.
	ID, Name   string
	VPC, VPCID string
	Zone, CIDR string
	// Preexisting is set if a step made it, and not the provider.
	Preexisting bool
}

// subnetsOf returns the subnets that exist.
func subnetsOf(v history.View) []recorded {
	var subnets []recorded
	for _, o := range v.List(history.Scope{Kind: subnetKind}) {
		subnets = append(subnets, recorded{
			ID: o.Text("id"), Name: o.Text("name"), VPC: o.Text("vpc"), VPCID: o.Text("vpcID"),
			Zone: o.Text("zone"), CIDR: o.Text("cidr"), Preexisting: o.Bool("preexisting"),
		})
	}
	return subnets
}
