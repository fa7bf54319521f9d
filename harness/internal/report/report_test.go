package report

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/result"
)

func passing(name string, seconds float64) result.Scenario {
	return result.Scenario{Name: name, Status: result.Passed, DurationSeconds: 6, Steps: []result.Step{
		{Verb: "addZones", Summary: "addZones zone-2", Status: result.Passed},
		{Verb: "expect", Summary: "web should have failure domains [zone-2]", Status: result.Passed, ConvergenceSeconds: &seconds, WithinSeconds: 10},
	}}
}

func failing() result.Scenario {
	return result.Scenario{
		Name: "zone-lifecycle", File: "scenarios/zones/lifecycle.yaml", Line: 1, Status: result.Failed, DurationSeconds: 12.3,
		Steps: []result.Step{{Verb: "expect", Summary: "web should have failure domains [zone-2]", Status: result.Failed}},
		Failure: &result.Failure{
			Blame: result.BlameProvider, Line: 14, Message: `web should have failure domains [zone-2] within 5s of "deleteZones zone-3"`,
			Observed: []result.Observation{
				{Subject: "VSphereCluster web", State: "[zone-2 zone-3]", Note: "unexpected: zone-3"},
				{Subject: "Cluster web", State: "[zone-2 zone-3]", Note: "unexpected: zone-3"},
			},
			Events: []result.Entry{{Text: "Zone zone-3 marked for deletion"}, {Seconds: 5, Text: "deadline; nothing wrote to VSphereCluster web after the change"}},
			Why:    []string{"zone-3 should be left out: it is marked for deletion."},
		},
		Logs:  []result.LogExcerpt{{Component: "capv", Path: "artifacts/zone-lifecycle/capv.log"}},
		Rerun: "simctl run scenario zone-lifecycle --provider capv=.",
	}
}

func reportOf(scenarios ...result.Scenario) *result.Report {
	return &result.Report{APIVersion: result.APIVersion, Components: []result.Component{{Name: "capv", Version: "v1"}}, Scenarios: scenarios}
}

// hostile has the same text in every field that a user or a provider fills.
func hostile(x string) *result.Report {
	seconds := 1.0
	entries := []result.Entry{{Type: result.EntryWrite, Hop: x, Text: x, Diff: []string{x}}, {Type: result.EntryType(x), Text: x}, {Type: result.EntryOmitted, Text: x}}
	failure := &result.Failure{Blame: result.Blame(x), Message: x, Observed: []result.Observation{{Subject: x, State: x, Note: x}}, Events: entries, Why: []string{x}}
	return &result.Report{
		SimctlVersion: x, Failure: failure,
		Base: &result.Base{
			Ref: x, Problem: x, Verdicts: []result.VerdictChange{{Scenario: x, Rule: x, Before: result.Status(x)}}, Slower: []result.Slowdown{{Scenario: x, Step: x}},
			Behaviour: []result.BehaviourChange{{Kind: x, Objects: []string{x}, Field: x, Before: []string{x}, Scenarios: []string{x}}},
			Lines:     []result.ChangedLines{{File: x, From: 1, To: 1, Function: x}, {File: x, NotMeasured: x}},
		},
		Components:   []result.Component{{Name: x, Version: x, Source: x}},
		Environments: []result.Environment{{Name: x, Provider: x, FeatureGates: map[string]bool{x: true}, Differences: []string{x}}},
		Scenarios: []result.Scenario{{
			Name: x, Description: x, File: x, Provider: x, Labels: []string{x}, Repeat: 1, Status: result.Status(x), Environment: x, Namespace: x,
			Steps:   []result.Step{{Name: x, Summary: x, Status: result.KnownBug, KnownBug: x, Evidence: failure, ConvergenceSeconds: &seconds}},
			Failure: failure, Warnings: []string{x}, Timeline: entries, Rerun: x,
			Accepted: []result.Acceptance{{Waive: x, Reason: x, At: x}}, ToAccept: &result.Acceptance{Waive: x}, Evidence: failure, Base: &result.BaseVerdict{Status: result.Status(x)},
			Lives:     []result.Life{{Placement: result.Placement{Namespace: x, Cluster: x, Machine: x, FailureDomain: x}, Phases: []result.Phase{{State: result.MachineState(x)}}}},
			Placement: []result.Placement{{Namespace: x, Cluster: x, Machine: x, FailureDomain: x, CloudZone: x + "2"}},
			Logs:      []result.LogExcerpt{{Component: x, Path: x, Lines: []string{x}}, {Component: x, Lines: []string{x}}},
		}},
	}
}

// written returns the content of each file that Write makes.
func written(t *testing.T, r *result.Report) map[string]string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "new")
	if err := Write(dir, r); err != nil {
		t.Fatal(err)
	}
	entries, err := os.ReadDir(dir)
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return e.Name() == ".simctl-files" })
	if err != nil || len(entries) != len(formats) {
		t.Fatalf("the folder holds %v, %v", entries, err)
	}
	files := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			t.Fatal(err)
		}
		files[entry.Name()] = string(data)
	}
	return files
}

