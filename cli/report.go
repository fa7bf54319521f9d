package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-sim/simctl/harness"
)

func newReport() *cobra.Command {
	cmd := &cobra.Command{
		Use: "report", Short: "Merge the reports of shards, compare two runs, or judge one again", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return usagef("say what to do: merge, compare or judge") },
	}
	cmd.AddCommand(newMerge(), newCompare(), newJudge())
	return cmd
}

func newMerge() *cobra.Command {
	var options harness.Options
	cmd := &cobra.Command{
		Use: "merge REPORT|DIR...", Short: "Join the reports of a run's shards, and exit as the whole run would", Args: cobra.MinimumNArgs(1),
		Example: "  simctl report merge shards/1 shards/2 --artifacts merged",
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Output = cmd.OutOrStdout()
			merged, err := harness.MergeReports(args, options)
			if err != nil {
				return err
			}
			return exitCode(merged.ExitCode())
		},
	}
	bindArtifacts(cmd.Flags(), &options.Artifacts, "the merged reports")
	cmd.Flags().BoolVarP(&options.Verbose, "verbose", "v", false, "show the convergence times of every scenario")
	return cmd
}

func newJudge() *cobra.Command {
	var options harness.Options
	cmd := &cobra.Command{
		Use: "judge DIR", Short: "Judge the records that a run saved, with no environment, and exit as the run did", Args: cobra.ExactArgs(1),
		Long:    "DIR is the --artifacts folder of a run, or one scenario's folder in that.",
		Example: "  simctl report judge artifacts\n  simctl report judge artifacts/zone-lifecycle --artifacts again",
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Output = cmd.OutOrStdout()
			judged, err := harness.JudgeRecords(args[0], options)
			if err != nil {
				return err
			}
			return exitCode(judged.ExitCode())
		},
	}
	cmd.Flags().StringVar(&options.Artifacts, "artifacts", "", "write the reports to this `DIR`")
	cmd.Flags().BoolVarP(&options.Verbose, "verbose", "v", false, "show the convergence times of every scenario")
	return cmd
}

func newCompare() *cobra.Command {
	return &cobra.Command{
		Use: "compare BEFORE AFTER", Short: "Show the verdicts that got worse and the steps that got slower; exit 1 if there are any", Args: cobra.ExactArgs(2),
		Long: `Each argument is a report.json or its folder. It exits 1 if a verdict is worse or missing
in AFTER, or a step got slower beyond noise. Runs made with --repeat 5 or more show smaller shifts.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			regressed, err := harness.CompareReports(args[0], args[1], cmd.OutOrStdout())
			if err == nil && regressed {
				return exitCode(1)
			}
			return err
		},
	}
}
