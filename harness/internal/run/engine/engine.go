// Package engine runs one scenario in an environment. It has the verbs make their changes, and records
// whatever the judge asks for until that has a verdict. It decides nothing itself.
package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"github.com/capi-sim/simctl/harness/internal/build/toolbox"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/env"
	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/release"
	"github.com/capi-sim/simctl/harness/internal/report/artifact"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/managers"
	"github.com/capi-sim/simctl/harness/internal/run/objects"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/sim"
)

// Subject is the provider under test.
type Subject struct {
	// Release has the definition as it is adapted to that, and Original is as it was written.
	Release  *release.Release
	Original *cloud.Definition
	Tools    *toolbox.Toolbox
	// Supplied is set if the user replaced the provider or Cluster API.
	Supplied bool
}

// Execution is one scenario at work in an environment. Its methods must be called one at a time.
type Execution struct {
	scenario *scenario.Scenario
	driver   cloud.Driver
	verbs    steps.Context
	header   history.Header
	judge    *judge.Judge
	// aborted ends, with the cause, if the record can no longer be trusted.
	aborted context.Context
	abort   context.CancelCauseFunc
	// added holds the steps that came from Extend, and current is the one in progress.
	added   []scenario.Step
	current *scenario.Step
	// skippedBefore is how far the clock was ahead at the start.
	skippedBefore time.Duration
	// changed is set once a step has changed something.
	changed bool
	// yield lets other scenarios start, and state holds the facts of a survey.
	yield func()
	state map[string]string
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// namespaceFor returns a new namespace's name.
func namespaceFor(name string) string {
	const longest = 63 - scenario.MaxSuffix - len("-sim--12345")
	slug := notInName.ReplaceAllString(strings.ToLower(name), "-")
	return strings.ReplaceAll(artifact.NamespacePrefix+strings.Trim(slug[:min(len(slug), longest)], "-")+"-"+strings.ToLower(rand.Text()[:5]), "--", "-")
}

// New returns an execution, which must be closed. planned is its outcome before any step has run.
func New(s *scenario.Scenario, planned result.Scenario, subject Subject, e *env.Environment, driver cloud.Driver) *Execution {
	d, h := subject.Release.Definition, &history.History{Clock: e.Clock}
	hold := e.Clock.Hold()
	x := &Execution{scenario: s, driver: driver, skippedBefore: hold.Skipped(), header: history.Header{
		Began: hold.Now(), Scenario: planned, Provider: d.Recorded(), Waive: s.Waive, Fixed: s.Fixed, BuiltIn: s.BuiltIn && d.BuiltIn, Supplied: subject.Supplied,
		Cured: s.Cured, Acceptable: s.Acceptable,
	}}
	x.aborted, x.abort = context.WithCancelCause(context.Background())
	x.judge = judge.New(&x.header, d.Plugin.Judging(d.Model))
	idleTimeout := 30 * time.Second
	if s.Needs.Kubeadm {
		// With Machines the managers may stay at work for minutes, with nothing wrong.
		idleTimeout = 10 * time.Second
	}
	x.verbs = steps.Context{
		Managers: managers.New(e, d.Managers(s.Needs.Kubeadm), idleTimeout, &x.header, h, hold), History: h, Clock: hold, Judge: x, Tools: subject.Tools, Original: subject.Original,
		Objects: &objects.Store{Definition: d, Release: subject.Release, Client: e.Client, History: h, Base: namespaceFor(s.Name)},
	}
	x.verbs.Objects.Open(s, x.verbs.Managers.Claim, x.abort)
	x.verbs.Managers.Claim(history.Key{Namespace: x.verbs.Objects.Base})
	return x
}

// Open gives the scenario its cloud and namespace, and starts recording all that it will ask about.
func (x *Execution) Open(ctx context.Context) *result.Failure { return x.guarded(ctx, x.open) }

func (x *Execution) open(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, steps.Timeout)
	defer cancel()
	c, needs := &x.verbs, x.scenario.Needs
	if err := c.Managers.Env.CheckExternal(ctx); err != nil && len(x.scenario.Steps) > 0 {
		return err
	}
	if needs.Intercepted {
		if err := c.Managers.Intercept(x.aborted, x.abort, c.Objects.Base); err != nil {
			return err
		}
	}
	session := &sim.Session{Namespace: c.Objects.Base, Alone: needs.Exclusive, Config: c.Objects.Client.Config, Dir: c.Managers.Env.Dir}
	opened, err := c.Objects.Definition.Plugin.Start(ctx, x.driver, session, cloud.Recording{
		History: c.History, Lookups: needs.Lookups || len(x.scenario.Steps) == 0,
		Served: func(method string) { c.Managers.Landed(result.CrashPoint{Call: method}, c.Clock.Now()) },
	})
	if err != nil {
		return fmt.Errorf("starting the simulated cloud: %w", err)
	}
	c.Cloud, c.Objects.Cloud = opened, opened
	if _, err := c.Objects.Namespace(ctx, ""); err != nil {
		return err
	}
	now := c.Clock.Now()
	x.baseline("the start", now, now)
	for i := range x.scenario.Steps {
		// A kind that is unknown now may come with a later step, which may also replace a CRD. If not, its own step says so.
		step := &x.scenario.Steps[i]
		err := c.ValidateAtRuntime(ctx, step, !needs.Disposable)
		if result.BlameOf(err) == result.BlameInput && !errors.As(err, new(*kube.UnknownKindError)) {
			return atLine{step.At.Line, err}
		}
		for e := step.Expect(); e != nil; e = e.Instead {
			_, _, _ = c.Expectation(ctx, e)
		}
	}
	return nil
}