func mustContain(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func mustLack(t *testing.T, got string, unwanted ...string) {
	t.Helper()
	for _, text := range unwanted {
		if i := strings.Index(got, text); i >= 0 {
			t.Errorf("found %q in: %q", text, got[max(i-80, 0):min(i+80, len(got))])
		}
	}
}

func parseJUnit(t *testing.T, content string) junitSuite {
	t.Helper()
	var file junitFile
	if err := xml.Unmarshal([]byte(content), &file); err != nil {
		t.Fatal(err)
	}
	return file.Suite
}

func TestReadReturnsWhatWriteWrote(t *testing.T) {
	want, dir := reportOf(passing("a", 0.5), failing()), t.TempDir()
	if err := Write(dir, want); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{dir, filepath.Join(dir, JSONName)} {
		if got, err := Read(path); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("Read(%s) = %+v, %v", path, got, err)
		}
	}
}

func TestReadRefusesOtherFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x.json")
	for content, want := range map[string]string{
		"": "x.json:1:", "null": "x.json:1:", "{\n\n]": "x.json:3:", "{\n\"scenarios\": 3}": "x.json:2:",
		`{"apiVersion": "simctl/v2", "scenarios": []}`: "needs apiVersion", `{"apiVersion": "simctl/v1", "clusters": []}`: "list of scenarios",
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(path); err == nil || !strings.Contains(err.Error(), want) || result.BlameOf(err) != result.BlameInput {
			t.Errorf("%q: got %v, want bad input with %q", content, err, want)
		}
	}
}

