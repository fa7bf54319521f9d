package report

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/result"
)

func play(terminal *Terminal, r *result.Report) {
	terminal.Progress(result.Progress{Planned: len(r.Scenarios)})
	for _, s := range r.Scenarios {
		terminal.Progress(result.Progress{Running: &result.Running{Name: s.Name, Repeat: s.Repeat, Step: 1, Steps: 2, Summary: s.Description}})
		terminal.Progress(result.Progress{Notice: "starting " + s.Environment})
		terminal.Progress(result.Progress{Finished: &s})
	}
	terminal.Summary(r)
}

func shown(r *result.Report, o TerminalOptions) string {
	var out strings.Builder
	play(NewTerminal(&out, o), r)
	return out.String()
}

func TestAFailureReadsWell(t *testing.T) {
	var out strings.Builder
	NewTerminal(&out, TerminalOptions{}).Summary(reportOf(failing()))
	const want = `FAIL  zone-lifecycle  scenarios/zones/lifecycle.yaml:14  (12.3s)
  web should have failure domains [zone-2] within 5s of "deleteZones zone-3"

    VSphereCluster web   [zone-2 zone-3]   unexpected: zone-3
    Cluster web          [zone-2 zone-3]   unexpected: zone-3

    +0.00s  Zone zone-3 marked for deletion
    +5.00s  deadline; nothing wrote to VSphereCluster web after the change

  zone-3 should be left out: it is marked for deletion.
  logs   artifacts/zone-lifecycle/capv.log
  rerun  simctl run scenario zone-lifecycle --provider capv=.

To rerun what failed:
  # zone-lifecycle: web should have failure domains [zone-2] within 5s of "deleteZones zone-3"
  simctl run scenario zone-lifecycle --provider capv=.

FAIL  1 failed in 0.0s
`
	if out.String() != want {
		t.Errorf("got:\n%s", &out)
	}
}

func TestPassesCollapseWhenThereAreMany(t *testing.T) {
	r := reportOf(passing("a", 0.25), passing("b", 1))
	r.Scenarios[1].Steps[1] = result.Step{Summary: "x", Status: result.Passed, AlreadyTrue: true, HoldsSeconds: 2}
	mustContain(t, shown(r, TerminalOptions{}), "in 0.25s   web should", "already true, held 2s   x")

	bug := result.Scenario{Name: "d", Status: result.KnownBug, Warnings: []string{"refused x.invalid"}, Steps: []result.Step{{Status: result.KnownBug, KnownBug: "no watch"}}}
	r.Scenarios = append(r.Scenarios, passing("c", 1), bug)
	mustLack(t, shown(r, TerminalOptions{}), "0.25s")
	mustContain(t, shown(r, TerminalOptions{}), "PASS  a  (6.0s)\n", "known bug no watch", "warning refused x.invalid", "PASS  1 known bug, 3 passed")
	mustContain(t, shown(r, TerminalOptions{Verbose: true}), "0.25s")
}

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	got := shown(hostile("a\x1b[2J\x1b]0;title\a\r\b\u009b\u202e\x9bb"), TerminalOptions{Verbose: true})
	mustLack(t, got, "\x1b", "[2J", "title", "\a", "\r", "\b", "\u009b", "\u202e", "\x9b")
}

func TestTheEnvironmentDecidesWhatATTYGets(t *testing.T) {
	for setting, want := range map[string]struct{ live, colour bool }{
		"": {true, true}, "NO_COLOR=1": {true, false}, "CI=true": {}, "CI=false": {true, true}, "TERM=dumb": {},
	} {
		var out strings.Builder
		terminal := NewTerminal(&out, TerminalOptions{})
		name, value, _ := strings.Cut(setting, "=")
		terminal.attach(func(key string) string { return map[string]string{name: value}[key] }, func() (int, int) { return 80, 24 })
		play(terminal, reportOf(passing("a", 1)))
		got := out.String()
		if strings.Contains(got, "0/1 done, 1 running") != want.live || strings.Contains(got, "\x1b[32m") != want.colour {
			t.Errorf("with %q, want %+v, got %q", setting, want, got)
		}
		if !strings.HasSuffix(got, "1 passed in 0.0s\n") {
			t.Errorf("with %q the display outlasts the summary: %q", setting, got)
		}
	}
}

func TestConcurrentResultsAreEachShownOnce(t *testing.T) {
	var out strings.Builder
	terminal, r := NewTerminal(&out, TerminalOptions{}), reportOf()
	var group sync.WaitGroup
	for i := range 50 {
		s := passing(fmt.Sprint("s", i), 1)
		r.Scenarios = append(r.Scenarios, s)
		group.Go(func() { terminal.Progress(result.Progress{Finished: &s}) })
	}
	group.Wait()
	terminal.Summary(r)
	if n := strings.Count(out.String(), "PASS  s"); n != 50 {
		t.Errorf("%d results were shown", n)
	}
}
