package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"k8s.io/client-go/rest"

	"github.com/capi-sim/simctl/harness/internal/report"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/scenario/catalog"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// EnvironmentOptions describe an environment.
type EnvironmentOptions struct {
	// Provider is one of Providers, or the name of a definition in ProviderFiles.
	Provider     string
	FeatureGates map[string]bool
	// Machines starts the kubeadm bootstrap and control-plane managers too.
	Machines bool
	// ProviderFiles and Providers are as in Selection.
	ProviderFiles []string
	Providers     map[string]string
	Backend       Backend
	// Clock is as in Options, but by default Config and Settings end the skipping of time, since the caller's own
	// timers cannot follow. With "simulated" they do not. Time is only ever skipped within a call that waits.
	Clock string
	// Waive holds the standing rules that do not apply, each with the reason.
	Waive map[string]string
	// Artifacts is the folder for the reports, logs and record of all the steps, which Finish or, once a step has run, Stop writes.
	Artifacts string
	// Output takes the progress of builds, and the outcome of all the steps.
	Output io.Writer `json:"-"`
}

// load returns the definitions, and a scenario without steps that needs the environment.
func (o EnvironmentOptions) load() (*catalog.Set, *scenario.Scenario, error) {
	set, err := load(catalog.Query{ProviderFiles: o.ProviderFiles, Providers: o.Providers, AllowEmpty: true})
	if err != nil {
		return nil, nil, err
	}
	if set.Definitions[o.Provider] == nil {
		return nil, nil, badInput(fmt.Errorf("unknown provider %q; %s", o.Provider, yamlfile.Suggest(o.Provider, slices.Collect(maps.Keys(set.Definitions)))))
	}
	s := &scenario.Scenario{Name: "up", Provider: o.Provider, FeatureGates: o.FeatureGates, Waive: o.Waive, At: yamlfile.Position{File: "feature gates"}}
	err = errors.Join(set.Format.ValidateFragment(s).Err(), set.CheckProviders(s))
	s.Needs.Kubeadm = o.Machines
	return set, s, badInput(err)
}

func (o EnvironmentOptions) open(ctx context.Context, r *run.Runner, set *catalog.Set, s *scenario.Scenario, notice func(string)) (*run.Session, error) {
	return r.Open(ctx, run.Request{Scenarios: []*scenario.Scenario{s}, Definitions: set.Definitions, Tools: r.Toolbox(set.Overrides, notice)})
}

// Environment is a control plane with real managers, a namespace and a simulated
// cloud. Its methods must be called from one goroutine at a time.
type Environment struct {
	runner   *run.Runner
	session  *run.Session
	set      *catalog.Set
	scenario *scenario.Scenario
	options  Options
	// unreported is set from the first step until the reports are written.
	unreported bool
}

// Start builds what it needs and starts an environment, which must be stopped.
func Start(ctx context.Context, options EnvironmentOptions) (*Environment, error) {
	set, s, err := options.load()
	if err != nil {
		return nil, err
	}
	if err := ClearArtifacts(options.Artifacts); err != nil {
		return nil, err
	}
	reporting := Options{Backend: options.Backend, Clock: options.Clock, Artifacts: options.Artifacts, Output: options.Output, Verbose: true}
	r, err := newRunner(reporting, run.Config{})
	if err != nil {
		return nil, err
	}
	s.Needs.Exclusive = true
	session, err := options.open(ctx, r, set, s, printer(options.Output))
	if err != nil {
		r.Close()
		return nil, err
	}
	return &Environment{runner: r, session: session, set: set, scenario: s, options: reporting}, nil
}

// Finish ends the steps as a scenario's file ends: it judges every standing rule, the last of which deletes the clusters
// and the zones, and writes the reports. The error is that of the first failure of any call. Only Stop may follow.
func (e *Environment) Finish(ctx context.Context) (*Report, error) {
	e.session.JudgeRules(ctx, func() {})
	outcome, err := e.report()
	return outcome, cmp.Or(errorOf(outcome.Scenarios[0]), err)
}

