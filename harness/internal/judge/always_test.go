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

func TestAtLeastCountsOnlyMachinesThatRun(t *testing.T) {
	stop := func(f *fleet) { f.put(history.VM{ID: "2", Zone: "b"}.Object()) }
	for name, test := range map[string]struct {
		arrange func(*fleet)
		claim   Machines
		problem string
	}{
		"a surge":             {func(f *fleet) { f.add("3", "a", "a") }, Machines{Count: 2, MaxSkew: new(1)}, ""},
		"one still starting":  {func(f *fleet) { delete(f.add("3", "a", "a"), "status") }, Machines{Count: 2, MaxSkew: new(0)}, ""},
		"one stopped":         {stop, Machines{Count: 2}, "running Machines: 1, want at least 2"},
		"a zone left empty":   {func(f *fleet) { f.add("3", "a", "a"); stop(f) }, Machines{Count: 2, MaxSkew: new(1)}, "is 2, want at most 1"},
		"one more, misplaced": {func(f *fleet) { f.add("3", "a", "b") }, Machines{Count: 2}, "not in a"},
	} {
		f := newFleet()
		f.add("1", "a", "a")
		f.add("2", "b", "b")
		test.arrange(f)
		test.claim.AtLeast, test.claim.ControlPlane = true, true
		if got := f.eval(test.claim); got.OK != (test.problem == "") || !strings.Contains(fmt.Sprint(got.Rows), test.problem) {
			t.Errorf("%s: got %+v, want the problem %q", name, got, test.problem)
		}
	}
}

// However a record is cut up for judging, the first break after the start is found, even one that is soon mended.
func TestPropertyFirstBreakMissesNoMoment(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		f := newFleet()
		f.remove(history.VMKind, "", "vm")
		f.put(history.VM{ID: "vm"}.Object())
		judged := f.now
		var want, got time.Time
		for range 10 {
			if random.IntN(12) == 0 {
				if f.remove(history.VMKind, "", "vm"); want.IsZero() {
					want = f.now
				}
			}
			f.put(history.VM{ID: "vm"}.Object())
			if random.IntN(3) == 0 && got.IsZero() {
				verdict := FirstBreak(VMs{Count: 1}, history.NewRecord(f.now, f.versions), judged)
				if judged = verdict.At; verdict.Outcome == Broken {
					got = verdict.At
				}
			}
		}
		if verdict := FirstBreak(VMs{Count: 1}, history.NewRecord(f.now, f.versions), judged); verdict.Outcome == Broken {
			got = verdict.At
		}
		if !got.Equal(want) {
			t.Fatalf("got a break at %v, want %v", got, want)
		}
	}
}

func TestChoicesFilterAndPick(t *testing.T) {
	f := newFleet()
	f.add("z-first", "a", "a")
	f.add("second", "b", "b")
	f.add("a-third", "b", "b")
	machines, vms := history.Scope{Kind: capi.MachineKind, Namespace: "ns"}, history.Scope{Kind: history.VMKind}
	inB := &Expression{Source: `self.?spec.?failureDomain.orValue("") == "b"`}
	for want, choice := range map[string]Choice{
		"Machine a-third,Machine second,": {Scope: machines, Where: inB},
		"Machine z-first,":                {Scope: machines, Oldest: true},
		"Machine second,":                 {Scope: machines, Where: inB, Oldest: true},
		"CloudVM a-third,":                {Scope: vms, From: &Choice{Scope: machines, Newest: true}, Path: []string{"spec", "providerID"}},
		"":                                {Scope: vms, Where: inB, Newest: true},
	} {
		objects, _ := choice.Objects(history.NewRecord(f.now, f.versions).Latest())
		var got string
		for _, object := range objects {
			got += object.Key().String() + ","
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
