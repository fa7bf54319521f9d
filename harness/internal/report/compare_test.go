package report

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/result"
)

func timed(seconds ...float64) *result.Report {
	r := reportOf()
	for _, s := range seconds {
		r.Scenarios = append(r.Scenarios, passing("a", s))
	}
	return r
}

func compared(t *testing.T, before, after *result.Report) *Comparison {
	t.Helper()
	c, err := Compare(before, after)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestCompareTellsARegressionFromNoise(t *testing.T) {
	for _, test := range []struct {
		name          string
		before, after []float64
		slower        bool
	}{
		{"a rate limit on each hop", []float64{0.05}, []float64{2}, false},
		{"a first convergence", []float64{4}, []float64{7}, false},
		{"a new requeue", []float64{0.05}, []float64{5}, true},
		{"a slow step a little slower", []float64{50}, []float64{58}, false},
		{"one outlier", []float64{1, 1, 1, 1, 1}, []float64{1, 1, 1, 1, 30}, false},
		{"a steady second", []float64{0.1, 0.1, 0.2, 0.1, 0.3}, []float64{1.1, 1, 1.2, 1.1, 1}, true},
		{"steady but tiny", []float64{0.1, 0.1, 0.1, 0.1, 0.1}, []float64{0.2, 0.2, 0.2, 0.2, 0.2}, false},
		{"overlapping", []float64{0, 0, 0, 2, 2}, []float64{0, 0, 2, 2, 2}, false},
	} {
		forward, back := compared(t, timed(test.before...), timed(test.after...)), compared(t, timed(test.after...), timed(test.before...))
		if forward.Regressed() != test.slower || back.Regressed() || (len(back.Faster) == 1) != test.slower {
			t.Errorf("%s:\n%sand reversed:\n%s", test.name, forward, back)
		}
	}
}

func TestJitterAloneRarelyLooksSlower(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(n int, extra float64) []float64 {
		seconds := make([]float64, n)
		for i := range seconds {
			seconds[i] = extra + random.Float64() + random.Float64()
		}
		slices.Sort(seconds)
		return seconds
	}
	alarms := 0
	for i := range 2000 {
		n := 1 + i%20
		if slower(draw(n, 0), draw(n, 0)) {
			alarms++
		}
		if !slower(draw(n, 0), draw(n, 5)) {
			t.Fatalf("five more seconds went unnoticed in %d samples", n)
		}
	}
	if alarms > 10 {
		t.Errorf("%d false alarms in 2000", alarms)
	}
}

func TestCompareSaysWhatItCouldNotCompare(t *testing.T) {
	before, after := reportOf(passing("zone-lifecycle", 1), passing("a", 1), passing("old", 1)), reportOf(failing(), passing("a", 9), passing("new", 1))
	after.Components[0].Version = "v2"
	after.Scenarios[1].Steps = after.Scenarios[1].Steps[1:]
	mustContain(t, compared(t, before, after).String(),
		"SLOWER   1.00s    9.00s", "BROKEN   zone-lifecycle", "only in the first run: old", "only in the second run: new", "capv went from v1 to v2")
	if _, err := Compare(timed(1), reportOf(failing())); err == nil {
		t.Error("runs with nothing in common compared")
	}
}
