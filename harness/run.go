package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/capi-sim/simctl/harness/internal/build/toolbox"
	"github.com/capi-sim/simctl/harness/internal/env"
	"github.com/capi-sim/simctl/harness/internal/report"
	"github.com/capi-sim/simctl/harness/internal/report/redact"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/scenario/catalog"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/internal/plain"
)

// Backend chooses the control plane. The zero value is envtest.
type Backend struct {
	// Name is envtest, kind or existing.
	Name string
	// Kubeconfig names the existing cluster. $KUBECONFIG is never read.
	Kubeconfig string
	// WebhookHost is the address at which a kind or existing cluster reaches this machine, if simctl's guess is wrong.
	WebhookHost string
	// KindImage replaces the image of kind's nodes, and KindConfig names a file of kind's own configuration.
	KindImage, KindConfig string
}

func (b Backend) resolve() (env.Backend, error) {
	backend, err := env.NewBackend(env.BackendOptions(b))
	return backend, badInput(err)
}

func (b Backend) flags() []string {
	path := func(file string) string {
		if filepath.IsAbs(file) {
			return catalog.Relative(file)
		}
		return file
	}
	var flags []string
	for _, flag := range [][]string{
		{"--backend", b.Name}, {"--kubeconfig", path(b.Kubeconfig)}, {"--webhook-host", b.WebhookHost}, {"--kind-image", b.KindImage}, {"--kind-config", path(b.KindConfig)},
	} {
		if flag[1] != "" && flag[1] != "envtest" {
			flags = append(flags, flag...)
		}
	}
	return flags
}

// Options say how to run scenarios. The zero value suits the machine, and prints nothing.
type Options struct {
	Backend Backend
	// Clock is "simulated", the default, which skips idle time wherever that can be right, or "real".
	Clock string
	// Parallel is the most scenarios at once.
	Parallel int
	// Repeat runs each scenario this many times.
	Repeat int
	// FailFast starts no more scenarios once one has failed.
	FailFast bool
	// NoSkip makes it bad input for a scenario or a step to be skipped, as it is if the release line or the platform is known to lack what it needs.
	NoSkip bool
	// Artifacts is the folder for reports, logs and object dumps.
	Artifacts string
	// Coverage is the folder for a profile of each component under test, such as capv.out, that go tool cover reads.
	Coverage string
	// Base is a revision of the checkout's repository, or a folder, to compare the checkout with. Only Run takes it.
	Base string
	// Output takes the progress and the summary. Verbose shows every step.
	Output  io.Writer `json:"-"`
	Verbose bool
}

func (o Options) check() error {
	if o.Parallel < 0 || o.Repeat < 0 {
		return badInput(errors.New("--parallel and --repeat cannot be negative"))
	}
	if clocks := []string{string(result.SimulatedClock), string(result.RealClock)}; o.Clock != "" && !slices.Contains(clocks, o.Clock) {
		return badInput(fmt.Errorf("unknown clock %q; %s", o.Clock, yamlfile.Suggest(o.Clock, clocks)))
	}
	if o.Base != "" && o.Coverage != "" {
		return badInput(errors.New("--base does not go with --coverage, since each builds the manager in its own way"))
	}
	if o.Artifacts == "" {
		return nil
	}
	return aboutArtifacts(os.MkdirAll(o.Artifacts, 0o777))
}

func (o Options) terminal() *report.Terminal {
	return report.NewTerminal(cmp.Or(o.Output, io.Discard), report.TerminalOptions{Verbose: o.Verbose})
}

// printer returns what writes lines of progress to an output, which may be nil.
func printer(output io.Writer) func(string) {
	var mu sync.Mutex
	return func(line string) {
		mu.Lock()
		defer mu.Unlock()
		_, _ = fmt.Fprintln(cmp.Or(output, io.Discard), plain.Text(redact.Text(line, nil)))
	}
}

func notices(progress func(result.Progress)) func(string) {
	return func(line string) { progress(result.Progress{Notice: line}) }
}

