package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/internal/plain"
)

type junitTotals struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
	Time     string `xml:"time,attr"`
}

type junitFile struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suite junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitTotals
	Timestamp  string          `xml:"timestamp,attr"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitProperties struct {
	Items []junitProperty `xml:"property"`
}

type junitCase struct {
	Name       string           `xml:"name,attr"`
	ClassName  string           `xml:"classname,attr"`
	File       string           `xml:"file,attr,omitempty"`
	Line       int              `xml:"line,attr,omitempty"`
	Time       string           `xml:"time,attr"`
	Properties *junitProperties `xml:"properties"`
	Failure    *junitProblem    `xml:"failure"`
	Error      *junitProblem    `xml:"error"`
	Skipped    *junitProblem    `xml:"skipped"`
	Output     string           `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Body    string `xml:",chardata"`
}

func junitTime(seconds float64) string { return fmt.Sprintf("%.3f", seconds) }

func writeJUnit(w io.Writer, r *result.Report, _ string) error {
	suite := junitSuite{Timestamp: r.StartedAt.UTC().Format(time.RFC3339)}
	for _, c := range r.Components {
		suite.Properties = append(suite.Properties, junitProperty{plain.Line(c.Name), plain.Line(c.Version)})
	}
	if line, ran := strings.CutPrefix(clocks(r), "clock: "); ran {
		suite.Properties = append(suite.Properties, junitProperty{"clock", line})
	}
	for _, s := range r.Scenarios {
		suite.Cases = append(suite.Cases, junitCaseOf(s))
	}
	// A reader of this file alone must never see green for a run that did not succeed.
	if r.Failure != nil || r.Interrupted || r.ExitCode() != 0 && !anyBroke(r.Scenarios) {
		failure := cmp.Or(r.Failure, &result.Failure{Blame: result.BlameEnvironment, Message: headline(r)})
		suite.Cases = append(suite.Cases, junitCaseOf(result.Scenario{Name: "[run]", Status: result.Error, Failure: failure}))
	}
	suite.junitTotals = junitTotals{Name: "simctl", Tests: len(suite.Cases), Time: junitTime(r.DurationSeconds)}
	for _, c := range suite.Cases {
		switch {
		case c.Failure != nil:
			suite.Failures++
		case c.Error != nil:
			suite.Errors++
		case c.Skipped != nil:
			suite.Skipped++
		}
	}
	data, err := xml.MarshalIndent(junitFile{junitTotals: suite.junitTotals, Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	return err
}

func junitCaseOf(s result.Scenario) junitCase {
	c := junitCase{Name: plain.Line(title(s)), ClassName: plain.Line(cmp.Or(s.Provider, "simctl")), File: plain.Line(s.File), Line: s.Line, Time: junitTime(s.DurationSeconds)}
	body := text{described: true}
	body.scenario(s, true)
	if s.Description != "" {
		c.Properties = &junitProperties{[]junitProperty{{"description", oneLine(s.Description)}}}
	}
	problem := &junitProblem{Message: plain.Line(reason(s)), Body: body.String()}
	if s.Failure != nil {
		problem.Type = plain.Line(string(s.Failure.Blame))
	}
	switch known(s.Status) {
	case result.Failed:
		c.Failure = problem
	case result.Error:
		c.Error = problem
	case result.Skipped:
		c.Skipped = &junitProblem{Message: plain.Line(cmp.Or(strings.Join(s.Lacks, "; "), "not run"))}
	case result.Accepted:
		c.Skipped = &junitProblem{Message: "accepted: " + plain.Line(strings.Join(accepted(s), "; "))}
		c.Output = body.String()
	case result.KnownBug:
		// JUnit has no status for an expected failure; skipped is the custom.
		c.Skipped = &junitProblem{Message: "known bug: " + plain.Line(bugs(s))}
		c.Output = body.String()
	default:
		c.Output = body.String()
	}
	return c
}

// bugs joins the known bugs that a scenario met or found fixed.
func bugs(s result.Scenario) string {
	var texts []string
	for _, step := range s.Steps {
		if step.Status == result.KnownBug || step.Status == result.Fixed {
			texts = append(texts, strings.TrimSpace(step.KnownBug))
		}
	}
	return strings.Join(texts, "; ")
}
