package report

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/result"
)

func failingAs(name, cause string, rerun ...string) result.Scenario {
	s := failing()
	s.Name, s.Failure.Cause, s.Failure.Message, s.RerunArgs = name, cause, "the message of "+name, slices.Concat(RunScenario, rerun)
	s.Failure.Why = []string{"the detail of " + name}
	return s
}

// allForms returns those that are for people.
func allForms(t *testing.T, r *result.Report) map[string]string {
	t.Helper()
	forms := written(t, r)
	delete(forms, JSONName)
	forms["terminal"] = shown(r, TerminalOptions{})
	return forms
}

func TestOneCauseIsShownOnce(t *testing.T) {
	crash := func(name, text string) result.Scenario {
		return result.Scenario{Name: name, Status: result.Failed, Failure: &result.Failure{Blame: result.BlameProvider, Crashed: true, Message: "it panicked:\n" + text}}
	}
	forms := allForms(t, reportOf(
		failingAs("a", "no watch"), failingAs("b", "no watch"), failingAs("c", "no role"), failingAs("d", ""), failingAs("e", ""),
		crash("f", "nil map in sim-f-abcde at 0xc0001"), crash("g", "nil map in sim-g-fghij at 0xc0ff2"), crash("h", "index out of range"),
	))
	for _, name := range []string{"terminal", "summary.md"} {
		mustContain(t, forms[name], "detail of a", "same cause as a: the message of b", "detail of c", "detail of d", "detail of e", "same cause as f", "index out of range")
		mustLack(t, forms[name], "detail of b", "0xc0ff2")
	}
	mustContain(t, forms["junit.xml"], "detail of b")
}

func TestOneCommandRerunsAllThatFailed(t *testing.T) {
	a, b := failingAs("a", "", "a", "--provider", "capv=.", "--reuse"), failingAs("b", "", "two.yaml", "--only", "b", "--reuse", "--provider", "capx=my dir")
	for want, r := range map[string]*result.Report{
		"simctl run scenario a c --provider capv=. --reuse --fixed c":                                         reportOf(a, a, passing("p", 1), failingAs("c", "", "c", "--fixed", "c", "--provider", "capv=.")),
		"simctl run scenario a two.yaml --only a --only b --provider capv=. --reuse --provider 'capx=my dir'": reportOf(a, b),
	} {
		if got := rerunAll(r); !slices.Equal(got, []string{want}) {
			t.Errorf("got %q, want %s", got, want)
		}
		forms := allForms(t, r)
		mustContain(t, forms["terminal"], want)
		mustContain(t, forms["summary.md"], want)
	}
}

func TestEveryFormShowsWhatIsAcceptedAndWhatWouldBe(t *testing.T) {
	skipped := result.Scenario{Name: "a", Description: "Zones come\nand go.", Status: result.Accepted, Evidence: failing().Failure, Accepted: []result.Acceptance{{Reason: "on purpose", At: "c.yaml:5"}}}
	waived := passing("b", 1)
	waived.Accepted = []result.Acceptance{{Waive: "domains-stay", Reason: "as agreed", At: "c.yaml:8"}}
	if r := reportOf(skipped, waived); r.ExitCode() != 0 || parseJUnit(t, written(t, r)["junit.xml"]).Skipped != 1 {
		t.Errorf("the exit code is %d", r.ExitCode())
	}
	rule := failing()
	rule.ToAccept = &result.Acceptance{Waive: "claims-last"}
	for name, form := range allForms(t, reportOf(skipped, waived, rule)) {
		mustContain(t, form, "it is skipped", "on purpose", "c.yaml:5", "rule domains-stay is waived", "as agreed", "- scenario: zone-lifecycle", "waive: claims-last")
		if name == "junit.xml" || name == "summary.md" {
			mustContain(t, form, "Zones come and go.")
		}
	}
}

func TestTheHTMLLinksToLogsWhereverTheyAreNow(t *testing.T) {
	dir, s := t.TempDir(), failing()
	log := filepath.Join(dir, "shard #1", "zone-lifecycle", "capv.log")
	if err := os.MkdirAll(filepath.Dir(log), 0o700); err != nil || os.WriteFile(log, nil, 0o600) != nil {
		t.Fatal(err)
	}
	s.Logs = append(s.Logs, result.LogExcerpt{Component: "capi", Path: "gone/capi.log"})
	r := reportOf(s)
	FindLogs(r, filepath.Join(dir, "shard #1"))
	if err := Write(filepath.Join(dir, "merged"), r); err != nil {
		t.Fatal(err)
	}
	html, _ := os.ReadFile(filepath.Join(dir, "merged", "report.html"))
	if mustContain(t, string(html), `<a href="./../shard%20%231/zone-lifecycle/capv.log">`); strings.Count(string(html), `href="./`) != 1 {
		t.Error("it links to a log that is not there")
	}
}

