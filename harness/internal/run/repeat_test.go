package run

import (
	"errors"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

func TestEachRepeatRunsOnce(t *testing.T) {
	for _, times := range []int{2, lookahead / 2, lookahead/2 + 1, 2*lookahead + 3} {
		f := &fleet{}
		report, _ := f.schedule(t, Request{Repeat: times, Parallel: 5, Scenarios: []*scenario.Scenario{
			scripted("a", scenario.Needs{}, script{}), scripted("b", scenario.Needs{}, script{}, script{}),
		}}, 0)
		seen := map[string]bool{}
		for _, s := range report.Scenarios {
			seen[fmt.Sprint(s.Name, s.Repeat)] = true
		}
		last := report.Scenarios[len(report.Scenarios)-1]
		if len(seen) != 2*times || len(f.begun) != 2*times || last.Repeat != times || report.ExitCode() != 0 || f.started != 1 {
			t.Errorf("%d times: %d ran and %d were reported, up to repeat %d, in %d environments", times, len(f.begun), len(seen), last.Repeat, f.started)
		}
	}
}

func TestEndlessRepeatsReportOnlyWhatRan(t *testing.T) {
	for name, c := range map[string]struct {
		first    script
		failFast bool
		startErr error
		want     int
	}{
		"timeout":   {want: 601},
		"fail fast": {first: script{blame: result.BlameProvider}, failFast: true, want: 2},
		"no start":  {startErr: errors.New("no port"), want: lookahead},
	} {
		report, _ := (&fleet{startErr: c.startErr}).schedule(t, Request{Repeat: math.MaxInt, Parallel: 1, FailFast: c.failFast, Scenarios: []*scenario.Scenario{
			scripted("a", scenario.Needs{}, c.first), scripted("b", scenario.Needs{}, script{}),
		}}, 10*time.Minute+time.Second/2)
		if len(report.Scenarios) != c.want || report.ExitCode() == 0 {
			t.Errorf("%s: %d results and exit code %d, want %d results", name, len(report.Scenarios), report.ExitCode(), c.want)
		}
	}
}
