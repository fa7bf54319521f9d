package judge

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/history"
)

func (f *fleet) point(domain, zone string) {
	f.put(history.Object{"kind": "Domain", "metadata": map[string]any{"name": domain}, "zone": zone})
}

var pointing = Locator{Locate: func(view history.View, _ history.Object, domain string, vm history.VM) Fit {
	object := view.Last(history.Key{Kind: "Domain", Name: domain})
	if object != nil && object.Text("zone") != vm.Zone {
		return Fit{Known: true, Outside: "rack " + object.Text("zone")}
	}
	return Fit{Known: object != nil}
}}

func TestMachinesResolveDomains(t *testing.T) {
	both := Machines{Count: 2, Zones: map[string]int{"a": 1, "b": 1}, In: []string{"a", "b"}, OnlyEverIn: []string{"a", "b"}, MaxSkew: new(0)}
	for name, test := range map[string]struct {
		arrange func(*fleet)
		claim   Machines
		problem string
	}{
		"named differently":         {func(f *fleet) { f.add("m", "b", "r2") }, both, ""},
		"with no domain of its own": {func(f *fleet) { f.add("m", "", "r2") }, both, ""},
		"two domains in one place":  {func(f *fleet) { f.point("b", "r1"); f.add("m", "b", "r1") }, both, ""},
		"the other of those two":    {func(f *fleet) { f.point("b", "r1"); f.add("m", "b", "r1") }, Machines{Count: 2, In: []string{"a"}}, "outside [a]"},
		"deleted since":             {func(f *fleet) { f.add("m", "b", "r2"); f.remove("Domain", "", "b") }, both, ""},
		"pointed elsewhere since":   {func(f *fleet) { f.add("m", "b", "r2"); f.point("b", "r3") }, both, ""},
		"pointed there too late":    {func(f *fleet) { f.add("m", "b", "r3"); f.point("b", "r3") }, both, "not in b, which is rack r2"},
		"in a namesake":             {func(f *fleet) { f.add("m", "b", "b") }, both, "not in b, which is rack r2"},
	} {
		f := newFleet()
		f.point("a", "r1")
		f.point("b", "r2")
		f.add("first", "a", "r1")
		test.arrange(f)
		test.claim.Locator = pointing
		if got := f.eval(test.claim); got.OK != (test.problem == "") || !strings.Contains(fmt.Sprint(got.Rows), test.problem) {
			t.Errorf("%s: got %+v, want the problem %q", name, got, test.problem)
		}
	}
}