// baseline makes time bounds count from the acceptance of a change.
func (x *Execution) baseline(summary string, sent, accepted time.Time) {
	x.verbs.History.Add(history.Event{Type: history.Baseline, Text: summary, Span: &history.Span{From: sent, To: accepted}})
	x.verbs.Managers.ResetLoad()
}

// Changed makes time bounds count from now, after a change that no step made.
func (x *Execution) Changed(summary string) {
	now := x.verbs.History.Add(history.Event{Type: history.Change, Text: summary})
	x.baseline(summary, now, now)
	x.changed = true
}

// Extend adds a step to a scenario that was opened without any, and returns its index. planned is its outcome before it runs.
func (x *Execution) Extend(step scenario.Step, planned result.Step) int {
	x.added = append(x.added, step)
	x.header.Scenario.Steps = append(x.header.Scenario.Steps, planned)
	return len(x.header.Scenario.Steps) - 1
}

func (x *Execution) steps() []scenario.Step { return slices.Concat(x.scenario.Steps, x.added) }

func (x *Execution) step(i int) *scenario.Step {
	if i < len(x.scenario.Steps) {
		return &x.scenario.Steps[i]
	}
	return &x.added[i-len(x.scenario.Steps)]
}

// Step runs one of the scenario's steps.
func (x *Execution) Step(ctx context.Context, i int) (result.Step, *result.Failure) {
	c, step := &x.verbs, x.step(i)
	if step.Expect() == nil && (i == 0 || x.step(i-1).Expect() != nil) {
		c.Managers.EnterStep(i)
	}
	c.Step, x.current = i, step
	defer func() { x.current = nil }()
	c.History.Add(history.Event{Type: history.StepBegan, Step: i})
	failure := x.guarded(ctx, func(ctx context.Context) error {
		if err := c.ValidateAtRuntime(ctx, step, true); err != nil {
			return err
		}
		if err := x.run(ctx, step); err != nil {
			return fmt.Errorf("%s: %w", step.Action().Summary(), err)
		}
		return x.Await(ctx, history.Event{Type: history.StepEnded})
	})
	return x.judge.Step(i), failure
}

func (x *Execution) run(ctx context.Context, step *scenario.Step) error {
	c, verb := &x.verbs, steps.VerbOf(step)
	traits := verb.Traits()
	// A change waits for the managers, so that a reconcile that was queued anyway cannot stand in for a watch.
	if !step.Immediately && !traits.NoIdleWait && x.changed {
		idle, err := c.Managers.WaitForIdle(ctx, c.Managers.IdleTimeout)
		if err != nil {
			return err
		}
		if !idle && !x.scenario.Needs.Kubeadm {
			c.History.Warnf("the managers were still at work after %s, so %q went ahead, and tests no watch", c.Managers.IdleTimeout, verb.Summary())
		}
	}
	if !traits.NoTimeout {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, steps.Timeout)
		defer cancel()
	}
	c.Observe()
	sent := c.History.Record().Until
	if err := verb.Run(ctx, c); err != nil || step.Expect() != nil {
		return err
	}
	for _, e := range slices.Backward(c.History.Record().EventsAfter(sent)) {
		if e.IsChange() {
			x.baseline(verb.Summary(), sent, e.At)
			x.changed = true
			break
		}
	}
	return nil
}

// JudgeRules has the standing rules judged. With yield, no step follows, and a rule may delete the scenario's objects after calling that.
func (x *Execution) JudgeRules(ctx context.Context, yield func()) *result.Failure {
	return x.guarded(ctx, func(ctx context.Context) error {
		c := &x.verbs
		idle, err := c.Managers.WaitForIdle(ctx, c.Managers.IdleTimeout)
		if err = cmp.Or(err, x.sync(ctx, c.Objects.Recorded(), false)); err != nil {
			return err
		}
		if c.Managers.EnterStep(len(x.scenario.Steps)); x.scenario.Survey.State {
			x.state = c.State().Facts(c.History.Record().Latest())
		}
		x.yield = yield
		return x.Await(ctx, history.Event{Type: history.RulesDue, Rules: &history.Rules{Idle: idle, Last: yield != nil}})
	})
}

// StopSkipping makes the environment's clock run at real speed for good.
func (x *Execution) StopSkipping(why string) { x.verbs.Clock.StopSkipping(why) }

// Config returns the administrator's settings.
func (x *Execution) Config() *rest.Config { return rest.CopyConfig(x.verbs.Objects.Client.Config) }

// CleanUp deletes what the scenario made, and with namespacesToo its namespaces.
func (x *Execution) CleanUp(ctx context.Context, namespacesToo bool) error {
	return x.verbs.Objects.CleanUp(ctx, namespacesToo)
}

// Close ends all that the execution has started.
func (x *Execution) Close() {
	c := &x.verbs
	c.Clock.Release()
	c.Managers.Close()
	c.Close()
	if c.Cloud != nil {
		_ = c.Cloud.Close()
	}
	c.Objects.Close()
}
