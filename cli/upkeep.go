package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-sim/simctl/harness"
)

func newDoctor() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Short: "Check that this machine can build and run environments", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return harness.Doctor(cmd.Context(), cmd.OutOrStdout()) },
	}
}

func newCache() *cobra.Command {
	list := func(cmd *cobra.Command, _ []string) error { return harness.ListCache(cmd.OutOrStdout()) }
	cmd := &cobra.Command{Use: "cache", Short: "See or clear the cache of built components", Args: cobra.NoArgs, RunE: list}
	cmd.AddCommand(&cobra.Command{
		Use: "list", Short: "List what the cache holds, with sizes", Args: cobra.NoArgs, RunE: list,
	}, &cobra.Command{
		Use: "dir", Short: "Print the cache's folder", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := harness.CacheDir()
			if err == nil {
				cmd.Println(dir)
			}
			return err
		},
	}, &cobra.Command{
		Use: "clear [NAME...]", Aliases: []string{"clean"}, Short: "Remove everything, or the named entries, unless a run is using the cache",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, args []string) error { return harness.ClearCache(args, cmd.OutOrStdout()) },
	})
	return cmd
}
