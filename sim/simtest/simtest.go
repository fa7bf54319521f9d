// Package simtest gives the unit tests of a simulator a session with no environment.
package simtest

import (
	"testing"

	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/rest"
	"github.com/capi-sim/simctl/sim/workload"
)

// Session returns one that records nothing, and that ends with the test. Its guests are simulated, and it ignores one that cannot boot.
func Session(t testing.TB) *sim.Session {
	guests := workload.New(nil, func(workload.Guest) string { return "" })
	s := &sim.Session{
		Dir: t.TempDir(), Guests: guests, Warn: func(error) {},
		Hooks: rest.Hooks{Faults: new(rest.Faults), OnCall: func(rest.Call) {}, OnChange: func() {}},
	}
	t.Cleanup(func() {
		_ = s.Close()
		guests.Close()
	})
	return s
}
