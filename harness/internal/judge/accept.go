package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/result"
)

// waivedPrefix begins the reason of a rule that the scenario itself waives.
const waivedPrefix = "waived: "

// Accept holds an outcome to what its repository accepts of it: what that excuses must have failed, and nothing else may.
// With suggest, a failure that is left gets the acceptance that would excuse it.
func Accept(s *result.Scenario, suggest bool) {
	if slices.ContainsFunc(s.Accepted, func(a result.Acceptance) bool { return a.Waive == "" }) && acceptable(s.Failure) {
		s.Status, s.Evidence, s.Failure = result.Accepted, s.Failure, nil
		return
	}
	for _, a := range s.Accepted {
		// A rule that could not be judged, this once, does not show that its waiver is needless.
		needed := slices.ContainsFunc(s.Rules, func(r result.Rule) bool {
			return r.Name == a.Waive && (r.Status == result.Accepted || r.Status == result.Skipped && !strings.HasPrefix(r.Reason, waivedPrefix))
		})
		if s.Status.OK() && !needed && !a.Optional {
			s.Status, s.Failure = result.BlameInput.Status(), unneeded(s.Name, a)
		}
	}
	switch {
	case !suggest:
	case s.Status == result.Fixed:
		s.Warnings = append(s.Warnings, fmt.Sprintf("to keep this fixed, add %s to fixed in %s", s.Name, result.ConfigName))
	case s.Status == result.Failed && acceptable(s.Failure):
		s.ToAccept = &result.Acceptance{}
		if i := slices.IndexFunc(s.Rules, func(r result.Rule) bool { return r.Status == result.Failed }); i >= 0 {
			s.ToAccept.Waive = s.Rules[i].Name
		}
	}
}

// acceptable reports whether a change that was made on purpose can lead to a failure. A crash never does. An expectation
// that was not met counts whoever is blamed, since the change may call what a simulator lacks.
func acceptable(f *result.Failure) bool {
	return f != nil && !f.Crashed && (f.Blame == result.BlameProvider || f.Blame == result.BlameEnvironment && f.Observed != nil)
}

func unneeded(scenario string, a result.Acceptance) *result.Failure {
	why := scenario + " passes"
	if a.Waive != "" {
		why = scenario + " does not break the rule " + a.Waive
	}
	return &result.Failure{
		Blame: result.BlameInput, Message: fmt.Sprintf("%s: this item of accept is no longer needed, since %s", a.At, why),
		Why: []string{"Remove it, unless the change that it accepts has been lost."},
	}
}

// waived reports whether the repository accepts that a rule is broken.
func (j *Judge) waived(rule string) bool {
	return slices.ContainsFunc(j.header.Scenario.Accepted, func(a result.Acceptance) bool { return a.Waive == rule })
}

// excuses reports whether a known defect, given by its ID, may still excuse a broken rule.
func (j *Judge) excuses(defect string) bool {
	return defect != "" && !j.header.Fixed && !slices.Contains(j.header.Cured, defect)
}
