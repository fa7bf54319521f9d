package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/capi-sim/simctl/harness"
)

type runFlags struct {
	selection   harness.Selection
	options     harness.Options
	config      configFlags
	timeout     time.Duration
	reuse, keep bool
}

func newRun() *cobra.Command {
	f := &runFlags{}
	scenarios := func(cmd *cobra.Command, args []string) error {
		f.selection.Scenarios = args
		return f.run(cmd)
	}
	run := &cobra.Command{
		Use: "run [NAME|FILE|DIR...]", Short: "Run a repository's gate, scenarios or a suite", Args: cobra.ArbitraryArgs, RunE: scenarios,
		Long: `Run the gate that .simctl.yaml describes, some scenarios or a suite. Arguments and flags override that file.
A scenario's provider field names the environment that it runs in, as --env does for up and explore.
The --provider flag says which code a component is built from.
A flag that can have no effect on the selected scenarios is an error.`,
		Example: "  simctl run --base main\n  simctl run scenario zone-lifecycle\n  simctl run suite pr --provider capv=. --label-filter capv",
	}
	run.AddCommand(&cobra.Command{
		Use: "scenario NAME|FILE|DIR...", Short: "Run built-in scenarios or files", Args: cobra.MinimumNArgs(1), RunE: scenarios,
	}, &cobra.Command{
		Use: "suite pr|periodic|conformance|all", Short: "Run the built-in scenarios with a label", Args: cobra.ExactArgs(1),
		ValidArgs: []string{"pr", "periodic", "conformance", "all"},
		RunE: func(cmd *cobra.Command, args []string) error {
			f.selection.Suite = args[0]
			return f.run(cmd)
		},
	})

	flags := run.PersistentFlags()
	bindProviders(flags, &f.selection.Providers, &f.selection.ProviderFiles)
	f.config.bind(flags)
	bindOnce(flags, &f.options.Base, "base", "run this git revision or folder too, `REF|DIR`, and report what the checkout does differently")
	bindBackend(flags, &f.options.Backend)
	bindClock(flags, &f.options.Clock)
	bindOnce(flags, &f.selection.LabelFilter, "label-filter", "run only the scenarios that match this `EXPR`, in Ginkgo's syntax")
	flags.StringArrayVar(&f.selection.Only, "only", nil, "of the files and folders, run only the scenario of this `NAME` (repeatable)")
	flags.StringArrayVar(&f.selection.Fixed, "fixed", nil, "fail if the known bugs of the selected scenario of this `NAME` show, since they have been fixed (repeatable)")
	bindOnce(flags, &f.selection.Shard, "shard", "run part `I/N` of the selection, counting from 1")
	bindArtifacts(flags, &f.options.Artifacts, "reports, logs and object dumps")
	flags.StringVar(&f.options.Coverage, "coverage", "", "write a profile of each component under test to this `DIR`, for go tool cover")
	flags.IntVar(&f.options.Parallel, "parallel", 0, "run at most `N` scenarios at once (default: to suit the machine)")
	flags.IntVar(&f.options.Repeat, "repeat", 1, "run each scenario `N` times, and report flakes and percentiles")
	flags.BoolVar(&f.options.FailFast, "fail-fast", false, "start no more scenarios once one has failed")
	flags.BoolVar(&f.options.NoSkip, "no-skip", false, "exit 2 in place of skipping what the release line or this platform is known to lack")
	flags.BoolVarP(&f.options.Verbose, "verbose", "v", false, "show every step of every scenario")
	flags.DurationVar(&f.timeout, "timeout", 0, "end the whole run after this long, builds included")
	flags.BoolVar(&f.reuse, "reuse", false, "run in the environment that simctl up started")
	flags.BoolVar(&f.keep, "keep", false, "leave a failed scenario's environment running, until simctl down")
	return run
}

func (f *runFlags) run(cmd *cobra.Command) (err error) {
	if f.selection.Config, err = f.config.path(cmd); err != nil {
		return err
	}
	switch {
	case f.selection.Config == "" && f.selection.Suite == "" && len(f.selection.Scenarios) == 0:
		return usagef("there is no .simctl.yaml to say what to run; name scenarios, or write one with `simctl init`")
	case f.options.Repeat < 1, f.options.Parallel < 1 && cmd.Flags().Changed("parallel"):
		return usagef("--repeat and --parallel must be at least 1")
	case f.options.Base == "" && cmd.Flags().Changed("base"):
		return usagef("--base is empty; give a git revision, such as main, or a folder")
	case f.timeout < 0:
		return usagef("--timeout cannot be negative")
	case f.selection.Shard == "" && cmd.Flags().Changed("shard"):
		return usagef("--shard is empty; write I/N, such as 1/4")
	}
	ctx := cmd.Context()
	if f.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, f.timeout, fmt.Errorf("the run's --timeout of %s has passed", f.timeout))
		defer cancel()
	}
	f.options.Output = cmd.OutOrStdout()

	if f.selection.Config != "" {
		cmd.Printf("using %s\n", oneLine(f.selection.Config))
	}

	var report *harness.Report
	var kept []harness.Access
	if f.reuse || f.keep {
		report, kept, err = background.Run(ctx, f.selection, f.options, f.reuse, f.keep)
	} else {
		report, err = harness.Run(ctx, f.selection, f.options)
	}
	for _, access := range kept {
		cmd.Printf("\n# %s is kept in %s.\n", oneLine(access.Scenario), access.Environment)
		printAccess(cmd, access)
	}
	if err != nil {
		return err
	}
	return exitCode(report.ExitCode())
}
