package report

import (
	"slices"

	"github.com/capi-sim/simctl/harness/internal/result"
)

// answers are the cells of the conformance table, from the best to the worst.
var answers = []string{"yes", "no", "those judged", "known bug", "accepted", "not run", "ERROR", "FAIL"}

// conformance returns a table of what each provider does, after its header, or nil if no scenario has that label.
// Each expectation that has a name is a row. Of several answers in one cell, as with --repeat, it has the worst.
func conformance(r *result.Report) [][]string {
	const rules = "Keeps the standing rules"
	var providers, questions []string
	worst := map[[2]string]int{}
	note := func(question, provider, answer string) {
		cell := [2]string{question, provider}
		worst[cell] = max(worst[cell], 1+slices.Index(answers, answer))
	}
	for _, s := range r.Scenarios {
		if !slices.Contains(s.Labels, result.ConformanceLabel) {
			continue
		}
		if !slices.Contains(providers, s.Provider) {
			providers = append(providers, s.Provider)
		}
		for _, step := range s.Steps {
			if step.Verb != "expect" || step.Name == "" {
				continue
			}
			question := step.Name
			if step.Optional {
				question += " (optional)"
			}
			if !slices.Contains(questions, question) {
				questions = append(questions, question)
			}
			if !s.Lacking() {
				note(question, s.Provider, answer(step.Status))
			}
		}
		if !s.Lacking() {
			note(rules, s.Provider, keptRules(s))
		}
	}
	if providers == nil {
		return nil
	}
	table := [][]string{append([]string{"Conformance"}, providers...)}
	for _, question := range append(questions, rules) {
		row := []string{question}
		for _, provider := range providers {
			row = append(row, append([]string{"-"}, answers...)[worst[[2]string{question, provider}]])
		}
		table = append(table, row)
	}
	return table
}

func answer(status result.Status) string {
	switch status {
	case result.Passed, result.Fixed:
		return "yes"
	case result.Unmet:
		return "no"
	case result.KnownBug:
		return "known bug"
	case result.Accepted:
		return "accepted"
	case result.Failed:
		return "FAIL"
	case result.Skipped:
		return "not run"
	}
	return "ERROR"
}

// keptRules says "those judged" of a scenario that had some set aside.
func keptRules(s result.Scenario) string {
	if s.Rules == nil {
		return "not run"
	}
	worst := "yes"
	for _, rule := range s.Rules {
		one := answer(rule.Status)
		if rule.Status == result.Skipped {
			one = "those judged"
		}
		if slices.Index(answers, one) > slices.Index(answers, worst) {
			worst = one
		}
	}
	return worst
}
