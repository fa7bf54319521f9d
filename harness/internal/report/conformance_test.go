package report

import (
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/result"
)

func TestTheConformanceTableSaysYesOnlyOfWhatWasSeen(t *testing.T) {
	run := func(provider string, rule, must, may result.Status) result.Scenario {
		s := result.Scenario{Provider: provider, Labels: []string{result.ConformanceLabel}, Status: result.Passed, Steps: []result.Step{
			{Verb: "addZones", Name: "a change"}, {Verb: "expect"}, {Verb: "expect", Name: "Must", Status: must}, {Verb: "expect", Name: "May", Status: may, Optional: true},
		}}
		if rule != "" {
			s.Rules = []result.Rule{{Status: result.Passed}, {Status: rule}}
		}
		return s
	}
	lacking := run("lacking", "", result.Skipped, result.Skipped)
	lacking.Status, lacking.Lacks = result.Skipped, []string{"no zones"}
	var rows []string
	for _, row := range conformance(&result.Report{Scenarios: []result.Scenario{
		run("good", result.Passed, result.Passed, result.Unmet), run("flaky", "", result.Failed, result.Skipped), run("flaky", result.Passed, result.Passed, result.Passed),
		run("unruled", result.Skipped, result.KnownBug, result.Passed), lacking, {Provider: "other", Status: result.Passed},
	}}) {
		rows = append(rows, strings.Join(row, "|"))
	}
	const want = `Conformance|good|flaky|unruled|lacking
Must|yes|FAIL|known bug|-
May (optional)|no|not run|yes|-
Keeps the standing rules|yes|not run|those judged|-`
	if got := strings.Join(rows, "\n"); got != want {
		t.Errorf("got\n%s", got)
	}
}
