package judge

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
)

// fleet builds the history of the cluster "web", whose failure domains are a, b and, for workers only, c.
type fleet struct {
	now      time.Time
	versions []history.Version
	events   []history.Event
}

func newFleet() *fleet {
	f := &fleet{now: time.Unix(0, 0)}
	f.put(history.Object{"kind": "Cluster", "metadata": map[string]any{"namespace": "ns", "name": "web"}, "status": map[string]any{"failureDomains": []any{
		map[string]any{"name": "a", "controlPlane": true}, map[string]any{"name": "b", "controlPlane": true}, map[string]any{"name": "c"},
	}}})
	return f
}

func (f *fleet) tick() time.Time {
	f.now = f.now.Add(time.Second)
	return f.now
}

func (f *fleet) put(o history.Object) {
	f.versions = append(f.versions, history.Version{Key: o.Key(), At: f.tick(), Object: o})
}

// add records a running Machine and its VM. It is in a pool if its name is "POOL.anything".
func (f *fleet) add(name, claim, zone string) history.Object {
	labels := map[string]any{"cluster.x-k8s.io/control-plane": ""}
	if pool, _, ok := strings.Cut(name, "."); ok {
		labels = map[string]any{"cluster.x-k8s.io/deployment-name": "web-" + pool}
	}
	machine := history.Object{
		"kind": capi.MachineKind, "metadata": map[string]any{"namespace": "ns", "name": name, "labels": labels},
		"spec":   map[string]any{"clusterName": "web", "failureDomain": claim, "providerID": "test://" + name},
		"status": map[string]any{"nodeRef": map[string]any{"name": name}},
	}
	f.put(history.VM{ID: name, Name: name, Zone: zone, PoweredOn: true}.Object())
	f.put(machine)
	return machine
}

func (f *fleet) remove(kind, namespace, name string) {
	f.versions = append(f.versions, history.Version{Key: history.Key{Kind: kind, Namespace: namespace, Name: name}, At: f.tick()})
}

func (f *fleet) eval(c Condition) Finding {
	if m, ok := c.(Machines); ok {
		m.Namespace, m.Cluster = "ns", "web"
		c = m
	}
	return c.Eval(history.NewRecord(f.now, f.versions, f.events...).Latest())
}

