package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capi-sim/simctl/harness"
)

const serveCommand = "__serve"

var background = harness.Background{ServeArgs: []string{serveCommand}}

func newUp() *cobra.Command {
	var options harness.EnvironmentOptions
	var external string
	cmd := &cobra.Command{
		Use: "up --env PROVIDER", Short: "Start an environment that stays up, and print its settings", Args: cobra.NoArgs,
		Example: `  eval "$(simctl up --env capv-govmomi)"`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Output = cmd.ErrOrStderr()
			access, err := background.Up(cmd.Context(), options, external)
			if err == nil {
				printAccess(cmd, access)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Provider, "env", "", "the `PROVIDER`, as in a scenario's provider field: a built-in one, such as capv-supervisor, or one from --provider-file")
	flags.BoolVar(&options.Machines, "machines", false, "start the kubeadm bootstrap and control-plane managers too")
	flags.StringVar(&external, "external", "", "leave this `MANAGER`, such as capv, for you to start, and print its command line")
	bindGates(flags, &options.FeatureGates)
	bindProviders(flags, &options.Providers, &options.ProviderFiles)
	bindBackend(flags, &options.Backend)
	_ = cmd.MarkFlagRequired("env")
	return cmd
}

// printAccess prints lines that a shell can evaluate.
func printAccess(cmd *cobra.Command, access harness.Access) {
	for _, name := range slices.Sorted(maps.Keys(access.Settings)) {
		cmd.Printf("export %s='%s'\n", name, strings.ReplaceAll(access.Settings[name], "'", `'\''`))
	}
	cmd.Printf("# namespace: %s\n# logs: %s\n", access.Namespace, oneLine(access.Logs))
	if access.Command != "" {
		cmd.Printf("# Start the manager with:\n#   %s\n# or under Delve:\n#   %s\n", oneLine(access.Command), oneLine(access.Debug))
	}
	cmd.Println("# End it with: simctl down")
}

func newDown() *cobra.Command {
	return &cobra.Command{
		Use: "down", Short: "End what up or --keep left running, or clear up after it", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			found, err := background.Down(cmd.Context())
			switch {
			case err != nil:
			case found:
				cmd.Println("The environment is down.")
			default:
				cmd.Println("No environment is up.")
			}
			return err
		},
	}
}

func newServe() *cobra.Command {
	return &cobra.Command{
		Use: serveCommand, Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return background.Serve(cmd.Context()) },
	}
}
