package report

import (
	"math/rand/v2"
	"slices"
	"strings"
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
		"SLOWER   1.00s    9.00s", "BROKEN   zone-lifecycle", "old ran only in the first run", "only in the second run: new", "capv went from v1 to v2")
	if _, err := Compare(timed(1), reportOf(failing())); err == nil {
		t.Error("runs with nothing in common compared")
	}
}

func TestCompareJudgesEveryPairOfStatuses(t *testing.T) {
	with := func(statuses string) *result.Report {
		r := reportOf(passing("other", 1))
		for status := range strings.SplitSeq(statuses, "+") {
			if status != "gone" {
				r.Scenarios = append(r.Scenarios, result.Scenario{Name: "a", Status: result.Status(status)})
			}
		}
		return r
	}
	for before, regressions := range map[string]string{
		"passed":        "known-bug failed error skipped gone passed+failed",
		"fixed":         "known-bug failed error skipped gone passed+failed",
		"known-bug":     "failed error skipped gone passed+failed",
		"failed":        "error skipped gone",
		"error":         "failed skipped gone passed+failed",
		"skipped":       "failed error passed+failed",
		"gone":          "failed error passed+failed",
		"passed+failed": "known-bug failed error skipped gone",
	} {
		for after := range strings.FieldsSeq("passed fixed known-bug failed error skipped gone passed+failed") {
			if c := compared(t, with(before), with(after)); c.Regressed() != slices.Contains(strings.Fields(regressions), after) {
				t.Errorf("from %s to %s:\n%s", before, after, c)
			}
		}
	}
}

func TestCompareSeesWhatAnUnchangedStatusHides(t *testing.T) {
	run := func() *result.Report {
		return reportOf(result.Scenario{Name: "a", Status: result.KnownBug, Rules: []result.Rule{{Name: "r", Status: result.Passed}},
			Steps: []result.Step{{Summary: "s", Status: result.KnownBug}, {Summary: "s", Status: result.Fixed}}})
	}
	for want, change := range map[string]func(*result.Report){
		`"s" (2) went from fixed to known-bug`: func(r *result.Report) { r.Scenarios[0].Steps[1].Status = result.KnownBug },
		"rule r went from passed to known-bug": func(r *result.Report) { r.Scenarios[0].Rules[0].Status = result.KnownBug },
		"left out steps":                       func(r *result.Report) { r.Scenarios[0].Lacks = []string{"a gate"} },
		"interrupted":                          func(r *result.Report) { r.Interrupted = true },
		"failed as a whole":                    func(r *result.Report) { r.Failure = &result.Failure{} },
	} {
		after := run()
		change(after)
		if c := compared(t, run(), after); !c.Regressed() || !strings.Contains(c.String(), want) {
			t.Errorf("want %s in\n%s", want, c)
		}
	}
}
