package harness

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/capi-sim/simctl/harness/internal/build/toolbox"
	"github.com/capi-sim/simctl/harness/internal/report"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/scenario/catalog"
)

// Runner runs scenarios one call at a time, in environments that it keeps from
// call to call. It is safe for concurrent use, as by parallel tests.
type Runner struct {
	options Options
	runner  *run.Runner

	mu    sync.Mutex
	tools map[*catalog.Set]*toolbox.Toolbox
	whole Report
}

// NewRunner returns a runner, which must be closed. It starts nothing until it has a scenario to run.
func NewRunner(options Options) (*Runner, error) {
	if err := ClearArtifacts(options.Artifacts); err != nil {
		return nil, err
	}
	if options.Base != "" {
		return nil, badInput(errors.New("a Runner cannot compare with a base; use Run"))
	}
	inner, err := newRunner(options, run.Config{Persistent: true})
	if err != nil {
		return nil, err
	}
	return &Runner{options: options, runner: inner, tools: map[*catalog.Set]*toolbox.Toolbox{}}, nil
}

// Run runs a scenario from Load. Unless it is passed, known-bug, fixed or accepted, the
// error holds what `simctl run` would print.
func (r *Runner) Run(ctx context.Context, s Scenario) error {
	if s.set == nil {
		return badInput(errors.New("the scenario does not come from Load"))
	}
	return r.run(ctx, s, nil)
}

// run is Run. rerun, if set, is the command that runs the scenario again, in place of simctl's.
func (r *Runner) run(ctx context.Context, s Scenario, rerun []string) error {
	var text bytes.Buffer
	terminal := report.NewTerminal(&text, report.TerminalOptions{Verbose: true})
	request := r.options.request(s.set, []catalog.Entry{s.entry}, r.toolbox(s.set), terminal.Progress)
	if rerun != nil {
		request.Rerun = func(*scenario.Scenario) []string { return rerun }
	}
	outcome := r.runner.Run(ctx, request)
	terminal.Summary(outcome)

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.whole.APIVersion == "" {
		r.whole = Report{APIVersion: outcome.APIVersion, SimctlVersion: Version(), StartedAt: outcome.StartedAt}
	}
	r.whole.Components, r.whole.DurationSeconds = outcome.Components, time.Since(r.whole.StartedAt).Seconds()
	r.whole.Interrupted, r.whole.Failure = r.whole.Interrupted || outcome.Interrupted, cmp.Or(r.whole.Failure, outcome.Failure)
	r.whole.Scenarios = append(r.whole.Scenarios, outcome.Scenarios...)
	if code := outcome.ExitCode(); code != 0 {
		blames := map[int]result.Blame{1: result.BlameProvider, 2: result.BlameInput, 3: result.BlameEnvironment}
		return result.Blamed(blames[code], errors.New(text.String()))
	}
	if r.options.Output != nil {
		_, _ = text.WriteTo(r.options.Output)
	}
	return nil
}

func (r *Runner) toolbox(set *catalog.Set) *toolbox.Toolbox {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tools[set] == nil {
		r.tools[set] = r.runner.Toolbox(set.Overrides, func(line string) {
			r.mu.Lock()
			defer r.mu.Unlock()
			printer(r.options.Output)(line)
		})
	}
	return r.tools[set]
}

// Close stops the environments, and writes the reports and profiles of all that ran to Options.Artifacts and Options.Coverage, if those are set.
func (r *Runner) Close() error {
	err := r.options.writeProfiles(r.runner, &r.whole)
	r.runner.Close()
	if r.whole.APIVersion == "" {
		return err
	}
	return errors.Join(err, r.options.writeReports(&r.whole, nil))
}
