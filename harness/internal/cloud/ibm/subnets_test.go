package ibm

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/judge"
)

// subnetWorld is a provisioned cluster with the subnets own and kept, which a test then breaks.
type subnetWorld struct {
	status  map[string]any
	listed  map[string]any
	subnets []recorded
	want    []ExpectedSubnet
	calls   []history.Event
	noVPC   bool
}

var powerVSCluster = history.Key{Kind: "IBMPowerVSCluster", Namespace: "ns", Name: "web"}

func newSubnetWorld() *subnetWorld {
	listed := map[string]any{"own": map[string]any{"id": "1", "controllerCreated": true}, "kept": map[string]any{"id": "2"}}
	return &subnetWorld{
		listed: listed,
		status: map[string]any{"initialization": map[string]any{"provisioned": true}, "vpc": map[string]any{"id": "v"}, "vpcSubnet": listed},
		subnets: []recorded{
			{ID: "1", Name: "own", VPC: "net", VPCID: "v", Zone: "z1", CIDR: "10.0.0.0/24"},
			{ID: "2", Name: "kept", VPC: "net", VPCID: "v", Zone: "z2", CIDR: "10.0.1.0/24", Preexisting: true},
			{ID: "3", Name: "own", VPC: "elsewhere", VPCID: "w", Zone: "z3", CIDR: "10.0.0.0/24"},
		},
		want: []ExpectedSubnet{{Name: "own", Zone: "z1"}, {Name: "kept", Zone: "z2", CIDR: "10.0.1.0/24", Adopted: true}},
	}
}

func (w *subnetWorld) view() history.View {
	var versions []history.Version
	if !w.noVPC {
		versions = append(versions, history.Version{Key: history.Key{Kind: cloudVPCKind, Name: "net"}, Object: history.Object{}})
	}
	if w.status != nil {
		versions = append(versions, history.Version{Key: powerVSCluster, Object: history.Object{"status": w.status}})
	}
	for _, s := range w.subnets {
		versions = append(versions, history.Version{Key: s.object().Key(), Object: s.object()})
	}
	return history.NewRecord(time.Unix(1, 0), versions, w.calls...).Latest()
}

func TestSubnets(t *testing.T) {
	extra := recorded{ID: "4", Name: "extra", VPC: "net", VPCID: "v", Zone: "z1", CIDR: "10.0.9.0/24"}
	for _, c := range []struct {
		name   string
		change func(*subnetWorld)
		// cluster and vpc are parts of each condition's complaint, or empty if it is true.
		cluster, vpc string
	}{
		{"as wanted", func(*subnetWorld) {}, "", ""},
		{"older API", func(w *subnetWorld) { w.status["initialization"], w.status["ready"] = nil, true }, "", ""},
		{"no cluster", func(w *subnetWorld) { w.status = nil }, "does not exist", ""},
		{"not provisioned", func(w *subnetWorld) { w.status["initialization"] = nil }, "should be provisioned", ""},
		{"wrong zone", func(w *subnetWorld) { w.subnets[0].Zone = "z2" }, "should be in z1", "should be in z1"},
		{"wrong CIDR", func(w *subnetWorld) { w.subnets[1].CIDR = "10.0.2.0/24" }, "should have CIDR", "should have CIDR"},
		{"overlap", func(w *subnetWorld) { w.subnets[0].CIDR = "10.0.0.0/18" }, "overlaps kept", "overlaps own"},
		{"gone", func(w *subnetWorld) { w.subnets = w.subnets[:1] }, "missing", "missing"},
		{"no VPC", func(w *subnetWorld) { w.subnets, w.want, w.noVPC = nil, nil, true }, "unexpected", "never existed"},
		{"made again", func(w *subnetWorld) { w.subnets[1].Preexisting = false }, "not adopted", "not adopted"},
		{"adopted by mistake", func(w *subnetWorld) { w.want[1].Adopted = false }, "adopted, not created", "adopted, not created"},
		{"counted as its own", func(w *subnetWorld) { w.listed["kept"] = map[string]any{"id": "2", "controllerCreated": true} }, "its own", ""},
		{"leaked", func(w *subnetWorld) { w.subnets = append(w.subnets, extra) }, "unexpected", "unexpected"},
		{"bystander", func(w *subnetWorld) { w.subnets = append(w.subnets, extra); w.subnets[3].Preexisting = true }, "", "unexpected"},
		{"unlisted", func(w *subnetWorld) { delete(w.listed, "own") }, "not in the cluster's status", ""},
		{"listed but not wanted", func(w *subnetWorld) { w.want = w.want[:1] }, "unexpected: kept", "unexpected"},
		{"of another VPC", func(w *subnetWorld) { w.listed["own"] = map[string]any{"id": "3"} }, "in another VPC, elsewhere", ""},
		{"refused", func(w *subnetWorld) {
			w.subnets, w.calls = nil, []history.Event{{Type: history.Call, Text: "CreateSubnet", Target: "own", Error: "CIDR clash"}}
		}, "CIDR clash", "CIDR clash"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newSubnetWorld()
			c.change(w)
			for i, condition := range []judge.Condition{clusterSubnets{powerVSCluster, w.want}, vpcSubnets{"net", w.want}} {
				want, finding := []string{c.cluster, c.vpc}[i], condition.Eval(w.view())
				if finding.OK != (want == "") || !strings.Contains(fmt.Sprint(finding.Rows), want) {
					t.Errorf("%T found %+v, want %q", condition, finding, want)
				}
			}
		})
	}
}

func TestSubnetsAreTrueOnlyIfNoAddressIsShared(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		w, used, shared := &subnetWorld{}, map[int]bool{}, false
		for i := range random.IntN(5) {
			shift := random.IntN(6)
			first, name := random.IntN(256)>>shift<<shift, fmt.Sprint("s", i)
			for block := range 1 << shift {
				shared, used[first+block] = shared || used[first+block], true
			}
			w.subnets = append(w.subnets, recorded{ID: name, Name: name, VPC: "net", Zone: "z", CIDR: fmt.Sprintf("10.0.%d.0/%d", first, 24-shift)})
			w.want = append(w.want, ExpectedSubnet{Name: name, Zone: "z"})
		}
		if finding := (vpcSubnets{"net", w.want}).Eval(w.view()); finding.OK == shared {
			t.Fatalf("found %+v", finding)
		}
	}
}

// object returns the form in which the subnet is recorded.
func (s recorded) object() history.Object {
	return history.Object{
		"kind": subnetKind, "metadata": map[string]any{"name": s.VPC + "/" + s.Zone + "/" + s.Name},
		"id": s.ID, "name": s.Name, "vpc": s.VPC, "vpcID": s.VPCID, "zone": s.Zone, "cidr": s.CIDR, "preexisting": s.Preexisting,
	}
}
