package steps

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"github.com/capi-sim/simctl/harness/internal/build/toolbox"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/env"
	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/history/recorder"
	"github.com/capi-sim/simctl/harness/internal/release"
	"github.com/capi-sim/simctl/harness/internal/report/artifact"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// stepTimeout bounds a step that is not an expectation, so that a hung API server cannot hang the run.
const stepTimeout = 5 * time.Minute

// Subject is the provider under test.
type Subject struct {
	// Definition is adapted to the Release that runs now, and Original is as it was written.
	Definition, Original *cloud.Definition
	Release              *release.Release
	Tools                *toolbox.Toolbox
	// Supplied is set if the user replaced the provider or Cluster API.
	Supplied bool
}

// Execution is one scenario at work in an environment. Its methods must be called one at a time.
type Execution struct {
	Subject
	*env.Environment
	Scenario *scenario.Scenario

	// base is the scenario's own namespace.
	base  string
	began time.Time
	// logs holds where each log ended at the start, so that the scenario's part can be cut out.
	logs []artifact.Log

	history  history.History
	recorder *recorder.Recorder
	driver   cloud.Driver
	cloud    cloud.Cloud
	// aborted ends, with the cause, if the record can no longer be trusted.
	aborted context.Context
	abort   context.CancelCauseFunc
	holdings
	activity  activity
	workloads workloads
	promises  []*promise
	last      change
	faults    []activeFault
	exercised exercised
	crashes   crashes
	// cloudChanged is set once a step has changed the cloud itself.
	cloudChanged bool
	// oldGates holds the provider's gates before each restart, and until when they held.
	oldGates []gatesUntil
	// former holds the releases of the provider that ran before this one.
	former []*release.Release
	// final is the record from before a rule deleted the scenario's objects, if one has.
	final *history.Record
	// onClose ends whatever else has been started.
	onClose []func()
}

// change is the latest step that changed something, from which time bounds count.
type change struct {
	summary        string
	sent, accepted time.Time
	// made is false at the start.
	made  bool
	usage env.Usage
	met   []met
}

// namespacePrefix begins the namespace of every scenario.
const namespacePrefix = artifact.NamespacePrefix

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// New returns an execution, which must be closed.
func New(s *scenario.Scenario, subject Subject, e *env.Environment, driver cloud.Driver) *Execution {
	const longest = 63 - scenario.MaxSuffix - len("-sim--12345")
	slug := notInName.ReplaceAllString(strings.ToLower(s.Name), "-")
	aborted, abort := context.WithCancelCause(context.Background())
	x := &Execution{
		Subject: subject, Environment: e, Scenario: s, driver: driver, began: time.Now(), aborted: aborted, abort: abort,
		base: strings.ReplaceAll(namespacePrefix+strings.Trim(slug[:min(len(slug), longest)], "-")+"-"+strings.ToLower(rand.Text()[:5]), "--", "-"),
	}
	x.deleted, x.held, x.forged = map[history.Key]bool{}, map[history.Key]bool{}, map[history.Key]bool{}
	x.activity.names.Store(x.base, nil)
	x.recorder = recorder.New(x.Client, &x.history, abort)
	x.onClose = append(x.onClose, x.Observe(x.observe))
	for _, name := range x.Logs() {
		x.logs = append(x.logs, artifact.Mark(name, x.LogPath(name)))
	}
	return x
}

// guarded runs some work, and ends it as soon as the record, the control plane or one of the scenario's managers breaks.
func (x *Execution) guarded(ctx context.Context, work func(context.Context) error) *result.Failure {
	ctx, stop := x.Watch(kube.WithGate(ctx, x.crashes.gate.RLocker()), x.managers())
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(x.aborted, func() { cancel(context.Cause(x.aborted)) })()
	began := time.Now()
	if err := cmp.Or(work(ctx), context.Cause(ctx), context.Cause(x.aborted)); err != nil {
		return x.explain(ctx, began, err)
	}
	return nil
}

// Open gives the scenario its cloud and namespace, and starts recording all that it will ask about.
func (x *Execution) Open(ctx context.Context) *result.Failure { return x.guarded(ctx, x.open) }

