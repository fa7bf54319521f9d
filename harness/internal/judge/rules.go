package judge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// Breach is a moment at which a standing rule was broken, or a part of the scenario that it cannot be held to.
type Breach struct {
	At time.Time
	Row
	// SetAside, if it is set, is the recorded fact that keeps the rule from being judged for this object at this time.
	SetAside string
}

// breachID is the same each time that a rule finds one breach.
type breachID struct {
	rule, subject, note string
	after               time.Duration
}

// notJudged sets a rule aside for a whole scenario.
func notJudged(why string) ([]Breach, error) { return []Breach{{SetAside: why}}, nil }

// rule is a standing rule. An error of its judge is a *Request, or says why nothing can be judged.
type rule struct {
	name, doc string
	judge     func(*ending) ([]Breach, error)
}

// StatusSettles is the standing rule that needs the clusters to exist.
const StatusSettles = "status-settles"

// rules are judged in this order, until one is broken. The last deletes what the others read.
var rules = []rule{
	{"domains-stay", "A failure domain that stays eligible never leaves a list.", onLists(Past.DomainsStay)},
	{"domains-eligible", "A failure domain that was never eligible never enters a list.", onLists(Past.DomainsEligible)},
	{"control-plane-flag", "Each failure domain's controlPlane is right in every version of a list.", onLists(Past.ControlPlaneFlags)},
	{"zones-watched", "A list follows a change in Kubernetes, to a zone or to its cluster's spec, because of a watch and not because a timer ran out.", (*ending).zonesWatched},
	{"vms-placed", "A VM lies where its Machine says, and has all that its zone gives it.", (*ending).vmsPlaced},
	{"rbac-suffices", "No manager is refused by RBAC.", (*ending).rbacSuffices},
	{"claims-last", "The last expectation about each subject, with no change after it, is still true at the end.", (*ending).claimsLast},
	{ClusterAgrees, "In the end, each Cluster lists the failure domains of its infrastructure cluster.", (*ending).clusterAgrees},
	{StatusSettles, "In the end, each cluster's lists and conditions agree with its zones.", (*ending).statusSettles},
	{WritesStop, "A settled cluster gets no writes.", (*ending).writesStop},
	{DeletionsFinish, "The scenario's clusters and zones can be deleted, and leave nothing in the cloud.", (*ending).deletionsFinish},
}

// Rules returns the name and the meaning of each standing rule.
func Rules() []scenario.Rule {
	words := make([]scenario.Rule, len(rules))
	for i, r := range rules {
		words[i] = scenario.Rule{Name: r.name, Doc: r.doc}
	}
	return words
}

// ending is what a standing rule is given.
type ending struct {
	*Judge
	*history.Rules
	// Past ends when the rules became due or, after a disturbance, when the managers had recovered. whole goes on, with what the rules have asked for since.
	Past
	whole *history.Record
	// beforeRecovery is the ending as it was when they became due.
	beforeRecovery *ending
}

func (j *Judge) rulesDue(r *history.Record, event history.Event) error {
	err := j.judgeRules(r, event)
	if event.Rules.InSpec && errors.As(err, &verdictError{}) && j.shown.IsZero() {
		// The spec goes on to delete the evidence.
		j.shown = event.At
	}
	return err
}

func (j *Judge) judgeRules(r *history.Record, event history.Event) error {
	e := &ending{Judge: j, Rules: event.Rules, Past: j.past(r.Cut(event.At)), whole: r}
	if j.pending.rules == nil {
		if err := e.checkSteps(); err != nil {
			return err
		}
		j.pending.rules = []result.Rule{}
	}
	e.beforeRecovery = e
	if recovered, err := e.recovered(); err != nil {
		return err
	} else if recovered.After(e.Until) {
		rules := *e.Rules
		rules.Idle = false
		e = &ending{Judge: j, Rules: &rules, Past: j.past(r.Cut(recovered)), whole: r, beforeRecovery: e}
	}
	due := slices.DeleteFunc(slices.Clone(rules), func(r rule) bool { return e.InSpec && !slices.Contains(e.Only, r.name) })
	for _, next := range due[len(j.pending.rules):] {
		outcome, err := e.judge(next)
		j.rules = append(slices.Clip(j.pending.rules), outcome)
		if err != nil {
			return err
		}
		j.pending.rules = j.rules
	}
	if e.InSpec {
		return nil
	}
	if e.Last {
		if err := j.unreachedCrash(r, e.Until); err != nil {
			return err
		}
		j.shown = event.At
	}
	j.complete, j.met = true, nil
	return nil
}

// checkSteps judges what can be said of the steps only once they are over.
func (e *ending) checkSteps() error {
	if e.InSpec {
		return e.checkMachines()
	}
	e.step, e.began = nil, e.Until
	if unused := e.unusedFault(e.Record); unused != nil {
		return verdictError{unused}
	}
	if err := e.keepAlways(e.Record); err != nil {
		return err
	}
	for _, a := range e.always {
		if err := e.checkEmptiness(a.expectation, e.Record); err != nil {
			return err
		}
	}
	if e.Last {
		// A rule is about to delete what they are about.
		e.always = nil
	}
	return nil
}

