package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/engine"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// script is a step that takes a second, and ends as it says.
type script struct {
	blame  result.Blame
	breaks bool
}

func (script) Summary() string              { return "script" }
func (script) Validate(*scenario.Validator) {}

// fleet starts sites that have no processes, and notes what happens on them.
type fleet struct {
	startErr error
	supplied bool

	mu               sync.Mutex
	started, stopped int
	running          map[*fakeSite][]string
	// met holds the pairs of scenarios that ran on one site at once.
	met                    [][2]string
	begun, cleaned, closed []string
	now, most              int
}

func (f *fleet) locked(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

func (f *fleet) start(context.Context, *blueprint) (site, error) {
	s := &fakeSite{fleet: f}
	f.locked(func() { f.started++; s.name = fmt.Sprint("site-", f.started) })
	return s, f.startErr
}

type fakeSite struct {
	*fleet
	name   string
	broken atomic.Bool
}

func (s *fakeSite) Stop()                                  { s.locked(func() { s.stopped++ }) }
func (*fakeSite) fits(*blueprint) bool                     { return true }
func (*fakeSite) adapt(context.Context, *blueprint) error  { return nil }
func (s *fakeSite) describe(*blueprint) result.Environment { return result.Environment{Name: s.name} }

func (s *fakeSite) begin(t *task) execution {
	header := &history.Header{Began: time.Now(), Scenario: t.outcome, BuiltIn: t.scenario.BuiltIn, Supplied: t.blueprint.Supplied}
	return &fakeExecution{fakeSite: s, scenario: t.scenario.Name, steps: t.scenario.Steps, judge: judge.New(header, judge.Cloud{})}
}

func (s *fakeSite) Broken() error {
	if s.broken.Load() {
		return errors.New("etcd ended")
	}
	return nil
}

type fakeExecution struct {
	*fakeSite
	scenario string
	steps    []scenario.Step
	history  history.History
	judge    *judge.Judge
}

// end records an event, or a failure if there is blame, and returns the judge's.
func (x *fakeExecution) end(event history.Event, blame result.Blame) *result.Failure {
	if blame != "" {
		event = history.Event{Type: history.Failed, Problem: &history.Problem{Origin: blame}}
	}
	x.history.Add(event)
	_ = x.judge.Advance(x.history.Record())
	return cmp.Or(x.judge.Failures()...)
}

func (x *fakeExecution) Open(context.Context) *result.Failure {
	x.locked(func() {
		for _, other := range x.running[x.fakeSite] {
			x.met = append(x.met, [2]string{min(other, x.scenario), max(other, x.scenario)})
		}
		x.running[x.fakeSite], x.begun = append(x.running[x.fakeSite], x.scenario), append(x.begun, x.scenario)
		x.now++
		x.most = max(x.most, x.now)
	})
	return nil
}

func (x *fakeExecution) Step(ctx context.Context, i int) (result.Step, *result.Failure) {
	x.history.Add(history.Event{Type: history.StepBegan, Step: i})
	s, _ := x.steps[i].Action().(script)
	select {
	case <-time.After(time.Second):
		x.broken.CompareAndSwap(false, s.breaks)
	case <-ctx.Done():
		s.blame = result.BlameEnvironment
	}
	return result.Step{}, x.end(history.Event{Type: history.StepEnded}, s.blame)
}

func (x *fakeExecution) Conclude(string) result.Scenario {
	outcome := x.judge.Outcome(x.history.Record())
	outcome.Environment = x.name
	x.locked(func() {
		x.running[x.fakeSite] = slices.DeleteFunc(x.running[x.fakeSite], func(name string) bool { return name == x.scenario })
		x.now--
	})
	return outcome
}

func (x *fakeExecution) CleanUp(context.Context, bool) error {
	x.locked(func() { x.cleaned = append(x.cleaned, x.scenario) })
	return nil
}

func (x *fakeExecution) Close()                      { x.locked(func() { x.closed = append(x.closed, x.scenario) }) }
func (x *fakeExecution) Access(string) engine.Access { return engine.Access{Scenario: x.scenario} }

func (x *fakeExecution) JudgeRules(_ context.Context, yield func()) *result.Failure {
	var blame result.Blame
	if x.scenario == "undeletable" {
		yield()
		time.Sleep(time.Minute)
		blame = result.BlameProvider
	}
	return x.end(history.Event{Type: history.RulesDue, Rules: &history.Rules{Idle: true, Last: true}}, blame)
}

func scripted(name string, needs scenario.Needs, scripts ...script) *scenario.Scenario {
	s := &scenario.Scenario{Name: name, Needs: needs}
	for i, script := range scripts {
		s.Steps = append(s.Steps, scenario.NewStep("script", script))
		s.Steps[i].At.Line = 10 + i
	}
	return s
}

// schedule runs a request on the fleet, in fake time. timeout may be 0.
func (f *fleet) schedule(t *testing.T, request Request, timeout time.Duration) (report result.Report, kept []engine.Access) {
	synctest.Test(t, func(t *testing.T) {
		ctx, derived := t.Context(), t.Context()
		if timeout > 0 {
			// A context ends a moment before those derived from it. Here that moment is long enough to show.
			var cancel, cancelDerived context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, timeout)
			derived, cancelDerived = context.WithTimeout(derived, timeout+time.Millisecond)
			defer cancel()
			defer cancelDerived()
		}
		f.running = map[*fakeSite][]string{}
		r := &Runner{}
		r.Configure(Config{})
		request.Progress = func(result.Progress) {}
		u := &run{Request: request, runner: r}
		u.admission, u.failFast = context.WithCancelCause(derived)
		defer u.failFast(nil)
		var tasks []*task
		for _, s := range request.Scenarios {
			task := u.newTask(s, 0)
			task.blueprint = &blueprint{start: f.start, Subject: engine.Subject{Supplied: f.supplied}, family: s.Provider, key: s.Provider}
			tasks = append(tasks, task)
		}
		for _, task := range u.perform(ctx, tasks) {
			report.Scenarios = append(report.Scenarios, task.outcome)
		}
		kept = r.Kept()
		synctest.Wait()
		r.pool.Close()
	})
	return report, kept
}