func (e *Environment) report() (*Report, error) {
	outcome, terminal := e.session.Report, e.options.terminal()
	outcome.Scenarios, e.unreported = []result.Scenario{e.session.Conclude(e.options.Artifacts)}, false
	outcome.DurationSeconds = time.Since(outcome.StartedAt).Seconds()
	terminal.Progress(result.Progress{Finished: &outcome.Scenarios[0]})
	return &outcome, e.options.finish(terminal, nil, &outcome)
}

// errorOf returns a scenario's failure as `simctl run` prints it, or nil.
func errorOf(s result.Scenario) error {
	if s.Failure == nil {
		return nil
	}
	return result.Blamed(s.Failure.Blame, errors.New(report.FailureText(s.Failure)))
}

// Stop writes the reports of any steps unless Finish has, ends every process of the environment and removes its files.
func (e *Environment) Stop() {
	if e.unreported {
		if _, err := e.report(); err != nil {
			printer(e.options.Output)(err.Error())
		}
	}
	e.runner.Close()
}

// Config returns an administrator's settings, for any Kubernetes client.
func (e *Environment) Config() *rest.Config {
	e.admitCaller()
	return e.session.Config()
}

func (e *Environment) admitCaller() {
	if e.options.Clock == "" {
		e.session.StopSkipping("the caller has clients of its own")
	}
}

// Namespace is where steps act, and what ${NAMESPACE} stands for.
func (e *Environment) Namespace() string { return e.session.Access("").Namespace }

// Settings returns KUBECONFIG, and the environment variables that point the cloud's own clients, such as govc, at its simulator.
func (e *Environment) Settings() map[string]string {
	e.admitCaller()
	return e.session.Access("").Settings
}

// Do performs a YAML list of steps, as in a scenario, until one fails. It then judges them as a scenario's end does, but
// deletes nothing: each fault must have taken effect, each always must hold, and so must the standing rules.
func (e *Environment) Do(ctx context.Context, text string) ([]StepResult, error) {
	documents, problems := yamlfile.Parse("steps", []byte(text), yamlfile.Authored)
	s := *e.scenario
	for _, d := range documents {
		var more []scenario.Step
		problems = append(problems, yamlfile.Decode(d, &more, e.set.Format.Keys()...)...)
		s.Steps = append(s.Steps, more...)
	}
	if problems != nil {
		return nil, badInput(problems)
	}
	return e.perform(ctx, &s)
}

// ExpectFailureDomains waits until a cluster of the namespace is provisioned and
// lists exactly these names, and returns how long that took from the call.
func (e *Environment) ExpectFailureDomains(ctx context.Context, cluster string, within time.Duration, names ...string) (time.Duration, error) {
	s := *e.scenario
	s.At, s.Steps = yamlfile.Position{File: "ExpectFailureDomains"}, []scenario.Step{scenario.NewStep("expect", &scenario.Expect{
		Cluster: cluster, Claims: yamlfile.Added{{Key: "failureDomains", Value: new(steps.FailureDomains(names))}}, Within: scenario.Duration(within),
	})}
	e.session.Changed("the call")
	results, err := e.perform(ctx, &s)
	if err != nil || results[0].ConvergenceSeconds == nil {
		return 0, err
	}
	return time.Duration(*results[0].ConvergenceSeconds * float64(time.Second)), nil
}

func (e *Environment) perform(ctx context.Context, s *scenario.Scenario) ([]StepResult, error) {
	switch problems := e.set.Format.ValidateFragment(s); {
	case problems != nil:
		return nil, badInput(problems)
	case len(s.Steps) == 0:
		return nil, badInput(errors.New("there are no steps"))
	case s.Needs.Kubeadm && !e.scenario.Needs.Kubeadm:
		return nil, badInput(errors.New("these steps need the kubeadm managers; set EnvironmentOptions.Machines"))
	case len(s.Needs.Proxied) > 0:
		return nil, badInput(errors.New("an api fault needs a proxy from the start; run it in a scenario"))
	}
	e.unreported = true
	outcome := e.session.Do(ctx, s.Steps)
	return outcome.Steps, errorOf(outcome)
}