// judge returns a rule's outcome, and an error unless the scenario can go on.
func (e *ending) judge(r rule) (result.Rule, error) {
	if reason, waived := e.header.Waive[r.name]; waived {
		reason = waivedPrefix + strings.TrimSpace(reason)
		e.warn("the rule %s is %s", r.name, reason)
		return result.Rule{Name: r.name, Status: result.Skipped, Reason: reason}, nil
	}
	// A waiver must not count as needless because the breach was, this once, too brief to be sure of.
	e.Strict = e.waived(r.name)
	breaches, err := r.judge(e)
	if err != nil {
		if !errors.As(err, new(*Request)) {
			err = fmt.Errorf("rule %s: %w", r.name, err)
		}
		return result.Rule{Name: r.name, Status: result.Error}, err
	}
	slices.SortStableFunc(breaches, func(a, b Breach) int { return a.At.Compare(b.At) })
	var broken []Breach
	var setAside []string
	var defect string
	var brokenBefore bool
	for _, b := range breaches {
		switch id := (breachID{r.name, b.Subject, b.Note, b.At.Sub(e.header.Began)}); {
		case b.SetAside != "":
			setAside = append(setAside, strings.TrimPrefix(b.Subject+": ", ": ")+b.SetAside)
		case e.excuses(b.Defect):
			if defect = b.Defect; e.knownBugs == nil {
				e.warn("the rule %s is broken by the known defect %s", r.name, b.Defect)
			}
		case e.breached[id]:
			brokenBefore = true
		default:
			broken, e.breached[id] = append(broken, b), true
		}
	}
	switch {
	case broken != nil && e.waived(r.name):
		return result.Rule{Name: r.name, Status: result.Accepted, Reason: broken[0].Subject + ": " + broken[0].Note}, nil
	case broken != nil:
		return result.Rule{Name: r.name, Status: result.Failed}, verdictError{e.describe(r, broken)}
	case brokenBefore:
		return result.Rule{Name: r.name, Status: result.Failed}, nil
	case setAside != nil:
		setAside = slices.Compact(slices.Sorted(slices.Values(setAside)))
		return result.Rule{Name: r.name, Status: result.Skipped, Reason: strings.Join(setAside[:min(len(setAside), mostEvents)], "; ")}, nil
	case defect != "":
		return result.Rule{Name: r.name, Status: result.KnownBug, Reason: defect}, nil
	}
	return result.Rule{Name: r.name, Status: result.Passed}, nil
}

// describe names the rule and the moment of its first breach.
func (e *ending) describe(r rule, breaches []Breach) *result.Failure {
	first := breaches[0]
	moment := fmt.Sprintf("%.2fs into the scenario", first.At.Sub(e.header.Began).Seconds())
	if changes := e.whole.At(first.At).Events(history.Change); changes != nil {
		change := changes[len(changes)-1]
		moment += fmt.Sprintf(", %.2fs after %q", first.At.Sub(change.At).Seconds(), change.Text)
	}
	failure := &result.Failure{
		Blame: result.BlameProvider, Message: fmt.Sprintf("rule %s is broken by %s: %s\n%s", r.name, first.Subject, first.Note, moment),
		Why:   append([]string{r.doc}, reconcileErrors(e.whole.Cut(history.Latest(first.At, e.Until)), e.header.Provider.Manager)...),
		Cause: fmt.Sprintf("rule %s: %s", r.name, impersonal(first.Subject+": "+first.Note, e.whole)),
	}
	if slices.Contains(e.header.Cured, first.Defect) {
		failure.Why = append(failure.Why, fmt.Sprintf("This fits the known defect %s, which %s lists as fixed.", first.Defect, result.ConfigName))
	}
	if !e.header.BuiltIn {
		failure.Why = append(failure.Why, fmt.Sprintf("If the scenario breaks it on purpose, add waive: {%s: REASON}.", r.name))
	}
	for _, b := range breaches[:min(len(breaches), 2*mostEvents)] {
		b.Guarantee = r.name
		failure.Observed = append(failure.Observed, b.observation())
	}
	return failure
}

// ruleWait is a wait that is part of a rule. Its name is unique among them.
type ruleWait struct {
	name          string
	condition     Condition
	within, holds time.Duration
	// deleting is what to delete first.
	deleting []history.Key
}

// waitBegan returns when a wait began. At a scenario's end that ends every fault.
func (e *ending) waitBegan(w ruleWait) (time.Time, error) {
	for _, event := range e.whole.EventsAfter(e.Until) {
		if event.Type == history.RuleWaiting && event.Source == w.name {
			return event.At, nil
		}
	}
	return time.Time{}, &Request{Action: BeginWait, Name: w.name, Delete: w.deleting, EndFaults: e.Last}
}

// wait gives a condition some time from when it is asked for. A failure that is the machine's or a simulator's fault is an error.
func (e *ending) wait(w ruleWait) (Window, waited, error) {
	at, err := e.waitBegan(w)
	if err != nil {
		return Window{}, waited{}, err
	}
	window := Window{Sent: at, Accepted: at, Start: at, Within: w.within + e.allowance(), Holds: w.holds}
	out, err := e.await(e.whole, wait{condition: e.remembering(w.name, w.condition), Window: window})
	if err == nil && out.Outcome != Met {
		if cause := cmp.Or(out.lateness, unanswered(out.record)); cause != "" {
			err = errors.New(cause)
		}
	}
	return window, out, err
}

// late returns the rows of a wait that failed as breaches.
func late(within time.Duration, at time.Time, rows []Row) (breaches []Breach) {
	for _, row := range rows {
		row.Note = fmt.Sprintf("after %s, %s", within, row.Note)
		breaches = append(breaches, Breach{At: at, Row: row})
	}
	return breaches
}
