package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/result"
)

// shards returns three shards of two scenarios, so the last is empty.
func shards() []Part {
	var parts []Part
	for i, r := range []*result.Report{reportOf(passing("b", 1)), reportOf(passing("a", 1)), reportOf()} {
		r.Shard, r.DurationSeconds = &result.Shard{Index: i + 1, Count: 3, Selection: []string{"a", "b"}}, float64(9-i)
		parts = append(parts, Part{fmt.Sprint("part", i+1), r})
	}
	return parts
}

func TestMergeJoinsShards(t *testing.T) {
	r, err := Merge(shards())
	if err != nil {
		t.Fatal(err)
	}
	if r.ExitCode() != 0 || r.Shard != nil || r.DurationSeconds != 9 || len(r.Components) != 1 || len(r.Scenarios) != 2 || r.Scenarios[0].Name != "a" {
		t.Errorf("got %+v", r)
	}
}

func TestMergeNeverPassesAnIncompleteRun(t *testing.T) {
	for want, spoil := range map[string]func([]Part) []Part{
		"missing shard 3/3":            func(p []Part) []Part { return p[:2] },
		"no report has a result for b": func(p []Part) []Part { p[0].Scenarios = nil; return p },
		"shard 3/3: no etcd":           func(p []Part) []Part { p[2].Failure = &result.Failure{Message: "no etcd"}; return p },
		"interrupted":                  func(p []Part) []Part { p[2].Interrupted = true; return p },
		"1 failed":                     func(p []Part) []Part { p[1].Scenarios[0].Status = result.Failed; return p },
	} {
		r, err := Merge(spoil(shards()))
		if err != nil || r.ExitCode() == 0 {
			t.Fatalf("%s: got %+v, %v", want, r, err)
		}
		mustContain(t, shown(r, TerminalOptions{}), want)
	}
}

func TestMergeRefusesWhatIsNotOneRun(t *testing.T) {
	for want, spoil := range map[string]func([]Part){
		"shard 1/3 is repeated":            func(p []Part) { p[1] = p[0] },
		"part2 is not the report of":       func(p []Part) { p[1].Shard = nil },
		"cannot exist":                     func(p []Part) { p[1].Shard.Index = 4 },
		"of 3 shards and the other of 4":   func(p []Part) { p[1].Shard.Count = 4 },
		"different scenarios":              func(p []Part) { p[1].Shard.Selection = []string{"a"} },
		"capv v1 and v2":                   func(p []Part) { p[1].Components[0].Version = "v2" },
		"they ran simctl":                  func(p []Part) { p[1].SimctlVersion = "v2" },
		"scenario b is in both part1 and ": func(p []Part) { p[2].Scenarios = p[0].Scenarios },
	} {
		parts := shards()
		spoil(parts)
		if _, err := Merge(parts); err == nil || !strings.Contains(err.Error(), want) || result.BlameOf(err) != result.BlameInput {
			t.Errorf("got %v, want bad input with %q", err, want)
		}
	}
}
