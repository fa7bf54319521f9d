package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/capi-sim/simctl/harness"
)

func newExplore() *cobra.Command {
	var options harness.ExploreOptions
	cmd := &cobra.Command{
		Use: "explore {--env PROVIDER | --by crashes SCENARIO...}", Short: "Search for provider defects with generated scenarios",
		Example: "  simctl explore --env capv-govmomi --seed 1 --runs 100 --provider capv=. --artifacts out\n  simctl explore --by crashes my-scenario.yaml --provider capv=.",
		RunE: func(cmd *cobra.Command, args []string) error {
			switch options.Scenarios = args; {
			case (options.Provider == "") == (len(args) == 0):
				return usagef("give either --env PROVIDER or, with --by crashes, scenarios")
			case options.Parallel < 1 && cmd.Flags().Changed("parallel"):
				return usagef("--parallel must be at least 1")
			case cmd.Flags().Changed("for"), options.By == "crashes" && !cmd.Flags().Changed("runs"):
				options.Runs = 0
			}
			options.Output = cmd.OutOrStdout()
			found, err := harness.Explore(cmd.Context(), options)
			if err != nil {
				return err
			}
			return exitCode(found.ExitCode())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Provider, "env", "", "the `PROVIDER`, as in a scenario's provider field, such as capv-supervisor")
	flags.StringVar(&options.By, "by", "sequences", "the `TECHNIQUE`: "+strings.Join(harness.ExploreTechniques(), ", "))
	flags.Uint64Var(&options.Seed, "seed", 1, "the same `N` gives the same sequences")
	flags.IntVar(&options.Runs, "runs", 100, "run `N` sequences; by crashes, the default is every crash point")
	flags.DurationVar(&options.For, "for", 0, "run sequences for this long instead; shrinking comes on top")
	flags.BoolVar(&options.IncludeKnown, "include-known", false, "treat known defects as new: shrink them, and exit 1")
	bindClock(flags, &options.Clock)
	flags.IntVar(&options.Parallel, "parallel", 0, "run at most `N` scenarios at once (default: to suit the machine)")
	bindProviders(flags, &options.Providers, &options.ProviderFiles)
	bindArtifacts(flags, &options.Artifacts, "the findings' scenarios and explore.json")
	cmd.MarkFlagsMutuallyExclusive("runs", "for")
	return cmd
}