func (x *Execution) open(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	if err := x.CheckExternal(ctx); err != nil && len(x.Scenario.Steps) > 0 {
		return err
	}
	if err := x.intercept(); err != nil {
		return err
	}
	opened, err := x.driver.Open(ctx, cloud.Session{
		Namespace: x.base, Alone: x.Scenario.Needs.Exclusive, Lookups: x.Scenario.Needs.Lookups || len(x.Scenario.Steps) == 0,
		Config: x.Client.Config, History: &x.history, Dir: x.Dir,
	})
	if err != nil {
		return fmt.Errorf("starting the simulated cloud: %w", err)
	}
	x.cloud = opened
	if _, err := x.namespace(ctx, ""); err != nil {
		return err
	}
	x.last = change{summary: "the start", sent: time.Now(), accepted: time.Now(), usage: x.Usage()}
	for i := range x.Scenario.Steps {
		// A kind that is unknown now may come with a later step, which may also replace a CRD. If not, its own step says so.
		step := &x.Scenario.Steps[i]
		err := x.proofread(ctx, step, !x.Scenario.Needs.Disposable)
		if result.BlameOf(err) == result.BlameInput && !errors.As(err, new(*kube.UnknownKindError)) {
			return atLine{step.At.Line, err}
		}
		for e := step.Expect(); e != nil; e = e.Instead {
			_, _ = x.condition(ctx, e)
		}
	}
	return nil
}

// atLine is an error in a step that is not the one in progress.
type atLine struct {
	line int
	error
}

func (e atLine) Unwrap() error { return e.error }

func (x *Execution) warn(format string, args ...any) {
	x.history.Add(history.Event{Type: history.Warning, Text: fmt.Sprintf(format, args...)})
}

// Close ends all that the execution has started.
func (x *Execution) Close() {
	for _, f := range x.onClose {
		f()
	}
	if x.cloud != nil {
		_ = x.cloud.Close()
	}
	x.recorder.Close()
}

// Step performs a valid step, and fills in its outcome unless it fails.
func (x *Execution) Step(ctx context.Context, step *scenario.Step, outcome *result.Step) *result.Failure {
	x.surveyStep(step)
	return x.guarded(ctx, func(ctx context.Context) (err error) {
		if err := x.proofread(ctx, step, true); err != nil {
			return err
		}
		if e := step.Expect(); e != nil {
			err = x.expect(ctx, e, outcome)
		} else if err = x.rest(ctx, step); err == nil {
			err = x.act(ctx, step.Action())
		}
		if err != nil {
			return fmt.Errorf("%s: %w", outcome.Summary, err)
		}
		return x.keepPromises(ctx)
	})
}

// Changed makes time bounds count from now, after a change that no step made.
func (x *Execution) Changed(summary string) {
	x.changed("%s", summary)
	x.last.summary, x.last.sent, x.last.usage = summary, x.last.accepted, x.Usage()
}

// Config returns the administrator's settings.
func (x *Execution) Config() *rest.Config { return rest.CopyConfig(x.Client.Config) }

type gatesUntil struct {
	gates map[string]bool
	until time.Time
}

func (x *Execution) gatesAt(t time.Time) map[string]bool {
	for _, old := range x.oldGates {
		if t.Before(old.until) {
			return old.gates
		}
	}
	return x.gates()
}

// gates returns those of the provider's manager, which a step may have restarted with others.
func (x *Execution) gates() map[string]bool {
	spec, _ := x.Spec(x.Definition.Family)
	return spec.Gates
}

// explain describes an error. If something broke meanwhile, that is the cause, whatever the step made of it.
func (x *Execution) explain(ctx context.Context, began time.Time, err error) *result.Failure {
	if unmet := (*unmetError)(nil); errors.As(err, &unmet) && ctx.Err() == nil {
		return unmet.failure
	}
	failure := result.FailureOf(cmp.Or(x.Culprit(), context.Cause(ctx), err))
	// A webhook's call, or a wait for something to go, times out while a program is stopped.
	if outage := x.Outage(began, x.managers()); outage != "" && failure.Blame == result.BlameProvider && !failure.Crashed && !kube.Refused(err) {
		failure.Blame, failure.Message = result.BlameEnvironment, outage+": "+failure.Message
	}
	if failure.Blame == result.BlameProvider {
		failure.Why = x.Denials()
	}
	if line := (atLine{}); errors.As(err, &line) {
		failure.Line = line.line
	}
	return failure
}