func TestMachinesAndVMs(t *testing.T) {
	nothing := func(*fleet) {}
	change := func(f *fleet) { f.events = append(f.events, history.Event{At: f.tick(), Type: history.Change}) }
	gone := func(claim, zone string) func(*fleet) {
		return func(f *fleet) {
			f.add("old", claim, zone)
			f.remove(capi.MachineKind, "ns", "old")
		}
	}
	edit := func(section, key string, value any) func(*fleet) {
		return func(f *fleet) { f.add("w.1", "c", "c").Map(section)[key] = value }
	}
	all, planes := Machines{Count: 4}, []string{"a", "b"}
	for name, test := range map[string]struct {
		change    func(*fleet)
		condition Condition
		// note is part of the evidence, or empty if the condition is true.
		note string
	}{
		"count":                     {nothing, all, ""},
		"too few":                   {nothing, Machines{Count: 5}, "Machines: 4, want 5"},
		"zones":                     {nothing, Machines{ControlPlane: true, Count: 3, Zones: map[string]int{"a": 2, "b": 1, "c": 0}}, ""},
		"other zones":               {nothing, Machines{ControlPlane: true, Count: 3, Zones: map[string]int{"a": 1, "b": 2}}, "want 1 in a, 2 in b"},
		"spread":                    {nothing, Machines{ControlPlane: true, Count: 3, Spread: []int{1, 2}}, ""},
		"other spread":              {nothing, Machines{ControlPlane: true, Count: 3, Spread: []int{1, 1, 1}}, "spread"},
		"no zone is not a zone":     {func(f *fleet) { f.add("w.1", "", "") }, Machines{Workers: true, Count: 1, Spread: []int{1}}, "spread"},
		"pool":                      {nothing, Machines{Pool: "w", Count: 1, In: []string{"c"}}, ""},
		"empty pool":                {nothing, Machines{Pool: "x", Count: 1, In: []string{"c"}}, "Machines: 0"},
		"outside":                   {nothing, Machines{Count: 4, In: planes}, "outside [a b]"},
		"skew":                      {nothing, Machines{ControlPlane: true, Count: 3, MaxSkew: new(1)}, ""},
		"skew counts empty zones":   {nothing, Machines{Workers: true, Count: 1, MaxSkew: new(0)}, "over [a b c] is 1"},
		"skew over in":              {nothing, Machines{ControlPlane: true, Count: 3, MaxSkew: new(1), In: []string{"a", "b", "c"}}, "is 2"},
		"skew without domains":      {func(f *fleet) { f.remove("Cluster", "ns", "web") }, Machines{Count: 4, MaxSkew: new(9)}, "needs failure domains"},
		"VM elsewhere":              {func(f *fleet) { f.add("w.1", "c", "") }, all, "the VM is not in c"},
		"VM gone":                   {func(f *fleet) { f.remove(history.VMKind, "", "w.1") }, all, "no VM"},
		"VM off":                    {func(f *fleet) { f.put(history.VM{ID: "w.1", Zone: "c"}.Object()) }, all, "powered off"},
		"VM shared":                 {func(f *fleet) { f.add("w.1", "a", "a").Map("spec")["providerID"] = "test://cp1" }, all, "also that of cp1"},
		"wrong status":              {edit("status", "failureDomain", "a"), all, "status.failureDomain says a"},
		"no Node":                   {edit("status", "nodeRef", nil), all, "no Node"},
		"no provider ID":            {edit("spec", "providerID", nil), all, "no provider ID"},
		"deleting":                  {edit("metadata", "deletionTimestamp", "now"), all, "being deleted"},
		"another cluster's":         {edit("spec", "clusterName", "db"), Machines{Count: 3}, ""},
		"not replaced":              {change, Machines{Count: 4, Replaced: true}, "not replaced"},
		"replaced":                  {func(f *fleet) { change(f); f.add("x.1", "a", "a") }, Machines{Pool: "x", Count: 1, Replaced: true}, ""},
		"only ever in":              {gone("a", "a"), Machines{ControlPlane: true, Count: 3, OnlyEverIn: planes}, ""},
		"once claimed another":      {gone("c", "a"), Machines{ControlPlane: true, Count: 3, OnlyEverIn: planes}, "once claimed c"},
		"once ran in another":       {gone("a", "c"), Machines{ControlPlane: true, Count: 3, OnlyEverIn: planes}, "once ran in c"},
		"VMs":                       {nothing, VMs{Count: 4, Zones: map[string]int{"a": 2, "b": 1, "c": 1}}, ""},
		"VMs in other zones":        {nothing, VMs{Count: 4, Zones: map[string]int{"a": 4}}, "want 4 in a"},
		"a VM outlives its Machine": {gone("a", "a"), VMs{Count: 4}, "5 in all"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet()
			for name, zone := range map[string]string{"cp1": "a", "cp2": "a", "cp3": "b", "w.1": "c"} {
				f.add(name, zone, zone)
			}
			test.change(f)
			if got := f.eval(test.condition); got.OK != (test.note == "") || !strings.Contains(fmt.Sprint(got.Rows), test.note) {
				t.Errorf("got %+v, want the note %q", got, test.note)
			}
		})
	}
}

func TestMovingAnyVMBreaksPlacement(t *testing.T) {
	random, zones := rand.New(rand.NewPCG(3, 4)), []string{"a", "b", "c", ""}
	for range 200 {
		f, want := newFleet(), Machines{Count: 1 + random.IntN(8), Zones: map[string]int{}}
		homes := make([]int, want.Count)
		for i := range homes {
			homes[i] = random.IntN(3)
			f.add(fmt.Sprint(i), zones[homes[i]], zones[homes[i]])
			want.Zones[zones[homes[i]]]++
		}
		if got := f.eval(want); !got.OK {
			t.Fatalf("a true placement was refused: %+v", got)
		}
		i := random.IntN(want.Count)
		f.put(history.VM{ID: fmt.Sprint(i), Zone: zones[(homes[i]+1+random.IntN(3))%4], PoweredOn: true}.Object())
		if got := f.eval(Machines{Count: want.Count}); got.OK {
			t.Fatalf("a moved VM was accepted: %+v", got)
		}
	}
}

func TestAVMIsShownByName(t *testing.T) {
	vm := history.VM{ID: "4211-aa", Name: "web-1"}.Object()
	var h history.History
	h.Put(vm.Key(), vm)
	before, _ := h.Snapshot()
	rows := Absent{Choice{Scope: history.Scope{Kind: history.VMKind}}}.Eval(before.Latest()).Rows
	h.Put(vm.Key(), nil)
	after, _ := h.Snapshot()
	if len(rows) != 1 || rows[0].Subject != "CloudVM web-1" || after.Title(vm.Key()) != "CloudVM web-1" {
		t.Errorf("got %+v, and %q once it is gone", rows, after.Title(vm.Key()))
	}
}