func statuses(report result.Report) string {
	var all []result.Status
	for _, s := range report.Scenarios {
		all = append(all, s.Status)
	}
	return fmt.Sprint(all)
}

func TestStatusAndExitCodeFollowTheBlame(t *testing.T) {
	for _, c := range []struct {
		scripts    []script
		status     result.Status
		steps      string
		code, line int
	}{
		{[]script{{}, {}}, result.Passed, "passed passed ", 0, 0},
		{[]script{{}, {blame: result.BlameProvider}, {}}, result.Failed, "passed failed skipped ", 1, 11},
		{[]script{{blame: result.BlameInput}, {}}, result.Error, "error skipped ", 2, 10},
		{[]script{{blame: result.BlameEnvironment}}, result.Error, "error ", 3, 10},
	} {
		report, _ := new(fleet).schedule(t, Request{Scenarios: []*scenario.Scenario{scripted("s", scenario.Needs{}, c.scripts...)}}, 0)
		outcome, got := report.Scenarios[0], ""
		for _, step := range outcome.Steps {
			got += string(step.Status) + " "
		}
		if outcome.Status != c.status || got != c.steps || report.ExitCode() != c.code || c.line != 0 && outcome.Failure.Line != c.line {
			t.Errorf("%+v: got %s, steps %q, exit code %d and %+v", c, outcome.Status, got, report.ExitCode(), outcome.Failure)
		}
	}
}

func TestABuiltInScenarioIsNotBlamedOnACheckout(t *testing.T) {
	for _, c := range []struct {
		builtIn, supplied bool
		blame             result.Blame
		code              int
	}{
		{true, true, result.BlameInput, 1},
		{true, true, result.BlameEnvironment, 3},
		{true, false, result.BlameInput, 2},
		{false, true, result.BlameInput, 2},
	} {
		s := scripted("s", scenario.Needs{}, script{blame: c.blame})
		s.BuiltIn = c.builtIn
		report, _ := (&fleet{supplied: c.supplied}).schedule(t, Request{Scenarios: []*scenario.Scenario{s}}, 0)
		if outcome := report.Scenarios[0]; report.ExitCode() != c.code || outcome.Steps[0].Status != outcome.Status {
			t.Errorf("%+v: got exit code %d and %+v", c, report.ExitCode(), outcome)
		}
	}
}

func TestOnlyScenariosThatCannotAffectEachOtherMeet(t *testing.T) {
	f := &fleet{}
	report, _ := f.schedule(t, Request{Parallel: 10, Scenarios: []*scenario.Scenario{
		scripted("spoils", scenario.Needs{Exclusive: true, Disposable: true}, script{}),
		scripted("alone", scenario.Needs{Exclusive: true}, script{}),
		scripted("a", scenario.Needs{Claims: []string{"zone east"}}, script{}),
		scripted("b", scenario.Needs{Claims: []string{"zone east"}}, script{}),
		scripted("c", scenario.Needs{}, script{}),
	}}, 0)
	if want := [][2]string{{"a", "c"}}; !slices.Equal(f.met, want) || report.ExitCode() != 0 {
		t.Errorf("%v met, with statuses %s", f.met, statuses(report))
	}
	if f.stopped != f.started || len(f.cleaned) != 5 || len(f.closed) != 5 {
		t.Errorf("left something behind: %+v", f)
	}
}

