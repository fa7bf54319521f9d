package explore

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/outdir"
	"github.com/capi-sim/simctl/harness/internal/report"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// Report is the outcome of an exploration. Its JSON is explore.json, which may gain fields but never loses one.
type Report struct {
	APIVersion      string  `json:"apiVersion"`
	Provider        string  `json:"provider"`
	By              string  `json:"by"`
	Seed            uint64  `json:"seed"`
	DurationSeconds float64 `json:"durationSeconds"`
	// Sequences counts those that got a verdict.
	Sequences int `json:"sequences"`
	Passed    int `json:"passed"`
	// Idle counts those that showed nothing, since their crash point was not reached or their edit was refused.
	Idle        int          `json:"idle,omitempty"`
	CrashPoints *CrashPoints `json:"crashPoints,omitempty"`
	// Findings are new failures that repeat, and crashes.
	Findings []Finding `json:"findings"`
	// Known are failures that a known defect explains. They are not shrunk.
	Known []Finding `json:"known"`
	// Unrepeated failures passed when they were replayed, or were never replayed.
	Unrepeated []Finding `json:"unrepeated,omitempty"`
	// Errors describe the scenarios that got no verdict.
	Errors      []string  `json:"errors,omitempty"`
	Interrupted bool      `json:"interrupted,omitempty"`
	Exercised   Exercised `json:"exercised"`

	flags func(provider string) []string
}

// Finding is one kind of failure, with the smallest scenario that showed it.
type Finding struct {
	Name string `json:"name"`
	// Symptom is the broken guarantee or, with KnownDefect, the defect's id.
	Symptom     string `json:"symptom"`
	KnownDefect bool   `json:"knownDefect,omitempty"`
	// Runs are the numbers, from 1, of the generated sequences that failed this way.
	Runs []int `json:"runs"`
	// Confirmed is true if Scenario, exactly as written, failed when it was replayed.
	Confirmed bool `json:"confirmed"`
	Steps     int  `json:"steps"`
	// Scenario is YAML, File is where Save wrote it, and Rerun the command that runs it.
	Scenario string          `json:"scenario"`
	File     string          `json:"file,omitempty"`
	Rerun    string          `json:"rerun,omitempty"`
	Failure  *result.Failure `json:"failure"`
	// History is the folder in which Save wrote the reports of the run that failed.
	History string `json:"history,omitempty"`
	// Also holds the other ways in which what seems to be the same defect showed. They are neither shrunk nor replayed.
	Also []Finding `json:"also,omitempty"`

	outcome result.Scenario
}

func (r *Report) sort() {
	for _, findings := range [][]Finding{r.Findings, r.Known, r.Unrepeated} {
		slices.SortFunc(findings, func(a, b Finding) int { return cmp.Compare(a.Name, b.Name) })
	}
}

// provesDefect reports whether one run is enough to blame the provider. It is, as in simctl run, unless all
// that it shows is a state unlike that of two clean runs, which may have agreed by chance.
func (f Finding) provesDefect() bool {
	return f.Symptom != judge.SameState || slices.ContainsFunc(f.Also, Finding.provesDefect)
}

// ExitCode is 0 only if each sequence got a verdict, some passed, and nothing new was seen, even once.
func (r *Report) ExitCode() int {
	switch {
	case r.Interrupted || len(r.Errors) > 0 || r.Sequences == 0:
		return result.BlameEnvironment.ExitCode()
	case len(r.Findings) > 0 || slices.ContainsFunc(r.Unrepeated, Finding.provesDefect):
		return result.BlameProvider.ExitCode()
	case r.Passed == 0 || len(r.Unrepeated) > 0:
		return result.BlameEnvironment.ExitCode()
	}
	return 0
}

// Save writes each finding's scenario and history, and explore.json, to a folder.
func (r *Report) Save(dir string) error {
	for folder, findings := range map[string][]Finding{"": r.Findings, "known": r.Known, "unrepeated": r.Unrepeated} {
		if err := r.save(dir, folder, findings); err != nil {
			return err
		}
	}
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	_, err = outdir.Findings(dir).Write("explore.json", append(data, '\n'))
	return err
}

