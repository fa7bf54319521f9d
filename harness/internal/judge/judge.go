package judge

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/model"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// Cloud is what a cloud's plugin adds to judging.
type Cloud struct {
	// Model is empty if the provider's failure domains are not modelled.
	Model  model.Model
	Locate Locate
	// Conditions has the zero value of each type of condition of its own.
	Conditions []Condition
}

// Request is what a verdict waits for. It is an error so that it can end any depth of judging; only Advance returns one.
type Request struct {
	Action      Action
	From, Until time.Time
	Scopes      []history.Scope
	// Name, EndFaults and Delete go with BeginWait.
	EndFaults bool
	Name      string
	Delete    []history.Key
}

func (r *Request) Error() string { return "the record ends before its verdict" }

// Action is what a Request asks of whoever makes the record.
type Action int

// The actions of requests.
const (
	// Wait is for the record to grow, or for Until.
	Wait Action = iota
	// Sync asks for a history.Synced of the Scopes.
	Sync
	// WaitForIdle is Sync, once the managers are idle. They have been at work since From, and may be given at least Until.
	WaitForIdle
	// BeginWait asks for a history.RuleWaiting of the Name. Before that every fault ends, with EndFaults, and the objects of Delete are deleted.
	BeginWait
	// Decide asks for a history.Decided that ends at Until.
	Decide
)

// verdictError is a failure, on its way out of the judging of an event.
type verdictError struct{ *result.Failure }

func (e verdictError) Error() string { return e.Message }

// blamed returns a failure that has only a message.
func blamed(blame result.Blame, line int, message string) error {
	return verdictError{&result.Failure{Blame: blame, Line: line, Message: message}}
}

// Judge goes through one scenario's record, event by event. The same record gives the same outcome, whether
// it is given whole or as it grows, so a run is judged just as its saved record is.
type Judge struct {
	header *history.Header
	cloud  Cloud
	// next is the first event that has yet to be judged, and pending holds the work done on it so far.
	next    int
	pending pending

	// step is the one in progress, or nil. began is when that, or the judging of the rules, began.
	step  *result.Step
	began time.Time
	steps map[int]*result.Step
	// baseline is the last change, from which time bounds count.
	baseline history.Event
	// met holds the expectations that have been met since then, and always those that must stay true.
	met    []met
	always []*always

	rules []result.Rule
	// breached holds the breaches that have been reported, and complete says that the rules have been judged since the last step.
	breached map[breachID]bool
	complete bool
	// knownBugs holds the cluster of each known bug that has shown, or the zero Key if it names none.
	knownBugs []history.Key

	// reported holds the steps whose faults have been found to have had no effect.
	reported map[int]bool
	failures []*result.Failure
	warnings []string
	reasons  []string
	// marks are the judge's own entries of the timeline. shown is the moment as of which reports show the objects, if not the end.
	marks []history.Event
	shown time.Time
}

// pending is what need not be worked out again when more is recorded.
type pending struct {
	conditions map[string]Condition
	rules      []result.Rule
	deletion   *deletion
}

// New returns the judge of one scenario. The header may get more steps later.
func New(header *history.Header, cloud Cloud) *Judge {
	began := &history.Span{From: header.Began, To: header.Began}
	return &Judge{
		header: header, cloud: cloud, began: header.Began, baseline: history.Event{Text: "the start", Span: began},
		steps: map[int]*result.Step{}, breached: map[breachID]bool{}, reported: map[int]bool{},
	}
}

// Advance judges as much of a record as it can, which must be the last one given or a longer one.
// It returns what it needs to go on, or nil if it has judged all of it.
func (j *Judge) Advance(record *history.Record) *Request {
	for ; j.next < len(record.Events); j.next, j.pending = j.next+1, (pending{}) {
		event, r, abandoned := record.Events[j.next], record, false
		judge := handlers[event.Type]
		if judge == nil {
			continue
		}
		// What was in progress when something failed gets no verdict of its own.
		if failed, ok := firstAfter(record, event.At, history.Failed); ok {
			r, abandoned = record.Cut(failed.At), true
		}
		err := judge(j, r, event)
		if request, ok := errors.AsType[*Request](err); ok && !abandoned {
			return request
		} else if !ok && err != nil {
			j.fail(err)
		}
	}
	return nil
}