func conducting(s result.Scenario, reason string) result.Scenario {
	values := &result.Values{End: []string{reason}, Rested: []string{reason}, Ever: []string{reason}}
	s.Conduct = &result.Conduct{Behaviour: result.Behaviour{{Kind: "Zone", Name: "z-" + s.Name, Fields: map[string]*result.Values{"status.reason": values}}}}
	return s
}

func TestEveryFormShowsTheComparisonWithABase(t *testing.T) {
	elsewhere := failingAs("other", "3")
	elsewhere.Steps = append([]result.Step{{Status: result.Passed}}, elsewhere.Steps...)
	r := reportOf(conducting(passing("a", 9), "New"), conducting(passing("b", 1), "New"), failingAs("old", "1"), failingAs("new", "2"), failingAs("other", "3"), passing("unlucky", 1))
	unlucky := result.Scenario{Name: "unlucky", Status: result.Error, Failure: &result.Failure{Blame: result.BlameEnvironment}}
	r.Base = &result.Base{Ref: "main", Commit: "0123456789abcdef", Lines: []result.ChangedLines{
		{File: "x.go", From: 3, To: 4, Function: "unused"}, {File: "x.go", From: 9, To: 9, Function: "used", Ran: true, Scenarios: []string{"b"}}, {File: "role.yaml", NotMeasured: "it is not Go"},
	}}
	CompareWithBase(r, []result.Scenario{conducting(passing("a", 1), "Old"), conducting(passing("b", 1), "Old"), failingAs("old", "1"), passing("new", 1), elsewhere, unlucky})
	if got := fmt.Sprint(r.Base.Verdicts, r.Base.Behaviour, r.Base.NotCompared, len(r.Base.Slower)); got != "[{new  passed failed}] [{Zone [z-a z-b] status.reason [Old] [New] [a b]}] [new old other unlucky] 1" {
		t.Errorf("got %s", got)
	}
	for i, want := range []string{"", "", "it fails on the base too", "on the base it is passed", "it fails on the base too, but in another way"} {
		if got := onBase(r.Scenarios[i]); got != want {
			t.Errorf("%s: got %q, want %q", r.Scenarios[i].Name, got, want)
		}
	}
	for name, form := range allForms(t, r) {
		if mustContain(t, form, "it fails on the base too"); name != "junit.xml" {
			mustContain(t, form, "main (0123456789ab)", "1 verdict changed, 1 change in behaviour in 2 scenarios, 1 step slower, 1 of 3 changed lines ran",
				"Zone z-a, z-b", "status.reason", "9.00s", "no scenario ran", "x.go:3-4", "unused", "x.go:9", "role.yaml")
		}
	}
	r.Base.Problem = "it does not compile"
	got := shown(r, TerminalOptions{})
	mustContain(t, got, "the comparison is incomplete", "it does not compile")
	mustLack(t, got, "change in behaviour")
}

func TestALineRanIfItDidInAnyShard(t *testing.T) {
	shard := func(index int, name, commit string, lines ...result.ChangedLines) Part {
		r := reportOf(passing(name, 1))
		r.Shard, r.Base = &result.Shard{Index: index, Count: 3, Selection: []string{"a", "b", "c"}}, &result.Base{Commit: commit, Compared: 1, Lines: lines}
		return Part{Name: name, Report: r}
	}
	a := shard(1, "a", "c1", result.ChangedLines{File: "x.go", From: 1, To: 4})
	b := shard(2, "b", "c1", result.ChangedLines{File: "x.go", From: 1, To: 2, Ran: true, Scenarios: []string{"b"}}, result.ChangedLines{File: "x.go", From: 3, To: 4})
	merged, err := Merge([]Part{a, b, shard(3, "c", "c1", result.ChangedLines{File: "x.go", NotMeasured: "no manager"})})
	if err != nil || fmt.Sprint(merged.Base.Compared, merged.Base.Lines) != "3 [{x.go 1 2  true [b] } {x.go 3 4  false [] }]" {
		t.Fatalf("got %+v, %v", merged.Base, err)
	}
	if _, err := Merge([]Part{a, shard(2, "b", "c2")}); !strings.Contains(fmt.Sprint(err), "one base") {
		t.Errorf("two bases gave %v", err)
	}
}