func TestFewerScenariosRunAtOnceInSeveralEnvironments(t *testing.T) {
	capacity := capacityPerCore * runtime.GOMAXPROCS(0)
	for providers, want := range map[int]int{1: capacity, 2: capacity / 2} {
		var request Request
		for i := range 2 * capacity {
			s := scripted(fmt.Sprint(i), scenario.Needs{}, script{})
			s.Provider, request.Scenarios = fmt.Sprint(i%providers), append(request.Scenarios, s)
		}
		f := &fleet{}
		if f.schedule(t, request, 0); f.most != want {
			t.Errorf("with %d providers, %d ran at once, not %d", providers, f.most, want)
		}
	}
}

func TestThreeScenariosWithMachinesRunOnEachCore(t *testing.T) {
	want := 3 * runtime.GOMAXPROCS(0)
	var request Request
	for i := range 2 * want {
		request.Scenarios = append(request.Scenarios, scripted(fmt.Sprint(i), scenario.Needs{Kubeadm: true}, script{}))
	}
	f := &fleet{}
	if f.schedule(t, request, 0); f.most != want {
		t.Errorf("%d ran at once, not %d", f.most, want)
	}
}

func TestLongScenariosThatShareGoFirst(t *testing.T) {
	f := &fleet{}
	f.schedule(t, Request{Parallel: 1, Scenarios: []*scenario.Scenario{
		scripted("spoils", scenario.Needs{Exclusive: true, Disposable: true}, script{}),
		scripted("alone", scenario.Needs{Exclusive: true}, script{}),
		scripted("short", scenario.Needs{}, script{}),
		scripted("long", scenario.Needs{}, script{}, script{}),
	}}, 0)
	if got := fmt.Sprint(f.begun); got != "[long short alone spoils]" || f.most != 1 || f.started != 1 {
		t.Errorf("ran %s, %d at once, in %d environments", got, f.most, f.started)
	}
}

func TestWhatEndsARunEarly(t *testing.T) {
	three := func(first script) []*scenario.Scenario {
		return []*scenario.Scenario{scripted("a", scenario.Needs{}, first), scripted("b", scenario.Needs{}, script{}), scripted("c", scenario.Needs{}, script{})}
	}
	failing := three(script{blame: result.BlameProvider})
	for name, c := range map[string]struct {
		request  Request
		startErr error
		timeout  time.Duration
		want     string
		code     int
		started  int
	}{
		"a failure does not":   {Request{Scenarios: failing}, nil, 0, "[failed passed passed]", 1, 1},
		"fail fast":            {Request{Scenarios: failing, FailFast: true}, nil, 0, "[failed skipped skipped]", 1, 1},
		"timeout":              {Request{Scenarios: three(script{})}, nil, 1500 * time.Millisecond, "[passed error skipped]", 3, 1},
		"no start":             {Request{Scenarios: failing}, errors.New("no port"), 0, "[error error error]", 3, 1},
		"a manager that exits": {Request{Scenarios: failing}, result.Blamed(result.BlameProvider, errors.New("exited")), 0, "[failed failed failed]", 1, 1},
		"a broken site":        {Request{Scenarios: three(script{blame: result.BlameEnvironment, breaks: true})}, nil, 0, "[error passed passed]", 3, 2},
	} {
		f := &fleet{startErr: c.startErr}
		c.request.Parallel = 1
		if report, _ := f.schedule(t, c.request, c.timeout); statuses(report) != c.want || report.ExitCode() != c.code || f.started != c.started {
			t.Errorf("%s: got %s and exit code %d, after %d starts", name, statuses(report), report.ExitCode(), f.started)
		}
	}
}

func TestOnlyAFailedScenarioIsKept(t *testing.T) {
	f := &fleet{}
	_, kept := f.schedule(t, Request{Keep: true, Scenarios: []*scenario.Scenario{
		scripted("good", scenario.Needs{}, script{}), scripted("bad", scenario.Needs{}, script{blame: result.BlameProvider}),
	}}, 0)
	if len(kept) != 1 || kept[0].Scenario != "bad" || fmt.Sprint(f.cleaned) != "[good]" {
		t.Errorf("kept %v, and cleaned up after %v", kept, f.cleaned)
	}
}

func TestNobodyWaitsWhileADeletionIsJudged(t *testing.T) {
	f := &fleet{}
	report, _ := f.schedule(t, Request{Parallel: 1, Scenarios: []*scenario.Scenario{
		scripted("undeletable", scenario.Needs{}, script{}), scripted("next", scenario.Needs{}, script{}),
	}}, 0)
	if statuses(report) != "[failed passed]" || len(f.met) != 1 {
		t.Errorf("got %s, and %v met", statuses(report), f.met)
	}
}
