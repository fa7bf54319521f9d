package judge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// callTimeout is a stall that is long enough for a webhook's call to time out.
const callTimeout = 5 * time.Second

// cause returns what accounts for a failed expectation, and whose fault that is. There is none if the provider simply got it wrong.
func (j *Judge) cause(e expectation, out waited) (result.Blame, string) {
	r := out.record
	if mistake := out.Finding.Mistake; mistake != nil {
		return result.BlameInput, mistake.Error()
	}
	if mistake := j.misspelling(e, r); mistake != nil {
		return result.BlameInput, mistake.Error()
	}
	if out.lateness != "" {
		return result.BlameEnvironment, out.lateness
	}
	if gap := unanswered(r); gap != "" {
		return result.BlameEnvironment, gap
	}
	// What a manager has done wrong stays done when it is stopped.
	if out.Outcome == Missed && !out.Finding.Final {
		for _, manager := range stoppedManagers(r) {
			if j.needs(e.condition, r.Latest(), manager) {
				return result.BlameInput, leftStopped(manager)
			}
		}
	}
	// A known bug, or what the provider need not do, may be the very reason that a fault has had no effect yet.
	if e.KnownBug != "" || e.Optional {
		return result.BlameProvider, ""
	}
	if unused := j.unusedFault(r); unused != nil {
		return unused.Blame, unused.Message
	}
	return result.BlameProvider, ""
}

func leftStopped(manager string) string {
	return fmt.Sprintf("the scenario has stopped %s, and not started it again; add a startManager before this step", manager)
}

// needs reports whether a condition that is false may need a manager's work to become true.
func (j *Judge) needs(c Condition, view history.View, manager string) bool {
	domains, ok := c.(FailureDomains)
	if !ok || manager != scenario.CoreManager && !scenario.OnlyForMachines(manager) {
		return true
	}
	// Cluster API only adopts the infrastructure cluster, and copies its list.
	infrastructure, _ := domains.Keys(view)
	return manager == scenario.CoreManager && (!capi.Provisioned(view.Get(infrastructure)) || domains.row(view, infrastructure).Note == "")
}

// unanswered describes the first call that a simulator had no answer to, if there was one.
func unanswered(r *history.Record) string {
	if gaps := r.Latest().Events(history.Gap); gaps != nil {
		return "a simulator could not answer: " + gaps[0].Text
	}
	return ""
}

// failed blames someone for an error that ended a step or the standing rules.
func (j *Judge) failed(r *history.Record, e history.Event) error {
	r, p := r.Cut(e.At), e.Problem
	failure := &result.Failure{Blame: p.Origin, Line: p.Line, Message: p.Message, Crashed: p.Crashed, Unfit: p.Unfit}
	if j.step != nil && j.step.Status.OK() {
		j.step.DurationSeconds, j.shown = e.At.Sub(j.began).Seconds(), e.At
	}
	stall, stopped := stalls(r, j.began).Longest(), stoppedManagers(r)
	switch {
	case p.Origin != result.BlameProvider || p.Crashed:
	case p.Refusal != nil:
		if byKubernetes(p.Refusal) {
			failure.Blame = result.BlameInput
		}
	case stall.To.Sub(stall.From) > callTimeout:
		failure.Blame, failure.Message = result.BlameEnvironment, fmt.Sprintf("%s did not answer for %.0fs: %s", stall.Who, stall.To.Sub(stall.From).Seconds(), p.Message)
	case unanswered(r) != "":
		failure.Blame, failure.Message = result.BlameEnvironment, unanswered(r)+": "+p.Message
	case p.Unanswered && stopped != nil:
		failure.Blame, failure.Message = result.BlameInput, leftStopped(stopped[0])+"\n"+p.Message
	}
	if failure.Blame == result.BlameProvider {
		failure.Why = slices.Concat(reconcileErrors(r, j.header.Provider.Manager), denials(r))
	}
	return verdictError{failure}
}

// byKubernetes reports whether a refusal rests on Kubernetes's own rules, which no provider has a say in, and is of what the scenario wrote.
func byKubernetes(r *history.Refusal) bool {
	if r.ByWebhook || r.Shipped {
		return false
	}
	return !r.Custom || r.Exists || slices.ContainsFunc(r.Fields, func(path string) bool { return strings.HasPrefix(path, "metadata.") })
}

func denials(r *history.Record) (sentences []string) {
	for _, e := range r.Latest().Events(history.Denied) {
		sentences = append(sentences, e.Text)
	}
	return sentences
}
