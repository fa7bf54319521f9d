package check

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
)

// WantedSubnet describes one subnet that should exist.
type WantedSubnet struct {
	Name, Zone string
	// CIDR may be empty, for any.
	CIDR string
	// Adopted means that it is the one a step made. Otherwise the provider must have made it.
	Adopted bool
}

// VPCSubnets is true when a VPC holds exactly the wanted subnets, and no two overlap.
type VPCSubnets struct {
	VPC  string
	Want []WantedSubnet
}

// Scopes implements Condition.
func (VPCSubnets) Scopes() []history.Scope { return []history.Scope{{Kind: history.SubnetKind}} }

// Eval implements Condition.
func (c VPCSubnets) Eval(view history.View) Finding {
	subnets := slices.DeleteFunc(view.Subnets(), func(s history.Subnet) bool { return s.VPC != c.VPC })
	rows := subnetRows(c.Want, subnets, func(_ history.Subnet, want *WantedSubnet) string {
		if want == nil {
			return "unexpected"
		}
		return ""
	})
	if len(rows) == 0 {
		rows = []Row{{Subject: "VPC " + c.VPC, State: "no subnets"}}
	}
	return subnetFinding(view, rows)
}

// ClusterSubnets is true when an IBMPowerVSCluster is provisioned and lists
// exactly the wanted subnets, they are in its VPC, the provider has made no
// others there, and no two subnets of that VPC overlap.
type ClusterSubnets struct {
	Infrastructure history.Key
	Want           []WantedSubnet
}

// Scopes implements Condition.
func (c ClusterSubnets) Scopes() []history.Scope {
	return []history.Scope{history.Scope(c.Infrastructure), {Kind: history.SubnetKind}}
}

// Eval implements Condition.
func (c ClusterSubnets) Eval(view history.View) Finding {
	cluster := view.Get(c.Infrastructure)
	if cluster == nil {
		return Finding{Rows: []Row{{Subject: c.Infrastructure.String(), State: "missing", Note: "it does not exist"}}}
	}
	listed := cluster.Map("status", "vpcSubnet")
	subnets := slices.DeleteFunc(view.Subnets(), func(s history.Subnet) bool { return s.VPCID != cluster.Text("status", "vpc", "id") })
	rows := subnetRows(c.Want, subnets, func(s history.Subnet, want *WantedSubnet) string {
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
	return subnetFinding(view, append([]Row{c.clusterRow(cluster, view.Subnets())}, rows...))
}

func (c ClusterSubnets) clusterRow(cluster history.Object, all []history.Subnet) Row {
	row := Row{Subject: c.Infrastructure.String(), State: "provisioned"}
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
	listed := cluster.Map("status", "vpcSubnet")
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		if !slices.ContainsFunc(c.Want, func(w WantedSubnet) bool { return w.Name == name }) {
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
func subnetRows(wanted []WantedSubnet, subnets []history.Subnet, more func(history.Subnet, *WantedSubnet) string) []Row {
	slices.SortFunc(subnets, func(a, b history.Subnet) int { return cmp.Compare(a.Name, b.Name) })
	var rows []Row
	for _, s := range subnets {
		var want *WantedSubnet
		if i := slices.IndexFunc(wanted, func(w WantedSubnet) bool { return w.Name == s.Name }); i >= 0 {
			want = &wanted[i]
		}
		notes := slices.Concat(want.differences(s), overlaps(s, subnets))
		if note := more(s, want); note != "" {
			notes = append(notes, note)
		}
		rows = append(rows, Row{Subject: "subnet " + s.Name, State: s.Zone + " " + s.CIDR, Note: strings.Join(notes, "; ")})
	}
	for _, want := range wanted {
		if !slices.ContainsFunc(subnets, func(s history.Subnet) bool { return s.Name == want.Name }) {
			rows = append(rows, Row{Subject: "subnet " + want.Name, State: "missing", Note: "should be in " + want.Zone})
		}
	}
	return rows
}

func (w *WantedSubnet) differences(s history.Subnet) []string {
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

func overlaps(s history.Subnet, siblings []history.Subnet) []string {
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
func subnetFinding(view history.View, rows []Row) Finding {
	if !slices.ContainsFunc(rows, func(r Row) bool { return r.Note != "" }) {
		return Finding{OK: true, Rows: rows}
	}
	last := map[string]history.Event{}
	for _, call := range view.Events(history.Call) {
		if call.Text == "CreateSubnet" || call.Text == "DeleteSubnet" {
			last[strings.TrimSpace(call.Text+" "+call.Target)] = call
		}
	}
	for _, subject := range slices.Sorted(maps.Keys(last)) {
		if refusal := last[subject].Error; refusal != "" {
			rows = append(rows, Row{Subject: subject, State: "refused", Note: refusal})
		}
	}
	return Finding{Rows: rows}
}