func (r *Report) save(dir, folder string, findings []Finding) (err error) {
	for i := range findings {
		f := &findings[i]
		if f.File, err = outdir.Findings(dir).Write(filepath.Join(folder, f.Name+".yaml"), []byte(f.Scenario)); err != nil {
			return err
		}
		if f.History, err = outdir.Findings(dir).Mkdir(filepath.Join("history", f.Name)); err != nil {
			return err
		}
		f.Rerun = shellescape.QuoteCommand(append([]string{"simctl", "run", f.File}, r.flags(f.outcome.Provider)...))
		run := &result.Report{APIVersion: result.APIVersion, DurationSeconds: f.outcome.DurationSeconds, Components: []result.Component{}, Scenarios: []result.Scenario{f.outcome}}
		if err := errors.Join(report.Write(f.History, run), r.save(dir, "also", f.Also)); err != nil {
			return err
		}
	}
	return nil
}

// WriteText writes the report for people. A new finding that has no file is printed whole.
func (r *Report) WriteText(w io.Writer) error {
	var b strings.Builder
	for _, f := range r.Findings {
		f.describe(&b, "FOUND", true)
	}
	for _, f := range r.Unrepeated {
		f.describe(&b, "ONCE ", true)
		f.recount(&b)
	}
	for _, f := range r.Known {
		f.describe(&b, "KNOWN", false)
	}
	if len(r.Unrepeated) > 0 {
		b.WriteString("A failure that does not repeat is most likely a race. Its history is the evidence.\n\n")
	}
	if r.Passed == 0 && len(r.Findings) == 0 {
		b.WriteString("No sequence passed, so this says nothing for the provider.\n\n")
	}
	const most = 5
	for _, message := range r.Errors[:min(most, len(r.Errors))] {
		fmt.Fprintf(&b, "ERROR  %s\n\n", message)
	}
	if p := r.CrashPoints; p != nil {
		fmt.Fprintf(&b, "Crash points: %d seen, %d distinct, %d tried\n", p.Seen, p.Distinct, r.Sequences)
	}
	r.Exercised.describe(&b)
	fmt.Fprintf(&b, "%s, seed %d: %d sequences in %.0fs, %d passed; findings: %d new, %d known, %d not repeated",
		r.Provider, r.Seed, r.Sequences, r.DurationSeconds, r.Passed, len(r.Findings), len(r.Known), len(r.Unrepeated))
	if r.Idle > 0 {
		fmt.Fprintf(&b, "; without effect: %d", r.Idle)
	}
	if len(r.Errors) > 0 {
		fmt.Fprintf(&b, "; errors: %d", len(r.Errors))
	}
	if r.Interrupted {
		b.WriteString("; interrupted")
	}
	_, err := fmt.Fprintln(w, b.String())
	return err
}

func (f Finding) describe(b *strings.Builder, label string, evidence bool) {
	replay := ""
	if f.Confirmed {
		replay = ", confirmed by replay"
	}
	fmt.Fprintf(b, "%s  %s  (sequences: %d, steps: %d%s)\n", label, f.Name, len(f.Runs), f.Steps, replay)
	if evidence {
		fmt.Fprintf(b, "  %s\n", f.Failure.Message)
		for _, row := range f.Failure.Observed {
			if row.Note != "" {
				fmt.Fprintf(b, "    %s: %s\n", row.Subject, row.Note)
			}
		}
		for _, sentence := range f.Failure.Why {
			fmt.Fprintf(b, "  %s\n", sentence)
		}
	}
	for _, also := range f.Also {
		fmt.Fprintf(b, "  also      %s\n", cmp.Or(also.File, also.Name))
	}
	if f.File != "" {
		fmt.Fprintf(b, "  scenario  %s\n  history   %s\n  rerun     %s\n", f.File, f.History, f.Rerun)
	} else if evidence {
		fmt.Fprintf(b, "\n    %s\n", strings.ReplaceAll(strings.TrimSpace(f.Scenario), "\n", "\n    "))
	}
	b.WriteString("\n")
}

// recount prints the history of a failure that has no files, since no rerun may show it again.
func (f Finding) recount(b *strings.Builder) {
	if f.History != "" {
		return
	}
	for _, entry := range f.outcome.Timeline {
		fmt.Fprintf(b, "  %7.2fs  %s\n", entry.Seconds, strings.Join(append([]string{entry.Text}, entry.Diff...), "\n              "))
	}
	b.WriteString("\n")
}