// request describes a run of some of a set's scenarios. flags are added to their rerun commands.
func (o Options) request(set *catalog.Set, entries []catalog.Entry, tools *toolbox.Toolbox, progress func(result.Progress), flags ...string) run.Request {
	request := run.Request{
		Definitions: set.Definitions, Tools: tools, Progress: progress,
		Parallel: o.Parallel, Repeat: o.Repeat, FailFast: o.FailFast, NoSkip: o.NoSkip, Artifacts: o.Artifacts,
	}
	commands := map[*scenario.Scenario][]string{}
	flags = slices.Concat(o.Backend.flags(), clockFlags(o.Clock), flags)
	for _, entry := range entries {
		request.Scenarios = append(request.Scenarios, entry.Scenario)
		commands[entry.Scenario] = slices.Concat(report.RunScenario, set.Arguments(entry), flags)
	}
	request.Rerun = func(s *scenario.Scenario) []string { return commands[s] }
	return request
}

func clockFlags(clock string) []string {
	if clock != string(result.RealClock) {
		return nil
	}
	return []string{"--clock", clock}
}

// finish completes a report, writes its files and prints its summary.
func (o Options) finish(terminal *report.Terminal, shard *result.Shard, r *Report) error {
	r.SimctlVersion, r.Shard = Version(), shard
	return o.writeReports(r, terminal)
}

// Run runs a selection and leaves nothing running. It returns an error, with no
// report, if the input is bad; and with one if the artifacts or profiles could not be
// written. For everything else see the report's ExitCode.
func Run(ctx context.Context, selection Selection, options Options) (*Report, error) {
	if err := ClearArtifacts(options.Artifacts); err != nil {
		return nil, err
	}
	set, err := load(selection.query())
	if err != nil {
		return nil, err
	}
	var compared *comparison
	if options.Base != "" {
		if compared, err = newComparison(ctx, set, options); err != nil {
			return nil, err
		}
	}
	r, err := newRunner(options, run.Config{})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	terminal := options.terminal()
	tools := r.Toolbox(set.Overrides, notices(terminal.Progress))
	began := time.Now()
	if compared != nil {
		// An interrupted run still gets its reports.
		if err := compared.prepare(ctx, tools); err != nil && ctx.Err() == nil {
			terminal.Summary(nil)
			return nil, err
		}
	}
	outcome := r.Run(ctx, options.request(set, set.Entries, tools, terminal.Progress))
	if compared != nil {
		compared.complete(ctx, r, tools.Cache, outcome)
		outcome.StartedAt, outcome.DurationSeconds = began, time.Since(began).Seconds()
	}
	return outcome, errors.Join(options.finish(terminal, set.Shard, outcome), options.writeProfiles(r, outcome))
}

// writeProfiles ends a runner's work. It does so even after an interruption, as a report is written then too.
func (o Options) writeProfiles(r *run.Runner, outcome *Report) error {
	if o.Coverage == "" {
		return nil
	}
	profiles, err := r.WriteProfiles(context.Background())
	for _, profile := range profiles {
		printer(o.Output)("coverage in " + profile)
	}
	// A manager that crashed has no counters, and that must not change whose fault the run's failure is.
	if err != nil && outcome.ExitCode() != 0 {
		printer(o.Output)(err.Error())
		return nil
	}
	return err
}

func newRunner(options Options, config run.Config) (r *run.Runner, err error) {
	if config.Backend, err = options.Backend.resolve(); err != nil {
		return nil, err
	}
	if err := options.check(); err != nil {
		return nil, err
	}
	if options.Clock == string(result.RealClock) {
		config.RealClock = "it was asked for"
	}
	if options.Coverage != "" {
		if config.Coverage, err = filepath.Abs(options.Coverage); err == nil {
			err = os.MkdirAll(config.Coverage, 0o777)
		}
		if err != nil {
			return nil, badInput(fmt.Errorf("--coverage: %w", err))
		}
	}
	return run.New(config)
}
