package result

import "testing"

func TestNothingPassesByDefault(t *testing.T) {
	with := func(statuses ...Status) (r Report) {
		for _, status := range statuses {
			r.Scenarios = append(r.Scenarios, Scenario{Status: status})
		}
		return r
	}
	unsupported := Scenario{Provider: "b", Status: Skipped, Lacks: []string{"Linux"}, Unsupported: true}
	lacking := Scenario{Provider: "a", Status: Skipped, Lacks: []string{"a gate"}}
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
		{Report{Scenarios: []Scenario{{Status: Passed}, unsupported}}, 0},
		{Report{Scenarios: []Scenario{unsupported}, Shard: &Shard{Index: 1, Count: 2}}, 0},
		{Report{Scenarios: []Scenario{unsupported}}, 3},
		{Report{Scenarios: []Scenario{{Status: Passed}, {Status: Skipped}, unsupported}}, 3},
		{Report{Scenarios: []Scenario{{Provider: "a", Status: Passed}, lacking}}, 0},
		{Report{Scenarios: []Scenario{{Provider: "b", Status: Passed}, lacking}}, 2},
		{with(""), 3},
		{with(), 3},
		{interrupted, 3},
	} {
		if got := c.report.ExitCode(); got != c.want {
			t.Errorf("case %d: got %d, want %d", i, got, c.want)
		}
	}
}
