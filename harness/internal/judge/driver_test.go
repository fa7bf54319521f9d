package judge

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// run plays the engine on a real history, in virtual time and on one goroutine.
type run struct {
	*history.History
	t      *testing.T
	header history.Header
	cloud  Cloud
	judge  *Judge
	// queue holds what the managers and the machine are going to do, in order of time.
	queue []task
	// goesOn makes it a session, which a failure does not end. finished is set once nothing is left to judge.
	goesOn, finished bool
	// busy keeps the managers from being idle, and load is what each sync finds.
	busy        bool
	load        history.Sync
	silentUntil time.Time
	faulty      bool
	// stuck holds the objects that the provider fails to delete.
	stuck   map[history.Key]bool
	version int
}

type task struct {
	at time.Time
	do func()
}

// play returns the outcome of a script, once its record has given the same when judged again in every way.
func play(t *testing.T, script func(*run)) (outcome result.Scenario) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := newRun(t)
		script(r)
		r.finish()
		record := r.Record()
		outcome = r.engine().Outcome(record)
		r.header.Status = outcome.Status

		header, loaded := r.saveAndLoad(record)
		requireSame(t, "saved and loaded", outcome, New(&header, r.cloud).Outcome(loaded))
		random := rand.New(rand.NewPCG(1, uint64(len(record.Events))))
		for _, oneIn := range []int{1, 5} {
			j := New(&r.header, r.cloud)
			for _, at := range momentsOf(record) {
				if random.IntN(oneIn) == 0 {
					_ = j.Advance(record.Cut(at))
				}
			}
			requireSame(t, fmt.Sprintf("judged at one moment in %d", oneIn), outcome, j.Outcome(record))
		}
	})
	return outcome
}

func newRun(t *testing.T) *run {
	r := &run{History: &history.History{}, t: t, cloud: Cloud{Model: toyModel, Locate: toyLocate}, stuck: map[history.Key]bool{}}
	r.header = history.Header{Began: time.Now(), Scenario: result.Scenario{Name: "toy", Status: result.Skipped}, Provider: toyProvider}
	r.Add(history.Event{Type: history.ManagerStarted, Source: provider})
	r.Add(history.Event{Type: history.NamespaceAdded, Target: namespace})
	r.Add(history.Event{Type: history.Watching, Scope: &history.Scope{Kind: "Zone", Namespace: namespace}})
	return r
}

// engine returns the run's own judge. A script may change the header and the cloud until its first step.
func (r *run) engine() *Judge {
	if r.judge == nil {
		r.judge = New(&r.header, r.cloud)
	}
	return r.judge
}

func (r *run) saveAndLoad(record *history.Record) (history.Header, *history.Record) {
	var file bytes.Buffer
	if err := history.Save(&file, r.header, record, func(line map[string]any) map[string]any { return line }); err != nil {
		r.t.Fatal(err)
	}
	header, loaded, err := history.Load(&file)
	if err != nil {
		r.t.Fatal(err)
	}
	return header, loaded
}

// momentsOf returns those of a record's events and versions, in order.
func momentsOf(record *history.Record) (moments []time.Time) {
	for _, e := range record.Events {
		moments = append(moments, e.At)
	}
	for _, v := range record.Versions() {
		moments = append(moments, v.At)
	}
	slices.SortFunc(moments, time.Time.Compare)
	return moments
}

func requireSame(t *testing.T, how string, want, got result.Scenario) {
	t.Helper()
	a, _ := json.Marshal(want)
	b, _ := json.Marshal(got)
	if !bytes.Equal(a, b) {
		t.Errorf("%s, the record gives\n%s\nand the run gave\n%s", how, b, a)
	}
}

// after has something happen later, while the run waits.
func (r *run) after(d time.Duration, do func()) {
	r.queue = append(r.queue, task{time.Now().Add(d), do})
	slices.SortStableFunc(r.queue, func(a, b task) int { return a.at.Compare(b.at) })
}

func (r *run) every(d time.Duration, do func()) { r.after(d, func() { do(); r.every(d, do) }) }

