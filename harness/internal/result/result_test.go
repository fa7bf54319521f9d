package result

import "testing"

func TestNothingPassesByDefault(t *testing.T) {
	with := func(statuses ...Status) (r Report) {
		for _, status := range statuses {
			r.Scenarios = append(r.Scenarios, Scenario{Status: status})
		}
		return r
	}
	interrupted := with(Passed)
	interrupted.Interrupted = true
	for i, c := range []struct {
		report Report
		want   int
	}{
		{with(Passed, KnownBug, Fixed), 0},
		{Report{Shard: &Shard{Index: 9, Count: 9}}, 0},
		{with(Passed, Failed, Skipped), 1},
		{Report{Scenarios: []Scenario{{Status: Error, Failure: &Failure{Blame: BlameInput}}}}, 2},
		{with(Failed, Error), 3},
		{with(Passed, Skipped), 3},
		{with(""), 3},
		{with(), 3},
		{interrupted, 3},
	} {
		if got := c.report.ExitCode(); got != c.want {
			t.Errorf("case %d: got %d, want %d", i, got, c.want)
		}
	}
}
