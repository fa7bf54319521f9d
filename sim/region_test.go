package sim_test

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"net/http"
	"testing"

	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/rest"
	"github.com/capi-sim/simctl/sim/workload"
)

// guests holds those that run, by provider ID.
type guests map[string]bool

func (g guests) Boot(_ context.Context, guest workload.Guest) (string, error) {
	g[guest.ProviderID] = true
	return "192.0.2.1", nil
}

func (g guests) Shutdown(providerID string) { delete(g, providerID) }

func TestAGuestRunsExactlyWhileItsVMIsOnAndItsZoneUp(t *testing.T) {
	for seed := range uint64(100) {
		random, running := rand.New(rand.NewPCG(seed, 0)), guests{}
		r := sim.NewRegion(&sim.Session{Guests: running})
		for range 60 {
			zone, id := string(rune('a'+random.IntN(2))), string(rune('0'+random.IntN(3)))
			// Any of them may be refused.
			[]func(){
				func() { _, _ = r.AddZone(t.Context(), zone) },
				func() { _ = r.RemoveZone(zone) },
				func() { _ = r.SetZoneState(zone, sim.ZoneState(random.IntN(3))) },
				func() { _ = r.CreateVM(sim.VM{ID: id, ProviderID: id, Zone: zone, Stopped: random.IntN(4) == 0}) },
				func() { _ = r.PowerOffVM(id) },
				func() { _ = r.PowerOnVM(id) },
				func() { _ = r.DeleteVM(id) },
			}[random.IntN(7)]()
			want := guests{}
			for _, vm := range r.VMs() {
				state, err := r.ZoneState(vm.Zone)
				if vm.Running {
					want[vm.ID] = true
				}
				if err != nil || vm.Running != (state == sim.Up && !vm.Stopped) {
					t.Fatalf("seed %d: %+v is in a zone of state %d: %v", seed, vm, state, err)
				}
			}
			if !maps.Equal(running, want) {
				t.Fatalf("seed %d: the guests %v run, and the VMs %v", seed, running, want)
			}
		}
	}
}

func TestRefusalsHaveAStatus(t *testing.T) {
	r := sim.NewRegion(&sim.Session{Guests: guests{}})
	for _, zone := range []string{"up", "closed", "cut-off"} {
		_, _ = r.AddZone(t.Context(), zone)
	}
	if err := errors.Join(r.CreateVM(sim.VM{ID: "1", Zone: "cut-off"}), r.SetZoneState("cut-off", sim.Disconnected), r.SetZoneAvailable("closed", false)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		err  error
		want int
	}{
		{r.CreateVM(sim.VM{ID: "1", Zone: "up"}), http.StatusConflict},
		{r.CreateVM(sim.VM{ID: "2", Zone: "nowhere"}), http.StatusNotFound},
		{r.CreateVM(sim.VM{ID: "2", Zone: "closed"}), http.StatusBadRequest},
		{r.CreateVM(sim.VM{ID: "2", Zone: "cut-off"}), http.StatusServiceUnavailable},
		{r.DeleteVM("1"), http.StatusServiceUnavailable},
		{r.DeleteVM("2"), http.StatusNotFound},
	} {
		if refusal, ok := errors.AsType[*rest.Error](c.err); !ok || refusal.Status != c.want {
			t.Errorf("got %v, want status %d", c.err, c.want)
		}
	}
}