func (r *run) sleep(d time.Duration) {
	end := time.Now().Add(d)
	for len(r.queue) > 0 && !r.queue[0].at.After(end) {
		next := r.queue[0]
		r.queue = r.queue[1:]
		time.Sleep(time.Until(next.at))
		next.do()
	}
	time.Sleep(time.Until(end))
}

// stall has the API server stop answering after some time.
func (r *run) stall(after, length time.Duration) {
	r.after(after, func() {
		span := &history.Span{From: time.Now(), To: time.Now().Add(length), Who: "kube-apiserver"}
		r.silentUntil = span.To
		r.after(length, func() { r.Add(history.Event{Type: history.Stall, Span: span}) })
	})
}

// await records an event, and answers the judge until it has a verdict.
func (r *run) await(event history.Event) {
	r.Add(event)
	for range 10_000 {
		request := r.engine().Advance(r.Record())
		if request == nil {
			return
		}
		r.answer(request)
	}
	r.t.Fatal("the judge asks for ever")
}

func (r *run) answer(request *Request) {
	switch request.Action {
	case Wait:
		until := request.Until
		if len(r.queue) > 0 {
			until = history.Earliest(until, r.queue[0].at)
		}
		r.sleep(max(0, time.Until(until)))
	case Sync:
		r.sync(false)
	case WaitForIdle:
		r.sleep(time.Second)
		r.sync(true)
	case BeginWait:
		if request.EndFaults {
			r.endFaults()
		}
		if request.Delete != nil {
			for _, key := range request.Delete {
				r.dispose(key)
			}
			r.Changef("the %s were deleted", request.Name)
		}
		r.Add(history.Event{Type: history.RuleWaiting, Source: request.Name})
	case Decide:
		r.Add(history.Event{Type: history.Decided, Span: &history.Span{From: request.Until, To: request.Until}})
	}
}

func (r *run) sync(waited bool) {
	began := r.Record().Until
	r.sleep(50 * time.Millisecond)
	r.sleep(max(0, time.Until(r.silentUntil)))
	load := r.load
	load.Waited = waited
	r.Add(history.Event{Type: history.Synced, Span: &history.Span{From: began, To: time.Now()}, Sync: &load})
}

func (r *run) over() bool { return r.finished || !r.goesOn && r.engine().Failures() != nil }

// step runs one, unless the scenario is over. Its line is its number, from 1.
func (r *run) step(summary string, do func()) {
	i := len(r.header.Scenario.Steps)
	r.header.Scenario.Steps = append(r.header.Scenario.Steps, result.Step{Summary: summary, Line: i + 1, Status: result.Skipped})
	if r.over() {
		return
	}
	before := len(r.engine().Failures())
	r.Add(history.Event{Type: history.StepBegan, Step: i})
	if do(); len(r.engine().Failures()) == before {
		r.await(history.Event{Type: history.StepEnded})
	}
}

func (r *run) line() int { return len(r.header.Scenario.Steps) }

// change is a step from which time bounds count.
func (r *run) change(summary string, do func()) {
	r.step(summary, func() {
		sent := r.Record().Until
		do()
		accepted := r.Add(history.Event{Type: history.Change, Text: summary})
		r.Add(history.Event{Type: history.Baseline, Text: summary, Span: &history.Span{From: sent, To: accepted}})
	})
}

// bounds are the fields of an expectation that a script chooses.
type bounds = history.Expectation

func (r *run) expectation(c Condition, e bounds) *history.Expectation {
	var err error
	if e.Type, e.Condition, err = Encode(c); err != nil {
		r.t.Fatal(err)
	}
	e.Summary, e.Statement, e.Line, e.Subject = "expect "+e.Type, "it should be so", r.line(), cmp.Or(e.Subject, e.Type)
	if domains, ok := c.(FailureDomains); ok {
		e.Cluster = cluster(domains.Cluster)
	}
	if e.Within == 0 && e.Holds == 0 {
		e.Within = 5 * time.Second
	}
	return &e
}

func (r *run) expect(c Condition, e bounds) {
	r.step("expect", func() { r.await(history.Event{Type: history.Expecting, Expectation: r.expectation(c, e)}) })
}

// fail ends whatever is in progress with an error.
func (r *run) fail(problem history.Problem) {
	r.await(history.Event{Type: history.Failed, Problem: &problem})
}