func TestAnotherToolsReportIsKeptAndNotRead(t *testing.T) {
	want, dir := reportOf(failing()), t.TempDir()
	theirs := filepath.Join(dir, JSONName)
	if err := os.WriteFile(theirs, []byte("theirs"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := Write(dir, want); err != nil {
		t.Fatal(err)
	}
	if got, err := Read(dir); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("Read = %+v, %v", got, err)
	}
	if kept, _ := os.ReadFile(theirs); string(kept) != "theirs" {
		t.Errorf("it now holds %s", kept)
	}
	mustContain(t, strings.Join(Renamed(dir), ""), "report.simctl.json")
}

func TestMarkupStaysText(t *testing.T) {
	const markup = `"'><script>alert(1)</script>]]>&amp;`
	files := written(t, hostile(markup))
	mustLack(t, files["report.html"], "<script", `"'>`, "ZgotmplZ")
	mustContain(t, files["report.html"], "&lt;script&gt;alert(1)")
	if got := parseJUnit(t, files["junit.xml"]).Cases[0]; got.Name != markup+" #1" || got.Error.Message != markup {
		t.Errorf("JUnit read back as %+v", got)
	}
	parseJUnit(t, written(t, hostile("\x00\x1b[31m\xff\ufffe"))["junit.xml"])
}

func TestMarkdownKeepsTextInCode(t *testing.T) {
	summary := written(t, hostile("<b>@me|`\n```\n# <b>"))["summary.md"]
	fenced := false
	for line := range strings.Lines(summary) {
		if strings.HasPrefix(line, "````") {
			fenced = !fenced
		}
		if fenced {
			continue
		}
		if rest, ok := strings.CutPrefix(line, "### Compared with "); ok {
			line = rest[:strings.LastIndex(rest, ": ")]
		}
		for cell := range strings.SplitSeq(strings.ReplaceAll(line, `\|`, ""), "|") {
			cell = strings.TrimSpace(cell)
			ticks, rest, _ := strings.Cut(cell, " ")
			if strings.Contains(cell, "<b>") && (strings.Trim(ticks, "`") != "" || strings.Index(rest, ticks) != len(rest)-len(ticks)) {
				t.Errorf("%q is not one code span, in %q", cell, line)
			}
		}
	}
	mustContain(t, summary, "````text\n", `<b>@me\|`)
}

func TestNoFormatLooksGreenForARunThatDidNotSucceed(t *testing.T) {
	interrupted, unbuilt := reportOf(passing("a", 1)), reportOf()
	interrupted.Interrupted = true
	unbuilt.Failure = &result.Failure{Blame: result.BlameEnvironment, Message: "capv did not build"}
	for name, r := range map[string]*result.Report{
		"empty": {}, "interrupted": interrupted, "unbuilt": unbuilt,
		"no status": reportOf(result.Scenario{Name: "a"}), "all skipped": reportOf(result.Scenario{Name: "a", Status: result.Skipped}),
	} {
		t.Run(name, func(t *testing.T) {
			files := written(t, r)
			if suite := parseJUnit(t, files["junit.xml"]); suite.Errors != 1 {
				t.Errorf("JUnit has %d errors", suite.Errors)
			}
			mustContain(t, files["summary.md"], "simctl ERROR")
			mustContain(t, files["report.html"], `<header class="error">`)
			mustLack(t, files[JSONName], "null")
		})
	}
}

func TestHTMLPutsFailuresFirstAndLaysOutTheTimeline(t *testing.T) {
	s := failing()
	s.Timeline = []result.Entry{
		{Seconds: 1.9, Type: result.EntryWrite, Hop: "zone", Text: "Zone zone-3 created", Diff: []string{"+ spec.x: 1"}},
		{Seconds: 2, Type: result.EntryChange, Text: "Zone zone-3 created"},
		{Seconds: 2.5, Type: result.EntryWrite, Hop: "zone", Text: "Zone zone-3 updated", Diff: []string{"- spec.x: 1"}},
		{Seconds: 8, Type: result.EntryDeadline, Text: "deadline"},
	}
	s.Placement = []result.Placement{{Machine: "m1", FailureDomain: "zone-2", CloudZone: "zone-1"}}
	html := written(t, reportOf(passing("a", 1), s))["report.html"]
	if strings.Index(html, "<b>zone-lifecycle</b>") > strings.Index(html, "<b>a</b>") {
		t.Error("the pass comes before the failure")
	}
	mustContain(t, html, `class="wait deadline" style="left:25.00%;width:75.00%"`, `<div class="lane zone">`, "0.50s", `<div class="del">- spec.x: 1`, "claims zone-2")
	mustContain(t, html, `class="mark write" href="#s1-1"`, `change</td><td>Zone zone-3 created<div class="diff"><div class="add">`)
	mustLack(t, html, `id="s1-0"`, `class="lane cloud"`, "src=", "http:", "https:")
}

func TestHTMLShowsMachinesLeavingAndArriving(t *testing.T) {
	s := passing("outage", 1)
	s.DurationSeconds = 100 / 1.04
	moved := result.Placement{Machine: "new", FailureDomain: "team-c", CloudZone: "c", Fit: result.FitInside}
	s.Placement = []result.Placement{moved}
	s.Timeline = []result.Entry{{Seconds: 20, Type: result.EntryFault, Text: "zone b is down"}}
	s.Lives = []result.Life{
		{Placement: result.Placement{Machine: "old", FailureDomain: "b"}, Phases: []result.Phase{
			{Seconds: 5, State: result.MachineRunning}, {Seconds: 20, State: result.MachineStopped}, {Seconds: 30, State: result.MachineGone},
		}},
		{Placement: moved, Phases: []result.Phase{{Seconds: 40, State: result.MachineRunning}}},
	}
	html := written(t, reportOf(s))["report.html"]
	mustContain(t, html, "<h4>b</h4>", `"phase stopped" style="left:20.00%;width:10.00%"`, `"cause fault" style="left:20.00%"`,
		"<h4>team-c</h4>", `"phase running" style="left:40.00%;width:60.00%"`)
	mustLack(t, html, "phase gone", "claims team-c")
}

func TestRepeatsHaveAFlakeRateAndASpread(t *testing.T) {
	r := reportOf(result.Scenario{Name: "a", Status: result.Failed, Repeat: 41}, result.Scenario{Name: "a", Status: result.Skipped, Repeat: 42})
	for i := 39; i > 0; i-- {
		s := passing("a", float64(i))
		s.Repeat = i
		r.Scenarios = append(r.Scenarios, s)
	}
	var got struct{ Repeats []repeated }
	if err := json.Unmarshal([]byte(written(t, r)[JSONName]), &got); err != nil {
		t.Fatal(err)
	}
	want := []repeated{{Name: "a", Runs: 40, Failures: 1, FlakeRate: 0.025, Steps: []spread{
		{Step: 2, Summary: "web should have failure domains [zone-2]", Samples: 39, Median: 20, P95: 38, Worst: 39},
	}}}
	if !reflect.DeepEqual(got.Repeats, want) {
		t.Errorf("got %+v", got.Repeats)
	}
	mustContain(t, shown(r, TerminalOptions{}), "1 of 40 runs failed (flake rate 2.5%)", "20.00s   38.00s   39.00s")
}

func TestNoFormPassesOnEscapesOrLogCommands(t *testing.T) {
	const x = "\x1b[31m\u009b2J##[error]a ##vso[task.complete]\n::error::b\n/lgtm\r/retest [[ATTACHMENT|c]]"
	r := hostile(x)
	forms := written(t, r)
	delete(forms, JSONName)
	var screen strings.Builder
	terminal := NewTerminal(&screen, TerminalOptions{Verbose: true})
	terminal.Progress(result.Progress{Running: &result.Running{Name: x, Summary: x}})
	terminal.Summary(r)
	forms["terminal"] = screen.String()
	for name, content := range forms {
		t.Run(name, func(t *testing.T) {
			mustContain(t, content, "#[error]a")
			mustLack(t, content, "\x1b", "\u009b", "[31m", "\r", "##[", "##vso[", "::error", "[[ATTACHMENT")
			// Prow reads commands at the start of a line, in a comment that quotes one of these.
			if name != "report.html" {
				mustLack(t, content, "\n/", "&#xA;/")
			}
		})
	}
}