// handlers judge the events that call for a verdict, or that move the judge on. They return a *Request, a verdictError or nil.
var handlers = map[history.EventType]func(*Judge, *history.Record, history.Event) error{
	history.StepBegan:   (*Judge).stepBegan,
	history.StepEnded:   (*Judge).stepEnded,
	history.Baseline:    (*Judge).changed,
	history.Expecting:   (*Judge).expecting,
	history.FaultsEnded: (*Judge).faultsEnded,
	history.RulesDue:    (*Judge).rulesDue,
	history.Failed:      (*Judge).failed,
}

func (j *Judge) stepBegan(_ *history.Record, e history.Event) error {
	j.step, j.began, j.complete, j.shown = new(j.header.Scenario.Steps[e.Step]), e.At, false, time.Time{}
	j.step.Status, j.steps[e.Step] = result.Passed, j.step
	return nil
}

func (j *Judge) stepEnded(r *history.Record, e history.Event) error {
	if j.step == nil {
		return nil
	}
	j.step.DurationSeconds = e.At.Sub(j.began).Seconds()
	if j.always != nil && j.step.Status.OK() {
		synced, err := j.synced(r, e.At, nil)
		if err == nil {
			err = j.keepAlways(r.Cut(synced.At))
		}
		if err != nil {
			return err
		}
	}
	j.step = nil
	return nil
}

func (j *Judge) changed(_ *history.Record, e history.Event) error {
	j.baseline, j.met = e, nil
	return nil
}

// fail notes a failure of the step in progress, unless that has one, or of the scenario.
func (j *Judge) fail(err error) {
	failure := result.FailureOf(err)
	if verdict, ok := errors.AsType[verdictError](err); ok {
		failure = verdict.Failure
	}
	if failure.Blame == result.BlameInput && !failure.Unfit && j.header.BuiltIn && j.header.Supplied {
		failure.Blame = result.BlameProvider
		failure.Why = append(failure.Why, "The scenario is built in and works on the pinned provider, so this one differs from it.")
	}
	if j.step != nil {
		if !j.step.Status.OK() {
			return
		}
		failure.Line, j.step.Status = j.step.Line, failure.Blame.Status()
	}
	j.failures = append(j.failures, failure)
}

// Failures returns those so far. A scenario ends at its first, but one whose steps come from the Go API can go on.
func (j *Judge) Failures() []*result.Failure { return j.failures }

// Step returns the outcome of one so far.
func (j *Judge) Step(i int) result.Step { return *cmp.Or(j.steps[i], &j.header.Scenario.Steps[i]) }

// firstAfter returns the first event of a type that is later than a moment.
func firstAfter(r *history.Record, t time.Time, eventType history.EventType) (history.Event, bool) {
	events := r.EventsAfter(t)
	for i := range events {
		if events[i].Type == eventType {
			return events[i], true
		}
	}
	return history.Event{}, false
}

// synced returns the first proof that the record has all that happened up to a moment, or asks for one.
func (j *Judge) synced(r *history.Record, t time.Time, scopes []history.Scope) (history.Event, error) {
	events := r.EventsAfter(t)
	if i := slices.IndexFunc(events, func(e history.Event) bool { return e.Type == history.Synced && !e.Span.From.Before(t) }); i >= 0 {
		return events[i], nil
	}
	for _, a := range j.always {
		scopes = slices.Concat(scopes, a.condition.Scopes())
	}
	return history.Event{}, &Request{Action: Sync, Scopes: scopes}
}