// judgeRules ends a call of the Go API's Do or, if it is the last, the scenario.
func (r *run) judgeRules(last bool) {
	if r.over() {
		return
	}
	r.sleep(time.Second)
	r.sync(false)
	r.await(history.Event{Type: history.RulesDue, Rules: &history.Rules{Idle: !r.busy, Last: last}})
}

func (r *run) finish() {
	r.judgeRules(true)
	r.finished = true
}

// fault begins one, which takes effect some number of times.
func (r *run) fault(f history.Fault, effects int) {
	r.change("fault", func() {
		f.Summary, f.Step, f.Line, r.faulty = "outage", r.line()-1, r.line(), true
		r.Add(history.Event{Type: history.FaultBegan, Text: "fault began", Fault: &f})
		r.Add(history.Event{Type: history.Effects, Step: f.Step, Count: effects})
	})
}

func (r *run) endFaults() {
	if r.faulty {
		r.faulty = false
		r.Add(history.Event{Type: history.FaultsEnded, Text: "faults ended"})
	}
}

func (r *run) clearFaults() { r.change("clearFaults", r.endFaults) }

func (r *run) stop(manager string) {
	r.change("stopManager", func() { r.Add(history.Event{Type: history.ManagerStopped, Source: manager, Text: "stopped"}) })
}

func (r *run) start(manager string, gates map[string]bool) {
	r.change("startManager", func() {
		r.Add(history.Event{Type: history.ManagerStarted, Source: manager, Gates: gates, Text: "started"})
	})
}

func (r *run) restart(manager string) {
	r.stop(manager)
	r.start(manager, nil)
}

// crash has the provider reach a crash point now, and start again after some time.
func (r *run) crash(f history.Fault, down time.Duration) {
	r.Add(history.Event{Type: history.ManagerStopped, Source: provider, Fault: &f, Text: "killed"})
	r.after(down, func() { r.Add(history.Event{Type: history.ManagerStarted, Source: provider, Text: "started"}) })
}

// verdictCase is a script with its outcome.
type verdictCase struct {
	// want is the status of a scenario that has no failure, and else its blame.
	want string
	// says must be in the outcome's text, or with a ! in front must not. Several are separated by " & ".
	says   string
	script func(*run)
}

// The outcomes of a verdictCase.
const (
	passes        = string(result.Passed)
	byProvider    = string(result.BlameProvider)
	byInput       = string(result.BlameInput)
	byEnvironment = string(result.BlameEnvironment)
)

func checkVerdicts(t *testing.T, cases map[string]verdictCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			outcome := play(t, c.script)
			got, text := string(outcome.Status), textOf(outcome)
			if outcome.Failure != nil {
				got = string(outcome.Failure.Blame)
			}
			if got != c.want || outcome.Status.OK() != (outcome.Failure == nil) {
				t.Errorf("got %s, want %s:\n%s", got, c.want, text)
			}
			for part := range strings.SplitSeq(c.says, " & ") {
				if words, never := strings.CutPrefix(part, "!"); strings.Contains(text, words) == never {
					t.Errorf("want %q of:\n%s", part, text)
				}
			}
		})
	}
}

// textOf has a line for the failure's every part, and for each step, rule and warning.
func textOf(outcome result.Scenario) string {
	var lines []string
	if f := outcome.Failure; f != nil {
		lines = append([]string{fmt.Sprintf("line %d: %s", f.Line, f.Message)}, f.Why...)
		for _, row := range f.Observed {
			lines = append(lines, fmt.Sprintf("observed %s: %s: %s", row.Subject, row.State, row.Note))
		}
		for _, e := range f.Events {
			lines = append(lines, fmt.Sprintf("+%.1fs %s", e.Seconds, e.Text))
		}
	}
	for _, step := range outcome.Steps {
		lines = append(lines, fmt.Sprintf("step %d %s in %.0fs", step.Line, step.Status, step.DurationSeconds))
	}
	for _, rule := range outcome.Rules {
		lines = append(lines, fmt.Sprintf("%s %s: %s", rule.Name, rule.Status, rule.Reason))
	}
	return strings.Join(slices.Concat(lines, outcome.Warnings, outcome.Reasons), "\n")
}
